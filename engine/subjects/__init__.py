"""Subjects, which are what a game is about, and the readers of the user's documents and question files."""
