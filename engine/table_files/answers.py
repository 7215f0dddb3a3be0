"""Reads a file of answers that a system gave earlier, such as a log or the output of a batch job."""

import hashlib
import json
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.table_files.cells import in_cell
from livingarena.engine.table_files.reading import MAX_BYTES, read_rows
from livingarena.engine.table_files.rows import Header, column_key, quoted
from livingarena.engine.text import megabytes

# The accepted column names, as `column_key` gives them, in order of preference. `answer` and `output` are
# left out, since they often hold the gold answer, which would score 100%.
_RESPONSE = ("response", "actualoutput", "reply")
_ID = ("id", "questionid")
_QUESTION = ("question", "userinput", "input", "query", "prompt")
_CONTEXTS = ("contexts", "retrievedcontexts", "retrievalcontext")


class AnswerRow(NamedTuple):
    place: str
    """Where the row is in its file, such as "line 7"."""
    id: str
    question: str
    """The question's text, normalised by `_comparable`. Empty if the row has none."""
    response: str
    contexts: tuple[str, ...] | None


class AnswerFile:
    """The rows of a file of answers, by id and by question."""

    def __init__(self, rows: Sequence[AnswerRow], digest: str) -> None:
        self.rows = rows
        self.digest = digest
        """The digest of the bytes from which the rows were read."""
        self._by_id: dict[str, list[AnswerRow]] = defaultdict(list)
        self._by_text: dict[str, list[AnswerRow]] = defaultdict(list)
        for row in rows:
            self._by_id[row.id].append(row)
            self._by_text[row.question.casefold()].append(row)

    def with_id(self, ids: Sequence[str]) -> list[AnswerRow]:
        """Returns the rows with the first of these ids that occurs in the file."""
        return next((self._by_id[id] for id in ids if id and id in self._by_id), [])

    def rows_for(self, ids: Sequence[str], question: str) -> list[AnswerRow]:
        """Returns the rows that best match a question: by id, else by exact text, else by text in any case.

        An id does not match if its row holds another question. A row may leave out a passage or the options.
        """
        text = _comparable(question)
        if named := [row for row in self.with_id(ids) if _is_part(row.question, question)]:
            return named
        alike = self._by_text.get(text.casefold(), [])
        return [row for row in alike if row.question == text] or alike


def answers_digest(path: Path) -> str:
    """Returns the SHA-256 of a file of answers. Raises `ArenaError` if it cannot be read."""
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise ArenaError(
                f"{path} is not a file of at most {megabytes(MAX_BYTES)}.",
                "Give the path of a file of answers.",
            )
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise file_error("read", path, error) from None


def read_answers(file: str) -> AnswerFile:
    """Reads a file of answers, or reuses the last reading if it is unchanged. Raises `ArenaError`."""
    path = Path(file).expanduser()
    return _read(path, answers_digest(path))


def still_changing(path: object) -> ArenaError:
    return ArenaError(f"{path} changed while it was being read.", "Run this again once the file is complete.")


@lru_cache(4)
def _read(path: Path, digest: str) -> AnswerFile:
    table = read_rows(path, _HEADER)
    if answers_digest(path) != digest:
        raise still_changing(path)
    if twice := [name for name in table.repeated if column_key(name) in (*_RESPONSE, *_ID, *_QUESTION)]:
        raise ArenaError(f"{path} has more than one column called {quoted(twice)}.", "Keep one of them.")
    try:
        rows = [_row(row.values, table.place(row)) for row in table.rows]
    except ArenaError as error:
        raise error.within(path) from None
    return AnswerFile(rows, digest)


def _column(names: Collection[str], usual: Sequence[str]) -> str | None:
    keys = {column_key(name): name for name in names}
    return next((keys[key] for key in usual if key in keys), None)


_HEADER = Header(
    lambda names: bool(_column(names, _RESPONSE) and _column(names, (*_ID, *_QUESTION))),
    "a response and its question",
    'Call the column of answers "response", and give the file a column "id" or "question".',
)


def _row(values: dict[str, Any], place: str) -> AnswerRow:
    def text(usual: Sequence[str]) -> str:
        value = values[name] if (name := _column(values, usual)) else None
        if isinstance(value, list | dict):
            raise ArenaError(
                f"In {place}, {quoted([name or ''])} is not text.", "Give a single string there."
            )
        if isinstance(value, bool):
            return json.dumps(value)
        return "" if value is None else str(value).strip()

    if not _column(values, _RESPONSE):
        raise ArenaError(f"{place.capitalize()} has no response.", 'If the system gave none, write "" there.')
    contexts = _contexts(values[name], place) if (name := _column(values, _CONTEXTS)) else None
    return AnswerRow(place, text(_ID), _comparable(text(_QUESTION)), text(_RESPONSE), contexts)


def _contexts(value: Any, place: str) -> tuple[str, ...] | None:
    if value is None or value == "":
        return None
    listed = in_cell(value)
    items = listed if isinstance(listed, list) else [value]
    if all(isinstance(item, str) for item in items):
        return tuple(map(str, items))
    if isinstance(value, str):
        # One passage may itself look like a list.
        return (value,)
    raise ArenaError(
        f"In {place}, the contexts are not strings.", "Give a list with the text of each passage."
    )


def _comparable(question: str) -> str:
    """Normalises a question for matching, by removing odd spacing and a spreadsheet's leading apostrophe."""
    return " ".join(unicodedata.normalize("NFC", question).split()).lstrip("'")


def _is_part(written: str, question: str) -> bool:
    """Whether a row's question is empty, or equals some consecutive lines of the question that is asked."""
    lines = [line for line in map(_comparable, question.casefold().splitlines()) if line]
    wanted = written.casefold()
    for first in range(len(lines)):
        joined = ""
        for line in lines[first:]:
            joined = f"{joined} {line}".lstrip()
            if joined == wanted:
                return True
            if not wanted.startswith(joined):
                break
    return not wanted or wanted == _comparable(question).casefold()
