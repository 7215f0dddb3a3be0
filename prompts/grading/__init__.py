"""Passages that are added to the grading prompt, for replies that decline and for some kinds of question."""
