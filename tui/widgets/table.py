"""A table that sorts by any column, and leaves out the least of them when there is little room."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from textual.binding import BindingType
from textual.content import Content

from livingarena.tui.shell.keys import bind
from livingarena.tui.watch import marks
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import Listing, noted

_R = TypeVar("_R")
_GAP = 2
_SHORTEST_NAME = 18
SORT_KEYS = [
    bind("table.sort", "s", "sort", "Sort", "Sort by the next column; or click its heading.", show=True),
    bind("table.reverse", "S", "reverse", "Reverse", "Sort the other way round."),
]


@dataclass(frozen=True)
class Column(Generic[_R]):
    title: str
    cell: Callable[[_R], str | Content]
    """A string is shown as plain text."""
    value: Callable[[_R], Any]
    """What it sorts by. None goes last either way."""
    worth: int = 0
    """The columns that are worth least give way first."""
    rising: bool = False
    """Whether it is first sorted from the lowest up."""
    name: bool = False
    """A name is on the left, and is cut short if need be."""


class Table(Listing, Generic[_R]):
    BINDINGS: ClassVar[list[BindingType]] = [*SORT_KEYS]

    def __init__(self, id: str, columns: Sequence[Column[_R]], identity: Callable[[_R], object]) -> None:
        super().__init__(id)
        self.columns = columns
        self.sorted_by = columns[0]
        self.rising = columns[0].rising
        self.rows: list[_R] = []
        self._identity = identity
        self._given: Sequence[_R] = ()
        self._notes: list[Content] = []
        self._cells: list[dict[str, Content]] = []
        self._widths: dict[Column[_R], int] = {}
        self._gap = _GAP
        self._arranged = 0
        self.heading = Content()

    def fill(self, rows: Sequence[_R], notes: Sequence[Content] = ()) -> None:
        """In the order that settles ties. The cursor stays with its row."""
        self._given, self._notes = rows, list(notes)
        self._arrange()

    def _arrange(self) -> None:
        held = self._identity(self.rows[self.cursor]) if self.cursor and self.has_focus else None
        value = self.sorted_by.value
        known = sorted(
            (row for row in self._given if value(row) is not None), key=value, reverse=not self.rising
        )
        self.rows = known + [row for row in self._given if value(row) is None]
        self.count = len(self.rows)
        self._arranged += 1
        self.cursor = next((at for at, row in enumerate(self.rows) if self._identity(row) == held), 0)
        self._cells = [{each.title: _content(each.cell(row)) for each in self.columns} for row in self.rows]
        titles = {each.title: self._title(each) for each in self.columns}
        self._fit(
            {
                each: max(row[each.title].cell_length for row in (titles, *self._cells))
                for each in self.columns
            }
        )
        self.heading = " " + self._joined(titles)
        self.lines = noted(self._notes, self.room)
        self.redraw()

    def _title(self, column: Column[_R]) -> Content:
        if column is not self.sorted_by:
            return Content.styled(column.title, "$muted")
        return Content.styled(column.title + "▲▼"[not self.rising], "$primary bold")

    def _fit(self, wanted: dict[Column[_R], int]) -> None:
        least = {each: min(width, _SHORTEST_NAME) if each.name else width for each, width in wanted.items()}
        self._gap = _GAP if sum(least.values()) + _GAP * len(least) <= self.room or self.room > 90 else 1
        spare, kept = self.room - 2 + self._gap, {}
        for each in sorted(
            self.columns, key=lambda each: (not each.name, each is not self.sorted_by, -each.worth)
        ):
            if least[each] + self._gap <= spare:
                kept[each] = least[each]
                spare -= least[each] + self._gap
        for each in kept:
            more = min(spare, wanted[each] - kept[each])
            kept[each] += more
            spare -= more
        wider, odd = divmod(spare, max(1, len(kept) - 1))
        self._gap = min(self._gap + wider, 3)
        if self._gap == 1:
            for each in [each for each in self.columns[1:] if each in kept and not each.name][:odd]:
                kept[each] += 1
        self._widths = {each: kept[each] for each in self.columns if each in kept}

    def _joined(self, cells: dict[str, Content]) -> Content:
        fitted = []
        for column, width in self._widths.items():
            cell = cells[column.title]
            cut = column.name and cell.cell_length > width
            fitted.append(safe.fit(marks.name(cell.plain, width) if cut else cell, width, not column.name))
        return Content(" " * self._gap).join(fitted)

    def row_stamp(self, index: int) -> Hashable | None:
        return index, self._arranged

    def row(self, index: int) -> Content:
        return self._joined(self._cells[index])

    def sort(self, column: Column[_R]) -> None:
        self.rising = not self.rising if column is self.sorted_by else column.rising
        self.sorted_by = column
        self._arrange()
        self.reveal()

    def action_sort(self) -> None:
        self.sort(self.columns[(self.columns.index(self.sorted_by) + 1) % len(self.columns)])

    def action_reverse(self) -> None:
        self.sort(self.sorted_by)

    def heading_clicked(self, x: int) -> None:
        for column, width in self._widths.items():
            if (x := x - width - self._gap) < 0:
                return self.sort(column)
        return None


def _content(cell: str | Content) -> Content:
    return safe.line(cell) if isinstance(cell, str) else cell
