"""Reading the rubric of a row: the points that a right reply must meet."""

import re
from typing import Any

from livingarena.engine.errors import ArenaError
from livingarena.engine.table_files.cells import in_cell
from livingarena.engine.text import storable

_BULLET = re.compile(r"^(?:[-*•–]|\d{1,2}[.)])\s+")
_TEXT_KEYS = ("criterion", "criteria", "description", "text", "point")
_WEIGHT_KEYS = ("points", "weight", "score")


def rubric_points(value: Any, place: str) -> tuple[str, ...]:
    """Returns the points in a rubric cell: the items of a list, or else the lines of a text."""
    listed = in_cell(value)
    if isinstance(listed, list):
        points = [_point(item, place) for item in listed]
    elif isinstance(listed, dict):
        points = [_point(listed, place)]
    else:
        points = [_BULLET.sub("", line.strip()) for line in str("" if value is None else value).splitlines()]
    return tuple(" ".join(storable(point).split()) for point in points if point.strip())


def _point(item: Any, place: str) -> str:
    if item is None or isinstance(item, str | int | float):
        return "" if item is None else str(item)
    fields = item if isinstance(item, dict) else {}
    text = next((fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)
    if text is None:
        raise ArenaError(
            f"The rubric of {place} is not a list of points, so a reply cannot be held to it.",
            'Give one point to a line, or write { file = ..., ignore = ["rubric"] } under questions.',
        )
    # In a weighted rubric, a point with a negative weight describes a fault.
    is_fault = any(re.match(r"\s*-\d", str(fields.get(key))) for key in _WEIGHT_KEYS)
    return f"This is NOT true of the reply: {text}" if is_fault else str(text)
