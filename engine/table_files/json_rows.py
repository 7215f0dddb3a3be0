"""Reads rows from JSON and JSON Lines, in the shapes that evaluation tools and pandas write."""

import json
import math
import re
from typing import Any

from pydantic import JsonValue

from livingarena.engine.errors import ArenaError
from livingarena.engine.table_files.rows import Header, Row, Table
from livingarena.engine.text import storable

MAX_DEPTH = 50
_LONGEST_NUMBER = 30
_NOT_SPACE = re.compile(r"\S")


class Number(str):
    """A JSON number kept as the text that was written, since version 1.10 is not version 1.1."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=lambda _: None)
"""A decoder that keeps numbers as text, and reads the NaN that pandas writes for an empty cell as null."""


def json_table(text: str, header: Header) -> Table:
    """Reads a table from one JSON document, or from JSON Lines."""
    documents = _documents(text)
    listed = _listed_rows(documents[0][1], header) if len(documents) == 1 else None
    if listed is not None:
        return checked_table(list(enumerate(listed, 1)), "item", header)
    numbered = [
        (number, item)
        for number, document in documents
        for item in (document if isinstance(document, list) else [document])
    ]
    return checked_table(numbered, "line", header)


def given_table(lines: str, header: Header) -> Table:
    """Reads a table from rows that a program passed in, as `given_rows.json_lines` wrote them."""
    return checked_table(_documents(lines), "row", header)


def checked_table(numbered: list[tuple[int, Any]], unit: str, header: Header) -> Table:
    """Builds a table from numbered JSON objects, at least one of which must have the needed columns."""
    rows = []
    for number, item in numbered:
        place = f"{unit.capitalize()} {number}"
        if not isinstance(item, dict):
            raise ArenaError(f"{place} is not a JSON object.", "Write an object, in braces, for each row.")
        # OpenAI's Evals API wraps each row in "item".
        if isinstance(item.get("item"), dict) and not header.fits(item):
            item = item["item"]
        rows.append(Row(number, _storable(item, place)))
    if rows and not any(header.fits(row.values) for row in rows):
        raise header.missing(rows[0].values)
    return Table(rows, unit)


def plain_json(value: Any) -> JsonValue:
    """Converts each `Number` in a value to a real number. One too long or too large stays text."""
    if isinstance(value, Number):
        number = json.loads(value) if len(value) <= _LONGEST_NUMBER else math.inf
        return number if math.isfinite(number) else str(value)
    if isinstance(value, dict):
        return {name: plain_json(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [plain_json(inner) for inner in value]
    return value  # type: ignore[no-any-return]


def _documents(text: str) -> list[tuple[int, Any]]:
    """Returns each JSON value in the text, with the number of the line on which it begins."""
    documents: list[tuple[int, Any]] = []
    line, start, end = 1, 0, 0
    while following := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, following.start()), following.start()
        try:
            document, end = _DECODER.raw_decode(text, start)
        except RecursionError:
            raise _too_deep(f"Line {line}") from None
        except json.JSONDecodeError as error:
            # A line of JSON Lines that is cut short is only noticed on the next one.
            raise ArenaError(
                f"Line {line if documents else error.lineno} is not valid JSON.",
                "Write one JSON object on each line, or one list of objects.",
            ) from None
        documents.append((line, document))
    return documents


def _listed_rows(document: Any, header: Header) -> list[Any] | None:
    """Returns the rows held by a file's only JSON value, or None if that value is itself one row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    if not header.fits(document):
        lists = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict) and header.fits(value[0])
        ]
        if len(lists) > 1:
            raise ArenaError("The file holds several lists of rows.", "Put each list in a file of its own.")
        return lists[0] if lists else None
    columns = [_column(value) for value in document.values()]
    if None in columns:
        return None
    if len({len(column or ()) for column in columns}) > 1:
        raise ArenaError(
            "The file has a list for each column, but the lists differ in length.",
            "Give each list one value for each row.",
        )
    return [dict(zip(document, values, strict=True)) for values in zip(*columns, strict=True)]


def _column(value: Any) -> list[Any] | None:
    """Returns a value as a whole column, or None if it is not one.

    A column is a list, as for `Dataset.from_dict`, or a dict by row number, as `DataFrame.to_json` writes.
    """
    if isinstance(value, dict):
        return list(value.values()) if value and all(map(str.isdecimal, value)) else None
    if not isinstance(value, list) or any(isinstance(item, dict) and "content" in item for item in value):
        return None
    return value


def _storable(value: Any, place: str, depth: int = 0) -> Any:
    """Returns the value with lone surrogates replaced in every string, since they cannot be saved or sent."""
    if isinstance(value, str):
        return storable(value)
    if depth > MAX_DEPTH:
        raise _too_deep(place)
    if isinstance(value, dict):
        return {storable(name): _storable(inner, place, depth + 1) for name, inner in value.items()}
    return [_storable(inner, place, depth + 1) for inner in value] if isinstance(value, list) else value


def _too_deep(place: str) -> ArenaError:
    return ArenaError(
        f"{place} is nested more than {MAX_DEPTH} levels deep, which is the limit.", "Flatten its values."
    )
