"""Parses lists and dictionaries that were saved as the text of one cell, in JSON or in Python's notation."""

import ast
import json
import re
import warnings
from typing import Any

from livingarena.engine.text import storable

_LONGEST = 100_000
_ITEM = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d[\d./]*+)"""
# NumPy, and so pandas, writes no commas. Python's own reader would join such items into one.
_FLAT_LIST = re.compile(rf"\[\s*+(?:{_ITEM}\s*+,?\s*+)*+\]")


def in_cell(value: Any) -> Any:
    """Parses a cell's text as a list or a dictionary if it is one, and otherwise returns it unchanged."""
    if not (isinstance(value, str) and value.startswith(("[", "{")) and len(value) <= _LONGEST):
        return value
    if _FLAT_LIST.fullmatch(value):
        items = [_literal(item) if item[0] in "'\"" else item for item in re.findall(_ITEM, value)]
        return value if None in items else [storable(item) for item in items]
    found = _literal(value)
    return found if isinstance(found, list | dict) else value


def _literal(text: str) -> Any:
    """Parses JSON or a Python literal without running any code. Returns None if the text is neither."""
    for read in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return read(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
    return None
