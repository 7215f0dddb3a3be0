"""Previews how an arena's own questions are read, before any call is made."""

from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.questions import preview
from livingarena.engine.sessions.file import SUFFIX


def questions_preview(arena: Arena) -> str:
    """Describes the columns used and one sample question for each table of questions. Empty with no table."""
    return preview(
        entry
        for entry in arena.questions
        if not (isinstance(entry, str) and (entry == KEPT or Path(entry).suffix == SUFFIX))
    )
