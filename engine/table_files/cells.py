"""Lists and dictionaries that were saved as the text of one cell, as JSON or as Python prints them."""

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
    """The list or dictionary that a cell's text spells. Any other value is returned unchanged."""
    if not (isinstance(value, str) and value.startswith(("[", "{")) and len(value) <= _LONGEST):
        return value
    if _FLAT_LIST.fullmatch(value):
        items = [_literal(item) if item[0] in "'\"" else item for item in re.findall(_ITEM, value)]
        return value if None in items else [storable(item) for item in items]
    found = _literal(value)
    return found if isinstance(found, list | dict) else value


def _literal(text: str) -> Any:
    """The value of JSON or of a Python literal, or None. No code is run."""
    for read in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return read(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
    return None
