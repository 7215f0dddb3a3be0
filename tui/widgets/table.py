"""A table of one line a row. It sorts by a column, and drops columns that are empty or have no room."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar

from textual.content import Content

from livingarena.engine.analysis.wording import NO_VALUE
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import ListPane, footnotes

_R = TypeVar("_R")
_GAP = 2
_SHORTEST_NAME = 18
SORT_KEYS = [
    bind("table.sort", "s", "Sort", "Sort by the next column; or click its heading.", show=True),
    bind("table.reverse", "S", "Reverse", "Sort the other way round."),
]


@dataclass(frozen=True)
class Column(Generic[_R]):
    title: str
    cell: Callable[[_R], str | Content]
    """A string is shown as plain text."""
    sort_key: Callable[[_R], Any] | None = None
    """A row whose key is None goes last either way."""
    _: KW_ONLY
    ascending: bool = False
    """Which way it is sorted at first."""
    priority: int = 0
    """The lowest are dropped first."""
    left: bool = False
    width: int = 0
    """Without one, it is as wide as its cells. On the left those are names, and are cut short if need be."""
    grow: int = 0
    """Its share of the room that is left over."""

    @property
    def holds_names(self) -> bool:
        return self.left and not self.width


class Table(ListPane, Generic[_R]):
    """If its columns have sort keys, bind `SORT_KEYS`. Otherwise the rows stay in the order given."""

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
        """In the order that settles ties. The cursor goes to the row whose identity is `select`."""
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
        self._cells = [{each.title: _content(each.cell(row)) for each in self.columns} for row in self.rows]
        titles = {each.title: self._title(each) for each in self.columns}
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
            each: each.width or max(row[each.title].cell_length for row in rows)
            for each in self.columns
            if each is self.sorted_by
            or not (rows[1:] and all(_is_blank(row[each.title]) for row in rows[1:]))
        }
        least = {each: min(n, _SHORTEST_NAME) if each.holds_names else n for each, n in wanted.items()}
        growing = any(each.grow for each in self.columns)
        roomy = growing or self.room > 90 or sum(least.values()) + _GAP * len(least) <= self.room
        self._gap = _GAP if roomy else 1
        spare, kept = self.room - 2 + self._gap, {}
        for each in sorted(least, key=lambda c: (not c.holds_names, c is not self.sorted_by, -c.priority)):
            if least[each] + self._gap <= spare:
                kept[each] = least[each]
                spare -= least[each] + self._gap
        # What is spare goes to names that were cut, then to columns that grow, or else to the gaps.
        for each in kept:
            more = min(spare, wanted[each] - kept[each])
            kept[each] += more
            spare -= more
        if shares := sum(each.grow for each in kept):
            kept = {each: width + spare * each.grow // shares for each, width in kept.items()}
        else:
            wider, odd = divmod(spare, max(1, len(kept) - 1))
            self._gap = min(self._gap + wider, 3)
            if self._gap == 1:
                for each in [each for each in self.columns[1:] if each in kept and not each.left][:odd]:
                    kept[each] += 1
        self._widths = {each: kept[each] for each in self.columns if each in kept}

    def _joined(self, cells: dict[str, Content]) -> Content:
        fitted = []
        for column, width in self._widths.items():
            cell = cells[column.title]
            if column.holds_names and cell.cell_length > width:
                cell = safe.name(cell.plain, width)
            fitted.append(safe.fit(cell, width, right=not column.left))
        return Content(" " * self._gap).join(fitted)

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
        """The names come last, since their order says least."""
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
    return safe.line(cell) if isinstance(cell, str) else cell
