"""The prompts for a subject of the user's own."""
