"""Showing how an arena's questions are read, before any call is made."""

from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.questions import preview
from livingarena.engine.sessions.file import SUFFIX


def questions_preview(arena: Arena) -> str:
    """For each table of questions, the columns used and one question as it will be sent. Empty with none."""
    return preview(
        entry
        for entry in arena.questions
        if not (isinstance(entry, str) and (entry == KEPT or Path(entry).suffix == SUFFIX))
    )
