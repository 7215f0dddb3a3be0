"""The rows of a user's table, and how its columns are told by name."""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from livingarena.engine.errors import ArenaError
from livingarena.engine.tables import words
from livingarena.engine.text import one_line

_MOST_NAMED = 20


class Row(NamedTuple):
    number: int
    values: dict[str, Any]
    """Each value by its column's name as written. A cell is text, and JSON may also hold other values."""


class Table(NamedTuple):
    rows: list[Row]
    unit: str
    """What the rows' numbers count: "line", "row" or "item"."""
    is_delimited: bool = False
    """Whether the table was CSV or the like."""
    repeated: tuple[str, ...] = ()
    """The names that the header has more than once. Such a column's later copies get a number."""
    note: str = ""
    """The sheet that was read, or an encoding other than UTF-8, for showing to the user."""
    has_pictures: bool = False
    """Whether the workbook holds pictures, which no row includes."""

    def place(self, row: Row) -> str:
        return f"{self.unit} {row.number}"


class Header(NamedTuple):
    """The columns that a caller needs. They tell the header from a title, and choose separator and sheet."""

    fits: Callable[[Collection[str]], bool]
    """Whether a table with these column names has what is needed."""
    needs: str
    """What is needed, in words such as "a question and a gold answer"."""
    remedy: str

    def missing(self, names: Iterable[str]) -> ArenaError:
        """The error for a table that has only these columns."""
        found = f" Its columns seem to be {listed}." if (listed := quoted(filter(None, names))) else ""
        return ArenaError(f"It has no header row or keys that name {self.needs}.{found}", self.remedy)


@lru_cache(4096)
def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation, so that `Ground Truth` is `groundtruth`."""
    return "".join(words(name[:100]))


def quoted(names: Iterable[str]) -> str:
    """Names in quotation marks, for a message. A long list is cut."""
    shown = [f'"{one_line(name, 60)}"' for name in names]
    more = f" and {len(shown) - _MOST_NAMED:,} more" if len(shown) > _MOST_NAMED else ""
    return ", ".join(shown[:_MOST_NAMED]) + more
