"""Hunts: naming a model's weaknesses, and confirming them on fresh questions."""

DEFAULT_QUESTIONS = 200
