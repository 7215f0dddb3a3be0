"""A table of one line a row, whose columns share the width and give way when there is little."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual.content import Content
from textual.message import Message

from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import Listing

_GAP = 2


class Heading(NamedTuple):
    title: str
    width: int
    """The least that it takes."""
    grow: int = 0
    right: bool = False
    needs: int = 0
    """It is left out of a table that is narrower than this."""


class Rows(Listing):
    @dataclass
    class Clicked(Message):
        column: str
        twice: bool

    def __init__(self, title: str, headings: Sequence[Heading]) -> None:
        super().__init__("rows")
        self.border_title = title
        self.always_marked = True
        self._headings = headings
        self._cells: dict[str, Sequence[Content]] = {}
        self._keys: list[str] = []

    @property
    def key(self) -> str | None:
        return self._keys[self.cursor] if self._keys else None

    def show(self, rows: dict[str, Sequence[Content]], at: str | None = None, empty: str = "") -> None:
        """The cursor goes to `at`, or else stays with its row."""
        key, before = at or self.key, self.cursor
        self._cells, self._keys, self.count = rows, list(rows), len(rows)
        self.lines = [] if rows else [Content(), " " + safe.line(empty)]
        self.cursor = self._keys.index(key) if key in rows else self.cursor
        self.redraw()
        if self.cursor != before:
            self.call_after_refresh(self.action_move, 0)

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self, count: int | None = None) -> None:
        self.measure()
        self.heading = " " + self._line([Content.styled(each.title, "$muted") for each in self._headings])
        super().redraw()

    def _widths(self) -> dict[int, int]:
        room = self.room - 2
        shown = {at: each for at, each in enumerate(self._headings) if each.needs <= room}
        spare = max(0, room + _GAP - sum(each.width + _GAP for each in shown.values()))
        shares = sum(each.grow for each in shown.values()) or 1
        return {at: each.width + spare * each.grow // shares for at, each in shown.items()}

    def _line(self, cells: Sequence[Content]) -> Content:
        fitted = (
            safe.fit(cells[at], width, self._headings[at].right) for at, width in self._widths().items()
        )
        return Content(" " * _GAP).join(fitted)

    def row(self, index: int) -> Content:
        return self._line(self._cells[self._keys[index]])

    def row_clicked(self, x: int, twice: bool) -> None:
        for column, width in self._widths().items():
            if (x := x - width - _GAP) < 0:
                self.post_message(self.Clicked(self._headings[column].title, twice))
                return
