"""The saved sessions, and what can be done with one."""
