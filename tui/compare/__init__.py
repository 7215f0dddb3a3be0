"""Testing a candidate against a baseline."""
