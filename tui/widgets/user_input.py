"""Amounts and paths, as people type them into a field."""

import glob
import math
import os
import re
from contextlib import suppress
from pathlib import Path

from textual.suggester import Suggester

from livingarena.engine.errors import ArenaError
from livingarena.engine.text import one_line


def amount(text: str, what: str) -> float | None:
    """Parses a typed number, or returns None for an empty field. `what` names it in the error.

    A comma is read as a decimal point only where it cannot be a thousands separator.
    """
    bare = text.strip().strip("$% ")
    if not bare:
        return None
    if re.fullmatch(r"\d+,\d{1,2}", bare):
        bare = bare.replace(",", ".")
    try:
        value = float(bare)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ArenaError(f'"{one_line(text, 40)}" cannot be {what}.', "Write a number such as 12.5 or 1000.")
    return value


def typed_budget(text: str) -> float | None:
    return math.inf if text.strip().lower() == "inf" else amount(text, "a budget")


def file_path(text: str) -> Path:
    """Parses a typed path. Quotes are removed, since a file dropped on a terminal arrives in quotes."""
    bare = text.strip().strip("'\"")
    if not bare or "\0" in bare:
        raise ArenaError("No file is named.", "Type its path.")
    try:
        return Path(bare).expanduser().absolute()
    except RuntimeError:
        cause = f'"{one_line(bare, 80)}" begins with a home folder that does not exist.'
        raise ArenaError(cause, "Type its full path.") from None


def short_path(path: Path) -> str:
    """Returns the path relative to the working folder, or in full if it lies outside that folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


class PathSuggester(Suggester):
    """Suggests the rest of a typed path: a folder, or a file with one of the given endings.

    The right arrow accepts the suggestion.
    """

    def __init__(self, *endings: str) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._endings = endings

    async def get_suggestion(self, value: str) -> str | None:
        folder, stem = os.path.split(value)
        with suppress(OSError, RuntimeError, ValueError):
            for found in sorted(Path(folder).expanduser().glob(glob.escape(stem) + "*")):
                if found.name.isprintable() and (found.is_dir() or found.suffix.lower() in self._endings):
                    return value + found.name[len(stem) :] + (os.sep if found.is_dir() else "")
        return None
