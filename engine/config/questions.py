"""The entries of an arena's `questions`: paths, tables with named columns, and rows given in Python."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from livingarena.engine.config.models import Settings
from livingarena.engine.errors import ArenaError
from livingarena.engine.given_rows import is_data_frame, json_lines
from livingarena.engine.subjects.question_files import OwnQuestion, QuestionSet, read_questions
from livingarena.engine.subjects.question_layout import Layout
from livingarena.engine.subjects.question_preview import described
from livingarena.engine.table_files.reading import (
    JSON_SUFFIXES,
    MAX_BYTES,
    UNREAD_SUFFIXES,
    WORKBOOK_SUFFIXES,
)

_TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES, *UNREAD_SUFFIXES)
_FILES_KEPT = 8


def _path(given: Any) -> str:
    if not isinstance(given, Path | str) or not str(given).strip() or "\0" in str(given):
        raise ValueError("should be a path, or a list of them")
    return str(given)


class QuestionTable(Layout, Settings):
    """A file of questions or rows given in Python, with what the user says about the columns."""

    file: Annotated[str, BeforeValidator(_path)] | None = None
    rows: str | None = Field(None, repr=False)
    """The rows given in Python, held as JSON Lines so that the code which reads files can read them."""

    @field_validator("rows", mode="before")
    @classmethod
    def _as_json_lines(cls, rows: Any) -> Any:
        return rows if rows is None or isinstance(rows, str) else json_lines(rows)

    @model_validator(mode="after")
    def _has_one_source(self) -> "QuestionTable":
        if (self.file is None) == (self.rows is None):
            raise ArenaError(
                "An entry of questions needs either a file or rows.",
                'Write it as { file = "faq.csv", question = "Frage", gold = "Soll" }.',
            )
        return self


def is_row(entry: Any) -> bool:
    """Whether an entry is one question given as a dictionary, and not a table that names a file.

    A question's row may itself have a column called `file`, so the file's ending decides.
    """
    if not isinstance(entry, Mapping) or "rows" in entry:
        return False
    file = entry.get("file")
    return not (isinstance(file, str | Path) and Path(file).suffix.lower() in _TABLE_SUFFIXES)


def _entries(given: Any) -> list[Any]:
    """Converts the `questions` setting to a list of entries, and gathers all loose rows into one table."""
    listed = given if isinstance(given, list | tuple) else [given]
    entries = [{"rows": entry} if is_data_frame(entry) else entry for entry in listed if not is_row(entry)]
    rows = [entry for entry in listed if is_row(entry)]
    return [*entries, {"rows": rows}] if rows else entries


# `explain` leaves tags in square brackets out of its messages.
QuestionEntry = Annotated[
    Annotated[str, BeforeValidator(_path), Tag("[path]")] | Annotated[QuestionTable, Tag("[table]")],
    Discriminator(lambda entry: "[table]" if isinstance(entry, Mapping | QuestionTable) else "[path]"),
]
QuestionEntries = Annotated[tuple[QuestionEntry, ...], BeforeValidator(_entries)]


def read_entry(entry: str | QuestionTable) -> list[OwnQuestion]:
    """Reads the questions of one entry, which must not be a session. Bad input raises `ArenaError`."""
    return _question_set(entry).questions


def preview(entries: Iterable[str | QuestionTable]) -> str:
    """Describes, for each entry, which columns are used, and shows one question as it will be sent."""
    return "\n\n".join(described(_question_set(entry)) for entry in entries)


def _question_set(entry: str | QuestionTable) -> QuestionSet:
    table = QuestionTable(file=entry) if isinstance(entry, str) else entry
    if not table.file:
        return read_questions(table.rows or "", table)
    path = Path(table.file)
    # Any trouble with the file is left to its reader, which says what to do about it.
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            return _file_questions(table, hashlib.sha256(path.read_bytes()).digest())
    return read_questions(path, table)


@lru_cache(maxsize=_FILES_KEPT)
def _file_questions(table: QuestionTable, content_digest: bytes) -> QuestionSet:
    """Reads a file's questions. The result is cached by content, since a run needs them several times."""
    return read_questions(Path(table.file or ""), table)
