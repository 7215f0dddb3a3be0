"""Splitting a table into cells, as spreadsheets save it and as people type it."""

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
    """Where it begins."""
    cells: list[str]


def words(text: str) -> tuple[str, ...]:
    """A name without its case or punctuation, so that `Claude Opus 4.7` is `claude-opus-4-7`."""
    return tuple(re.findall(r"[^\W\d_]+|\d+|[+#]", unicodedata.normalize("NFKC", text).casefold()))


def read_table(
    text: str, fit: Callable[[list[TableRow]], int], separators: Sequence[str] = SEPARATORS
) -> list[TableRow]:
    """Its rows that are not empty, split at the first of the separators that fit best."""
    rows, broken = max((_split(text, each) for each in separators), key=lambda found: fit(found[0]))
    if broken:
        raise ArenaError(
            f"Line {broken} has a quotation mark that is not closed, or text after one that is.",
            'Put quotes round the whole cell, and write a quote inside it twice, as "".',
        )
    return rows


def _split(text: str, separator: str) -> tuple[list[TableRow], int]:
    """With the line at which it could not go on, or 0."""
    if separator == " ":
        # Typed in columns: two spaces part them, or one before a last number.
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
