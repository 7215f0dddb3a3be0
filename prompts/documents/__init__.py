"""The prompts for a subject that has documents."""
