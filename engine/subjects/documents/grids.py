"""Turns a table with merged cells into rows of text, each of which carries the table's header."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from livingarena.engine.subjects.documents.blocks import Block, refusal

MAX_CELLS = 2_000_000
"""The most cells in one table, counting a merged cell once for each place that it covers."""
_MOST_HEADER_ROWS = 4
_NUMBER = re.compile(r"\W*\d[\d\W]*")


class Cell(NamedTuple):
    text: str
    rows: int = 1
    columns: int = 1


def table_blocks(cells: Sequence[Sequence[Cell]], header_rows: int, caption: str = "") -> Iterator[Block]:
    """Yields a block for each row of a table. `header_rows` is 0 if the document does not mark any."""
    grid = _without_empty_lines(_spread(cells))
    filled = [len({id(cell) for cell in row if cell.text}) for row in grid]
    # A sheet often has a title and remarks above its table.
    usual = sorted(filled)[len(filled) // 2] if filled else 0
    start = 0
    while start < len(grid) - 1 and filled[start] * 2 <= usual and _is_remark(grid[start]):
        start += 1
    titles = [caption] if caption else []
    titles += (" ".join(dict.fromkeys(cell.text for cell in row if cell.text)) for row in grid[:start])
    grid = grid[start:]
    depth = _header_depth(grid, max(header_rows - start, 0))
    header = []
    if depth:
        columns = zip(*grid[:depth], strict=True)
        names = [" / ".join(dict.fromkeys(cell.text for cell in column if cell.text)) for column in columns]
        header = [_line(names), _line(["---"] * len(names))]
    opening, lead = [*titles, *header], "\n".join([*titles[:3], *header])
    if not depth and grid and len(grid[0]) > 2:
        # A first row of numbers may still be a header, as of years or sizes.
        lead = f"{lead}\n{_line([cell.text for cell in grid[0]])}".lstrip()
    group, tight = "", False
    for row in grid[depth:]:
        # A cell that spans the whole table names the rows below it.
        names_group = len(row) > 1 and row[0] is row[-1]
        text = _line([row[0].text] if names_group else [cell.text for cell in row])
        own_lead = f"{lead}\n{group}".lstrip() if group and not names_group else lead
        yield Block(text, tight=True, lead=own_lead) if tight else Block("\n".join([*opening, text]))
        group, tight = text if names_group else group, True


def _is_remark(row: Sequence[Cell]) -> bool:
    """Whether a sparse row above a table is a remark, and not the upper row of its header."""
    return row[0] is row[-1] or (
        all(cell.columns == 1 for cell in row) and (len(row) > 2 or bool(row[0].text))
    )


def _header_depth(grid: Sequence[Sequence[Cell]], declared: int) -> int:
    if len(grid) < 2 or (not declared and all(_NUMBER.fullmatch(cell.text) for cell in grid[0][-1:])):
        return 0
    most = min(_MOST_HEADER_ROWS, len(grid) - 1)
    depth = min(max(declared, 1), most)
    # A header cell that spans columns has their names in the row below.
    while (
        depth < most
        and any(cell.columns > 1 and cell.text for cell in grid[depth - 1])
        and (
            any(above is below for above, below in zip(grid[depth - 1], grid[depth], strict=True))
            or not any(_NUMBER.fullmatch(cell.text) for cell in grid[depth])
        )
    ):
        depth += 1
    return depth


def _spread(cells: Sequence[Sequence[Cell]]) -> list[list[Cell]]:
    """Repeats each merged cell in every place that it covers, so that no value slips into another column."""
    places: list[dict[int, Cell]] = [{} for _ in cells]
    count = 0
    for number, row in enumerate(cells):
        column = 0
        for cell in row:
            while column in places[number]:
                column += 1
            covered = places[number : number + cell.rows]
            _check(count := count + len(covered) * cell.columns)
            for place in covered:
                place.update(dict.fromkeys(range(column, column + cell.columns), cell))
            column += cell.columns
    width = max((max(row) + 1 for row in places if row), default=0)
    _check(width * len(places))
    return [[row.get(column) or Cell("") for column in range(width)] for row in places]


def _check(count: int) -> None:
    if count > MAX_CELLS:
        raise refusal(f"has a table of over {MAX_CELLS:,} cells", "Make the table smaller, or move it out.")


def _without_empty_lines(grid: list[list[Cell]]) -> list[list[Cell]]:
    """Drops empty rows, and columns that are empty or hold only the rest of their neighbour's cells."""
    rows = [row for row in grid if any(cell.text for cell in row)]
    kept = [
        column
        for column in range(len(rows[0]) if rows else 0)
        if any(row[column].text and (not column or row[column] is not row[column - 1]) for row in rows)
    ]
    return [[row[column] for column in kept] for row in rows]


def _line(texts: Sequence[str]) -> str:
    return f"| {' | '.join(texts)} |"
