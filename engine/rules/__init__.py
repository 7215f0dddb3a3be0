"""The rules of the game as pure code with no I/O: facts, points, and which results count."""
