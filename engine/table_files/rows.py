"""The types for a user's table, and the matching of its columns by name."""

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
    """The row's values, by column name as written. A cell is always text, but JSON may hold other values."""


class Table(NamedTuple):
    rows: list[Row]
    unit: str
    """What the rows' numbers count: "line", "row" or "item"."""
    is_delimited: bool = False
    """Whether the table was CSV or the like."""
    repeated: tuple[str, ...] = ()
    """The column names that occur more than once. Each later copy has a number added to its name."""
    note: str = ""
    """A note for the user on which sheet was read, or on an encoding other than UTF-8."""
    has_pictures: bool = False
    """Whether the workbook holds pictures, which no row includes."""

    def place(self, row: Row) -> str:
        return f"{self.unit} {row.number}"


class Header(NamedTuple):
    """The columns that a caller needs, by which the header row, the separator and the sheet are found."""

    fits: Callable[[Collection[str]], bool]
    """A test of whether a table with these column names has the needed columns."""
    needs: str
    """The needed columns in words, such as "a question and a gold answer"."""
    remedy: str

    def missing(self, names: Iterable[str]) -> ArenaError:
        """Builds the error for a table whose columns, `names`, lack the needed ones."""
        found = f" Its columns seem to be {listed}." if (listed := quoted(filter(None, names))) else ""
        return ArenaError(f"The table has no header row or keys that name {self.needs}.{found}", self.remedy)


@lru_cache(4096)
def column_key(name: str) -> str:
    """Normalises a column's name for matching, so that `Ground Truth` becomes `groundtruth`."""
    return "".join(words(name[:100]))


def quoted(names: Iterable[str]) -> str:
    """Lists names in quotation marks, for a message. A long list ends with "and N more"."""
    shown = [f'"{one_line(name, 60)}"' for name in names]
    more = f" and {len(shown) - _MOST_NAMED:,} more" if len(shown) > _MOST_NAMED else ""
    return ", ".join(shown[:_MOST_NAMED]) + more
