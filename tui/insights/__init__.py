"""The analyses, drawn in the terminal."""
