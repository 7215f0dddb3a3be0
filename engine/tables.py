"""Splits delimited text into cells, whether a spreadsheet saved it or a person typed it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from livingarena.engine.errors import ArenaError

MAX_TITLE_ROWS = 30
SEPARATORS = ("\t", ";", "|", ",")
_LONGEST_CELL = 2_000_000
_RULE = re.compile(r"[\s:=+-]*")


class TableRow(NamedTuple):
    line: int
    """The number of the line on which the row begins."""
    cells: list[str]


def words(text: str) -> tuple[str, ...]:
    """Splits a name into lower-case words, so that `Claude Opus 4.7` matches `claude-opus-4-7`."""
    return tuple(re.findall(r"[^\W\d_]+|\d+|[+#]", unicodedata.normalize("NFKC", text).casefold()))


def read_table(
    text: str, fit: Callable[[list[TableRow]], int], separators: Sequence[str] = SEPARATORS
) -> list[TableRow]:
    """Returns the rows of a table that are not empty.

    Each separator is tried, and the one whose rows `fit` scores highest is used. The first wins a tie.
    """
    splits = (_split(text, separator) for separator in separators)
    rows, broken = max(splits, key=lambda split: fit(split[0]))
    if broken:
        raise ArenaError(
            f"Line {broken} has a quotation mark that is not closed, or text after a closing one.",
            'Put quotes round the whole cell, and write a quote inside it twice, as "".',
        )
    return rows


def _split(text: str, separator: str) -> tuple[list[TableRow], int]:
    """Splits text at one separator. Returns the rows, and the number of the first malformed line or 0."""
    if separator == " ":
        # In a typed table, columns are separated by two or more spaces, or by one before a final number.
        text, separator = re.sub(r"(?m)(?<=\S)( {2,}| (?=[\d.,]+$))", "\t", text), "\t"
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    cell = rf'(?: *+"(?:[^"]|"")*+" *+| *+(?!")[^{separator}\n]*+)'
    well_quoted = re.compile(rf"{cell}(?:[{separator}]{cell})*+\n?")
    rows: list[TableRow] = []
    line = 1
    try:
        for cells in reader:
            # The reader is lenient, and would drop the quotes of `"Hi" in French`, or run on to a later one.
            written = "".join(lines[line - 1 : reader.line_num])
            if '"' in written and not well_quoted.fullmatch(written):
                return rows, line
            if not _RULE.fullmatch("".join(cells)):
                rows.append(TableRow(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:
        return rows, line
    return rows, 0
