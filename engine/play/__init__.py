"""Playing: the run that works on a session, its schedule, and the rounds and matches in it."""
