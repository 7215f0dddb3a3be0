"""Watching a session, live or in replay."""
