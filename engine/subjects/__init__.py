"""What a game is about."""
