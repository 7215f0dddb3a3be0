"""Choosing who plays, and agreeing to the cost."""
