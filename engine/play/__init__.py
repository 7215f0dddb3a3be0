"""A run, its schedule, and matches played by the rules."""
