"""Reads a file that holds a table, in any supported format."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.table_files.json_rows import json_table
from livingarena.engine.table_files.rows import Header, Row, Table, quoted
from livingarena.engine.table_files.workbook import read_workbook
from livingarena.engine.tables import MAX_TITLE_ROWS, TableRow, read_table
from livingarena.engine.text import megabytes, one_line, storable

MAX_BYTES = 500_000_000
"""The size limit for one file. It is high because our own exports also hold every reply and vote."""
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".parquet")
_SAVE_AGAIN = "Save it as CSV, XLSX or JSON Lines."


def read_rows(path: Path, header: Header, sheet: str | None = None, encoding: str | None = None) -> Table:
    """Reads the rows of a CSV, TSV, JSON, JSON Lines or XLSX file. Bad input raises `ArenaError`."""
    suffix = path.suffix.lower()
    if suffix in UNREAD_SUFFIXES:
        raise ArenaError(f"{path} is in a format that cannot be read.", _SAVE_AGAIN)
    try:
        with path.open("rb") as file:
            data = b"" if (too_large := path.stat().st_size > MAX_BYTES) else file.read(MAX_BYTES)
    except OSError as error:
        raise file_error("read", path, error) from None
    if too_large:
        raise ArenaError(
            f"{path} is over the limit of {megabytes(MAX_BYTES)}.", "Check that it is the right file."
        )
    try:
        if suffix in WORKBOOK_SUFFIXES:
            return _sheet_table(data, header, sheet)
        text, encoding = decoded_table(data, encoding)
        table = json_table(text, header) if suffix in JSON_SUFFIXES else _delimited_table(text, header)
    except ArenaError as error:
        raise error.within(path) from None
    return table._replace(note="" if encoding == "utf-8" else f"read as {encoding}")


def decoded_table(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Decodes a table's bytes, and returns the text and the encoding used.

    Unless `encoding` is given, that is the byte order mark's, or UTF-8 if it is valid, or what chardet finds.
    """
    from bs4.dammit import UnicodeDammit

    if encoding:
        try:
            text = storable(data.decode(encoding))
        except (LookupError, ValueError):
            raise ArenaError(
                f'The file cannot be read with encoding = "{one_line(encoding)}".',
                "Correct that setting, or remove it.",
            ) from None
    else:
        found = UnicodeDammit(data, user_encodings=["utf-8"])
        text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    if ("\0" in text[:1000] and encoding != "utf-8") or text.startswith(("PK\3\4", "SQLite format")):
        raise ArenaError("The file is not text.", _SAVE_AGAIN)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding


def _header_index(rows: Sequence[TableRow], header: Header) -> int | None:
    return next((at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if header.fits(row.cells)), None)


def _likely_header(rows: Sequence[TableRow]) -> list[str]:
    """Guesses the header, for an error message: the first of the widest rows near the top."""
    filled = ([cell for cell in row.cells if cell] for row in rows[:MAX_TITLE_ROWS])
    return max(filled, key=len, default=[])


def _delimited_table(text: str, header: Header) -> Table:
    def fit(rows: list[TableRow]) -> int:
        # With no header found, prefer the separator that splits the first row, so that the error is about the
        # header and not about quotes.
        return len(text) if _header_index(rows, header) is not None else len(rows[0].cells) if rows else 0

    rows = read_table(text, fit)
    if (at := _header_index(rows, header)) is None:
        raise header.missing(_likely_header(rows))
    width = max(number for number, name in enumerate(rows[at].cells, 1) if name)
    if overfull := next((row for row in rows[at:] if any(row.cells[width:])), None):
        raise ArenaError(
            f"Line {overfull.line} has more cells than the header.",
            "Put quotes round any cell that holds the separator, such as a comma.",
        )
    return _under_header(rows[at:], "line")._replace(is_delimited=True)


def _sheet_table(data: bytes, header: Header, chosen: str | None) -> Table:
    workbook = read_workbook(data)
    sheets = workbook.sheets
    if chosen and "" not in sheets:
        sheets = {name: rows for name, rows in sheets.items() if name.casefold() == chosen.casefold()}
        if not sheets:
            raise ArenaError(
                f"The workbook has no visible sheet called {quoted([chosen])}.",
                f"Name one of {quoted(workbook.sheets)}.",
            )
    fitting = {name: at for name, rows in sheets.items() if (at := _header_index(rows, header)) is not None}
    if not fitting:
        raise header.missing(_likely_header(next(iter(sheets.values()), [])))
    name, *others = fitting
    if others:
        raise ArenaError(
            f"The sheets {quoted(fitting)} each have {header.needs}.",
            f"Give an entry for each sheet that you want, as in {{ file = ..., sheet = {quoted([name])} }}.",
        )
    table = _under_header(sheets[name][fitting[name] :], "row")
    return table._replace(note=name and f"sheet {quoted([name])}", has_pictures=workbook.has_pictures)


def _under_header(rows: Sequence[TableRow], unit: str) -> Table:
    """Builds a table whose header is the first of these rows.

    Repeats of the header further down are skipped.
    """
    first, *body = rows
    names: dict[int, str] = {}
    times: Counter[str] = Counter()
    for at, name in enumerate(first.cells):
        times[name] += 1
        if name:
            names[at] = name if times[name] == 1 else f"{name} ({times[name]})"
        elif any(row.cells[at] for row in body if at < len(row.cells)):
            names[at] = f"column {at + 1}"
    found = [
        Row(row.line, {name: row.cells[at] if at < len(row.cells) else "" for at, name in names.items()})
        for row in body
        if row.cells != first.cells
    ]
    return Table(found, unit, repeated=tuple(name for name in times if name and times[name] > 1))
