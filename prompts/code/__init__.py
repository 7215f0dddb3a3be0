"""The prompts for the subject "code"."""
