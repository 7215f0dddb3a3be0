"""Statistics that know nothing of the game."""
