"""Adapters for the user's own systems: a Python function, an HTTP service, or a file of answers."""
