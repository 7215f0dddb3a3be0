"""A table with one line for each row. It can be sorted, and drops columns that are empty or do not fit."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from textual.content import Content

from livingarena.engine.analysis.wording import NO_VALUE
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import ListPane, footnotes

_R = TypeVar("_R")
_GAP = 2
_KEPT_CELLS = 4096
_SHORTEST_NAME = 18
SORT_KEYS = [
    bind("table.sort", "s", "Sort", "Sort by the next column; or click its heading.", show=True),
    bind("table.reverse", "S", "Reverse", "Sort the other way round."),
]


@dataclass(frozen=True)
class Column(Generic[_R]):
    title: str
    cell: Callable[[_R], str | Content]
    """Returns a row's cell in this column. A string is shown as plain text."""
    sort_key: Callable[[_R], Any] | None = None
    """Returns a row's sort key. Rows whose key is None go last in both directions."""
    _: KW_ONLY
    ascending: bool = False
    """The direction in which the column is sorted when it is first chosen."""
    priority: int = 0
    """When room is short, the columns with the lowest priority are dropped first."""
    left: bool = False
    width: int = 0
    """A fixed width, or 0 to fit the cells. A left-aligned column with 0 holds names, which may be cut."""
    grow: int = 0
    """The column's share of any width that is left over."""

    @property
    def holds_names(self) -> bool:
        return self.left and not self.width


