"""The user's own questions, from a table or from JSON Lines."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import ascii_uppercase
from types import MappingProxyType
from typing import Any, NamedTuple

from pydantic import JsonValue

from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects.question_layout import Layout
from livingarena.engine.tables import MAX_TITLE_ROWS, TableRow, read_table, words
from livingarena.engine.text import one_line, read_text, storable

MAX_QUESTIONS = 100_000
MAX_CHARACTERS = 500_000_000
"""Of one file. Our own export also has every reply and vote."""
_FIELDS = {
    "question": ("question", "questions", "input", "prompt"),
    "gold": ("gold", "gold answer", "answer", "answers", "target"),
    "dimension": ("dimension", "category", "topic"),
}
"""The first of its names that a file has is taken."""
_COLUMNS = 'Name one column "question", "input" or "prompt", and one "gold", "answer" or "target".'
_MOST_NAMED = 20
_Record = tuple[int, Mapping[str, Any]]
"""With its line."""


class OwnQuestion(NamedTuple):
    """A question that the user supplies, from a row of a table or from another session."""

    text: str
    """The question exactly as it is sent, with its passage and its options."""
    gold: str
    """The gold answer as the judges see it."""
    dimension: str
    source: str
    author: str = ""
    match: object = None
    """With `author`, for one from a session: equal for the questions of one match."""
    id: str = ""
    """The value in the user's `id` column, or empty."""
    columns: Mapping[str, JsonValue] = MappingProxyType({})
    """The user's other columns, under the names that the user gave them."""
    options: tuple[str, ...] = ()
    """The options of a multiple-choice question in the order shown, lettered from A."""
    right_options: tuple[int, ...] = ()
    """The indexes of the right options. A reply must choose all of them."""
    golds: tuple[str, ...] = ()
    """Each acceptable gold answer, where the row lists several. Otherwise it is empty."""


def read_questions(path: Path | str, layout: Layout | None = None) -> list[OwnQuestion]:
    """The questions in a file, or in a text of JSON Lines."""
    if layout and any(getattr(layout, name) for name in Layout.model_fields):
        raise ArenaError("Columns cannot be named yet.", _COLUMNS)
    if isinstance(path, str):
        return _questions(_json_records(path), "questions")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ArenaError(f"{path} is a spreadsheet's own format.", "Save it as CSV in UTF-8.")
    text = read_text(path, MAX_CHARACTERS)
    try:
        is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
        return _questions(_json_records(text) if is_json else _table_records(text), one_line(path.name))
    except ArenaError as error:
        raise error.within(path) from None


def _questions(records: Iterator[_Record], file: str) -> list[OwnQuestion]:
    questions, lacking = [], []
    for line, record in records:
        # In our own export, that is a question which was vetoed or struck.
        if record.get("outcome") == "self_harm":
            continue
        metadata = record.get("metadata")
        labels = {**_by_title(metadata), **record} if isinstance(metadata, dict) else record
        text, gold = (_text(_field(record, name), line) for name in ("question", "gold"))
        if isinstance(choices := record.get("choices"), list) and text:
            text += "\n" + "".join(
                f"\n{a}) {each}" for a, each in zip(ascii_uppercase, choices, strict=False)
            )
        if not (text and gold):
            lacking.append(f"line {line} has no {'gold answer' if text else 'question'}")
        dimension = unicodedata.normalize("NFC", one_line(_text(_field(labels, "dimension"), line), 80))
        questions.append(OwnQuestion(text, gold, dimension, f"{file}, line {line}"))
        if len(questions) > MAX_QUESTIONS:
            raise ArenaError(f"It is over the limit of {MAX_QUESTIONS:,} questions.", "Use a part of it.")
    if lacking:
        more = f"; and {len(lacking) - _MOST_NAMED:,} more" if len(lacking) > _MOST_NAMED else ""
        said = "; ".join(lacking[:_MOST_NAMED]).capitalize()
        remedy = _COLUMNS if len(lacking) == len(questions) else "Fill in each such row, or delete it."
        raise ArenaError(f"{said}{more}.", remedy)
    if not questions:
        raise ArenaError("It holds no question.", "Add a row for each.")
    return questions


def _title(text: str) -> str:
    return " ".join(words(text[:100]))


def _by_title(record: Mapping[str, Any]) -> dict[str, Any]:
    return {_title(key): value for key, value in record.items()}


def _field(record: Mapping[str, Any], name: str) -> Any:
    return next((record[title] for title in _FIELDS[name] if title in record), None)


def _text(value: Any, line: int) -> str:
    """Inspect's datasets may have a list of messages as the input, and a list of targets."""
    if isinstance(value, dict):
        if value.get("role") in ("assistant", "tool") or not value.keys() & {"content", "text"}:
            raise ArenaError(f"Line {line} is a dialogue, or is not text.", "Make it one question in text.")
        return _text(value.get("content", value.get("text")), line)
    if isinstance(value, list):
        parts = [_text(each, line) for each in value]
        if len(parts) > 1 and not isinstance(value[0], dict):
            return f"Any one of these: {'; '.join(parts)}"
        return "\n\n".join(parts)
    return json.dumps(value) if isinstance(value, bool) else storable(value or "").strip()


def _json_records(text: str) -> Iterator[_Record]:
    """The items of a JSON array are counted as its lines."""
    lines = [text] if text.lstrip().startswith("[") else text.split("\n")
    for number, line in enumerate(lines, 1):
        try:
            # A number stays as it is written, since 1.10 may not be 1.1.
            value = (
                json.loads(line, parse_float=str, parse_int=str, parse_constant=_nothing)
                if line.strip()
                else []
            )
        except (ValueError, RecursionError) as error:
            at = number + getattr(error, "lineno", 1) - 1
            raise ArenaError(f"Line {at} is not valid JSON.", "Write one JSON object on each line.") from None
        for at, record in enumerate(value if isinstance(value, list) else [value], number):
            if not isinstance(record, dict):
                raise ArenaError(f"Line {at} is no JSON object.", 'Write {"question": ..., "gold": ...}.')
            yield at, _by_title(record)


def _nothing(_: str) -> None:
    """For NaN, which pandas writes for an empty cell."""


def _header(rows: Sequence[TableRow]) -> int | None:
    def fits(row: TableRow) -> bool:
        titles = set(map(_title, row.cells))
        return all(titles.intersection(_FIELDS[name]) for name in ("question", "gold"))

    return next((at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if fits(row)), None)


def _table_records(text: str) -> Iterator[_Record]:
    rows = read_table(text, lambda rows: _header(rows) is not None)
    if (at := _header(rows)) is None:
        raise ArenaError("It has no header row with a question and a gold answer.", _COLUMNS)
    header = rows[at].cells
    titles = list(map(_title, header))
    if twice := [each for names in _FIELDS.values() for each in names if titles.count(each) > 1]:
        raise ArenaError(f'Two columns are called "{twice[0]}".', "Rename one of them.")
    width = max(at for at, title in enumerate(header, 1) if title)
    for line, cells in (row for row in rows[at + 1 :] if row.cells != header):
        if any(cells[width:]):
            raise ArenaError(
                f"Line {line} has more cells than the header.",
                "Put quotes round a text that holds the separator.",
            )
        if {"asker", "outcome"} <= set(titles):
            # Our own export guards a cell that a spreadsheet would run.
            cells = [re.sub(r"^'(?=\s*[=+@-])", "", cell) for cell in cells]
        yield line, dict(zip(titles, cells + [""] * width, strict=False))
