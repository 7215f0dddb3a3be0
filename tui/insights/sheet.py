"""A sheet: lines of text and charts, with the links on them that a cursor can visit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.content import Content
from textual.geometry import Region

from livingarena.engine.analysis.records import Cell
from livingarena.engine.rules.types import RoundKey
from livingarena.tui.widgets import safe

_LONGEST_LINE = 100


class RoundsLink(NamedTuple):
    title: str
    keys: Callable[[], Sequence[RoundKey]]


Link = RoundsLink | str
"""Where a link on a sheet leads: a list of rounds to show, or the id of a page or an action."""


class CursorTarget(NamedTuple):
    """An area of a sheet on which the cursor can stop. Its first column is left blank for the cursor."""

    area: Region
    note: str
    target: Link


class Sheet:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        """How many lines are visible at once. A chart tries to fit in them, but a sheet may be longer."""
        self.marked = "beyond chance"
        """The words that explain the ◆ beside a value on this sheet, for the legend and the cursor's note."""
        self.lines: list[Content] = []
        self.targets: list[CursorTarget] = []

    def add(self, *parts: Content | str | tuple[str, str]) -> None:
        """Adds one line. Text from a model or a user must first go through `safe`."""
        self.lines.append(Content.assemble(*parts))

    def fits(self, lines: int) -> bool:
        """Whether so many more lines would still show without scrolling."""
        return len(self.lines) + lines <= self.height

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.add()

    def write(self, text: str | Content, style: str = "", lead: Content | str = " ") -> int:
        """Adds a wrapped paragraph with `lead` as its bullet, and returns how many lines it took."""
        lead = Content(lead) if isinstance(lead, str) else lead
        text = safe.content(text, style) if isinstance(text, str) else text
        lines = text.wrap(max(10, min(self.width - 1, _LONGEST_LINE) - lead.cell_length))
        for at, line in enumerate(lines):
            self.add(" " * lead.cell_length if at else lead, line)
        return len(lines)

    def heading(self, title: str) -> None:
        self.gap()
        text = safe.line(title, "bold")
        self.add(" ", text, " ", ("─" * (self.width - text.cell_length - 3), "$line"))

    def mark(self, target: Link, note: str = "", x: int = 0, width: int = 0, height: int = 1) -> None:
        """Makes the last `height` lines a link to `target`. `note` shows while the cursor is there."""
        area = Region(x, len(self.lines) - height, width or self.width - x, height)
        self.targets.append(CursorTarget(area, note, target))

    def mark_cell(self, cell: Cell, what: str, x: int = 0, width: int = 0, height: int = 1) -> None:
        note = f"{what}: {in_words(cell, self.marked)}"
        self.mark(RoundsLink(what, cell.estimate.rounds), note, x=x, width=width, height=height)

    def button(self, label: str, action: str) -> None:
        self.gap()
        self.add("  ", (label, "bold $primary"))
        self.mark(action, width=len(label) + 4)


def in_words(cell: Cell, marked: str = "") -> str:
    chance = "" if cell.permuted is None else f"chance gives {cell.permuted:.1%}"
    value = f"{cell.text} ({cell.interval})" if cell.interval else cell.text
    return ", ".join(filter(None, (value, cell.counts, chance, marked if cell.marked else "")))


def label_width(labels: Sequence[str], sheet: Sheet, share: float = 0.3) -> int:
    return min(max(safe.line(label).cell_length for label in labels), int(sheet.width * share))
