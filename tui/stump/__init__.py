"""Stump my bot: a person's own questions, put to the systems of a probe or a bank."""
