"""The regression gate: its plan, its job, its statistics and its history."""

DEFAULT_MARGIN = 0.03
