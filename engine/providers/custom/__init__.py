"""The user's own systems: a Python function, or a JSON service."""
