"""The regression gate: its plan, its job, its statistics and its history."""

DEFAULT_MARGIN = 0.03
MOST_SAMPLES = 5
"""The most times that a comparison has each model answer one question."""
