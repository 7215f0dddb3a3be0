"""The app's frame: the first screen, keys, themes, help and leaving."""
