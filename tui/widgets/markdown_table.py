"""A Markdown table, drawn in columns."""

import re
from collections.abc import Callable
from itertools import zip_longest

from textual.content import Content

from livingarena.tui.widgets import safe

TABLE = re.compile(r"(^.*\|.*\n(?=.*\|)(?=.*--)[ |:-]+\n(?:.*\|.*(?:\n|\Z))+)", re.MULTILINE)
_NARROWEST = 3


def drawn_table(text: str, width: int, styled: Callable[[str], Content]) -> list[Content]:
    """Returns a Markdown table as lines of aligned columns that fit `width`.

    The list is empty if the table cannot be drawn without losing a cell.
    """
    header, rules, *body = (
        re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|")) for row in text.splitlines()
    )
    room = width - 3 * (len(header) - 1)
    if any(len(row) != len(header) for row in (rules, *body)) or room < _NARROWEST * len(header):
        return []
    rows = [[styled(cell.strip().replace("\\|", "|")) for cell in row] for row in (header, *body)]
    rows[0] = [cell.stylize("bold") for cell in rows[0]]
    wanted = [max(1, *(cell.cell_length for cell in column)) for column in zip(*rows, strict=True)]
    widest = next(most for most in range(room, 0, -1) if sum(min(needed, most) for needed in wanted) <= room)
    widths, right = (
        [min(needed, widest) for needed in wanted],
        [bool(re.fullmatch(r" *-+: *", rule)) for rule in rules],
    )
    lines = []
    for row in rows:
        for parts in zip_longest(*map(Content.wrap, row, widths), fillvalue=Content()):
            cells = (
                safe.fit(part.rstrip(), n, right=side)
                for part, n, side in zip(parts, widths, right, strict=True)
            )
            lines.append(Content.styled(" │ ", "$line").join(cells))
        if row is rows[0]:
            lines.append(Content.styled("─┼─".join("─" * size for size in widths), "$line"))
    return lines
