"""Models behind an address: the four wire formats, and what their servers refuse."""
