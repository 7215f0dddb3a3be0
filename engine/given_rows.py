"""Converts rows that a program passes as dictionaries or as a data frame into JSON Lines."""

import json
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from livingarena.engine.errors import ArenaError

# The methods of polars, PyArrow and Hugging Face's datasets that give a dictionary for each row.
_ROW_METHODS = ("to_dicts", "to_pylist", "to_list")


def is_data_frame(given: Any) -> bool:
    """Whether a value is a table from pandas, polars, PyArrow or datasets.

    None of those is imported to check.
    """
    return hasattr(given, "columns") or hasattr(given, "column_names")


def json_lines(rows: Any) -> str:
    """Returns one line of JSON for each row of a list of dictionaries or of a data frame."""
    if is_data_frame(rows):
        rows = _frame_rows(rows)
    if not (isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows)):
        raise ArenaError("The rows are not a table.", "Give a list of dictionaries, or a DataFrame.")
    lines = []
    for number, row in enumerate(rows, 1):
        try:
            lines.append(json.dumps({str(name): value for name, value in row.items()}, default=_plain))
        except (TypeError, ValueError, RecursionError):
            raise ArenaError(
                f"Row {number} holds a value that cannot be written as JSON.",
                "Give text, numbers, lists and dictionaries, and leave out any other column.",
            ) from None
    return "\n".join(lines)


def _frame_rows(frame: Any) -> Any:
    if method := next((name for name in _ROW_METHODS if hasattr(type(frame), name)), None):
        return getattr(frame, method)()
    if not hasattr(frame, "to_dict"):
        return None
    names = list(frame.columns)
    if twice := [name for name in names if names.count(name) > 1]:
        raise ArenaError(f'Two columns are called "{twice[0]}".', "Rename one of them.")
    # An index with a name, such as `id`, is one of the user's columns.
    index = getattr(getattr(frame, "index", None), "name", None)
    return (frame if index is None or index in names else frame.reset_index()).to_dict("records")


def _plain(value: Any) -> Any:
    """Converts a value that JSON cannot hold. A picture or other object is reduced to its type's name."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, date | time | timedelta | Decimal | PurePath | UUID):
        return str(value)
    return {"object": type(value).__name__}