class Table(ListPane, Generic[_R]):
    """A table of rows of any type.

    If its columns have sort keys, bind `SORT_KEYS`. Otherwise the rows stay in the order given.
    """

    def __init__(self, id: str, columns: Sequence[Column[_R]], identity: Callable[[_R], object]) -> None:
        super().__init__(id)
        self.columns = columns
        self.sorted_by = columns[0]
        self.ascending = columns[0].ascending
        self.rows: list[_R] = []
        self.heading = Content()
        self._identity = identity
        self._given: Sequence[_R] = ()
        self._notes: Sequence[Content] = ()
        self._cells: list[dict[str, Content]] = []
        self._widths: dict[Column[_R], int] = {}
        self._gap = _GAP
        self._version = 0

    def set_columns(self, columns: Sequence[Column[_R]]) -> None:
        self.columns, self.sorted_by = columns, columns[0]
        self._rebuild()

    @property
    def selected(self) -> _R | None:
        return self.rows[self.cursor] if self.rows else None

    def fill(self, rows: Sequence[_R], notes: Sequence[Content] = (), select: object = None) -> None:
        """Shows the rows, with notes below them. Rows that tie when sorted keep the order given.

        The cursor goes to the row whose identity is `select`.
        """
        self._given, self._notes, before = rows, notes, self.cursor
        self._rebuild(select)
        if self.always_marked and self.cursor != before:
            self.call_after_refresh(self.action_move, 0)

    def on_resize(self) -> None:
        if self.room != self.scrollable_content_region.width:
            self._rebuild()

    def _rebuild(self, select: object = None) -> None:
        # A cursor that the user has placed stays with its row. Any other stays at the top.
        if not (self.always_marked or self.has_focus):
            self.cursor = 0
        elif select is None and self.rows and (self.always_marked or self.cursor):
            select = self._identity(self.rows[self.cursor])
        self.rows = list(self._given)
        if key := self.sorted_by.sort_key:
            known = (row for row in self._given if key(row) is not None)
            self.rows = sorted(known, key=key, reverse=not self.ascending)
            self.rows += [row for row in self._given if key(row) is None]
        self.count = len(self.rows)
        self._version += 1
        places = (at for at, row in enumerate(self.rows) if self._identity(row) == select)
        self.cursor = next(places, self.cursor)
        self._cells = [
            {column.title: _content(column.cell(row)) for column in self.columns} for row in self.rows
        ]
        titles = {column.title: self._title(column) for column in self.columns}
        self.measure()
        self._fit_columns([titles, *self._cells])
        self.heading = " " + self._joined(titles)
        self.lines = footnotes(self._notes, self.room)
        self.redraw()

    def _title(self, column: Column[_R]) -> Content:
        if column is self.sorted_by and column.sort_key:
            return Content.styled(column.title + ("▲" if self.ascending else "▼"), "$primary bold")
        return Content.styled(column.title, "$muted")

    def _fit_columns(self, rows: Sequence[dict[str, Content]]) -> None:
        wanted = {
            column: column.width or max(row[column.title].cell_length for row in rows)
            for column in self.columns
            if column is self.sorted_by
            or not (rows[1:] and all(_is_blank(row[column.title]) for row in rows[1:]))
        }
        least = {column: min(n, _SHORTEST_NAME) if column.holds_names else n for column, n in wanted.items()}
        growing = any(column.grow for column in self.columns)
        roomy = growing or self.room > 90 or sum(least.values()) + _GAP * len(least) <= self.room
        self._gap = _GAP if roomy else 1
        spare, kept = self.room - 2 + self._gap, {}

        def order_of_keeping(column: Column[_R]) -> tuple[bool, bool, int]:
            return not column.holds_names, column is not self.sorted_by, -column.priority

        for column in sorted(least, key=order_of_keeping):
            if least[column] + self._gap <= spare:
                kept[column] = least[column]
                spare -= least[column] + self._gap
        # What is spare goes to names that were cut, then to columns that grow, or else to the gaps.
        for column in kept:
            more = min(spare, wanted[column] - kept[column])
            kept[column] += more
            spare -= more
        if shares := sum(column.grow for column in kept):
            kept = {column: width + spare * column.grow // shares for column, width in kept.items()}
        else:
            wider, odd = divmod(spare, max(1, len(kept) - 1))
            self._gap = min(self._gap + wider, 3)
            if self._gap == 1:
                numeric = [column for column in self.columns[1:] if column in kept and not column.left]
                for column in numeric[:odd]:
                    kept[column] += 1
        self._widths = {column: kept[column] for column in self.columns if column in kept}

    def _joined(self, cells: dict[str, Content]) -> Content:
        fitted = []
        for column, width in self._widths.items():
            cell = cells[column.title]
            if column.holds_names and cell.cell_length > width:
                cell = safe.name(cell.plain, width)
            fitted.append((cell, width, not column.left))
        return safe.columns(fitted, self._gap)

    def row_stamp(self, index: int) -> Hashable | None:
        return index, self._version

    def row(self, index: int) -> Content:
        return self._joined(self._cells[index])

    def column_at(self, x: int) -> Column[_R] | None:
        for column, width in self._widths.items():
            if (x := x - width - self._gap) < 0:
                return column
        return None

    def sort(self, column: Column[_R]) -> None:
        self.ascending = not self.ascending if column is self.sorted_by else column.ascending
        self.sorted_by = column
        self._rebuild()
        self.reveal()

    def action_sort(self) -> None:
        """Sorts by the next column. Columns of names come last, since their order is the least useful."""
        order = sorted(self.columns, key=lambda column: column.holds_names)
        self.sort(order[(order.index(self.sorted_by) + 1) % len(order)])

    def action_reverse(self) -> None:
        self.sort(self.sorted_by)

    def heading_clicked(self, x: int) -> None:
        if (column := self.column_at(x)) and column.sort_key:
            self.sort(column)


def _is_blank(cell: Content) -> bool:
    return cell.plain.strip() == NO_VALUE


def _content(cell: str | Content) -> Content:
    return cell_text(cell) if isinstance(cell, str) else cell


@lru_cache(_KEPT_CELLS)
def cell_text(text: str, style: str = "", least_width: int = 0) -> Content:
    """Returns a cell of plain text. It is cached, because a live table keeps making the same cells."""
    return Content.styled(safe.line(text).plain.rjust(least_width), style)
