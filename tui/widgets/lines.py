"""Panes that draw only the lines in view, and send the terminal only those that changed."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from livingarena.tui.shell.keys import bind, move_keys
from livingarena.tui.widgets import safe

_CACHED_LINES = 400
PAGE_KEYS = [
    bind("move.page-up", "pageup", "Page up", "Move a page up."),
    bind("move.page-down", "pagedown", "Page down", "Move a page down."),
]


class LinePane(ScrollView, can_focus=False, inherit_bindings=False):
    """A scrolling pane of lines. Set `lines`, or override `line` to build each line on demand."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "LinePane { overflow-x: hidden; }"

    def __init__(self, id: str, classes: str = "pane") -> None:
        super().__init__(id=id, classes=classes)
        self.heading: Content | None = None
        """A first line that does not scroll."""
        self.lines: list[Content] = []
        self.count = 0
        """How many rows a subclass makes on demand. They go above `lines`."""
        self.room = 0
        """The width of a line, as `measure` last found it."""
        self._stamp: object = None
        self._shape_seen: object = None
        self._changed_at = 0.0
        self._titles: tuple[Content, Content] | None = None
        self._drawn: dict[int, Content] = {}
        self._drawn_at = 0
        self._strips: LRUCache[object, Strip] = LRUCache(_CACHED_LINES)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._restyle())

    def _restyle(self) -> None:
        self._strips.clear()
        self.refresh()

    @property
    def shown(self) -> bool:
        return self.display and self.size.width > 0

    @property
    def pinned(self) -> int:
        """How many lines at the top do not scroll."""
        return 0 if self.heading is None else 1

    def measure(self) -> None:
        if (room := self.scrollable_content_region.width) != self.room:
            # Even lines whose text is unchanged were cut to the old width.
            self.room = room
            self.refresh()

    def changed(self, *stamp: object, throttle: bool = False) -> bool:
        """Returns whether the pane is visible, and its size or `stamp` differs from the last call's.

        `stamp` is all the data from which the pane is drawn. With `throttle`, a new stamp is reported at most
        twice a second.
        """
        if not self.shown:
            return False
        self.measure()
        shape, now = (self.size, self.room), time.monotonic()
        if shape == self._shape_seen and (
            stamp == self._stamp or (throttle and now < self._changed_at + 0.5)
        ):
            return False
        self._shape_seen, self._stamp, self._changed_at = shape, stamp, now
        return True

    def set_titles(self, title: str | Content, subtitle: str | Content = "") -> None:
        top, bottom = (safe.line(text) if isinstance(text, str) else text for text in (title, subtitle))
        if not (self._titles and top.is_same(self._titles[0]) and bottom.is_same(self._titles[1])):
            self._titles = top, bottom
            self.border_title, self.border_subtitle = top, bottom

    def line(self, index: int) -> Content:
        return self.lines[index] if index < len(self.lines) else Content()

    def redraw(self) -> None:
        height = self.pinned + self.count + len(self.lines)
        if height != self.virtual_size.height:
            self.virtual_size = Size(0, height)
        before, self._drawn = self._drawn, {}
        for y in range(self.size.height):
            if y not in before or not self._line_at(y).is_same(before[y]):
                self.refresh(Region(0, y, self.size.width, 1))

    def _line_at(self, y: int) -> Content:
        if self._drawn_at != self.scroll_offset.y:
            self._drawn_at, self._drawn = self.scroll_offset.y, {}
        if y not in self._drawn:
            index = y + self._drawn_at - self.pinned
            self._drawn[y] = self.heading if y == 0 and self.heading is not None else self.line(index)
        return self._drawn[y]

    def render_line(self, y: int) -> Strip:
        line, width = self._line_at(y), self.room or 1
        key = (line.plain, tuple(line.spans), width)
        if (strip := self._strips.get(key)) is None:
            strip = self._strips[key] = strip_of(self, line, width)
        return strip


@dataclass
class _ListMessage(Message):
    listing: "ListPane"

    @property
    def control(self) -> "ListPane":
        return self.listing


class ListPane(LinePane, can_focus=True):
    """A pane of rows with a cursor. Any `lines` are shown below the rows."""

    BINDINGS = [*move_keys(up="move(-1)", down="move(1)", top="top", bottom="bottom"), *PAGE_KEYS]

    class Moved(_ListMessage):
        """The user moved the cursor."""

    class Opened(_ListMessage):
        pass

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.cursor = 0
        self.always_marked = False
        """Whether the cursor shows while the focus is elsewhere."""
        self._rows: LRUCache[Hashable, Content] = LRUCache(_CACHED_LINES)

    def row(self, index: int) -> Content:
        raise NotImplementedError

    def row_stamp(self, index: int) -> Hashable | None:
        """Returns a row's cache key, which holds all the data that the row shows. None disables caching."""
        return None

    def _row(self, index: int) -> Content:
        if (stamp := self.row_stamp(index)) is None:
            return " " + self.row(index)
        if (row := self._rows.get(stamp)) is None:
            row = self._rows[stamp] = " " + self.row(index)
        return row

    def line(self, index: int) -> Content:
        if index >= self.count:
            return super().line(index - self.count)
        if index != self.cursor or not (self.has_focus or self.always_marked):
            return self._row(index)
        line = Content.styled("▌", "$primary" if self.has_focus else "$muted") + self._row(index)[1:]
        return safe.fit(line, self.room).stylize_before("on $cursor" if self.has_focus else "on $surface")

    def redraw(self) -> None:
        self.cursor = max(0, min(self.cursor, self.count - 1))
        super().redraw()

    def reveal(self) -> None:
        """Scrolls the cursor into view."""
        height = max(1, self.size.height - self.pinned)
        top = min(max(self.scroll_offset.y, self.cursor - height + 1), self.cursor)
        self.scroll_to(y=top, animate=False, force=True)

    def action_move(self, by: int) -> None:
        past_end = by > 0 and self.cursor >= self.count - 1
        self.cursor += by
        self.redraw()
        if past_end:
            self.scroll_to(y=self.scroll_offset.y + by, animate=False)
        else:
            self.reveal()
        self.post_message(self.Moved(self))

    def action_top(self) -> None:
        self.action_move(-self.count)

    def action_bottom(self) -> None:
        self.action_move(self.count)

    def action_page_up(self) -> None:
        self.action_move(-max(1, self.size.height - 2))

    def action_page_down(self) -> None:
        self.action_move(max(1, self.size.height - 2))

    def action_open(self) -> None:
        if self.count:
            self.post_message(self.Opened(self))

    def watch_has_focus(self, value: bool) -> None:
        super().watch_has_focus(value)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        index = offset.y + self.scroll_offset.y - self.pinned
        if offset.y < self.pinned:
            self.heading_clicked(offset.x)
        elif index < self.count:
            self.action_move(index - self.cursor)
            self.row_clicked(offset.x, twice=event.chain > 1)

    def heading_clicked(self, x: int) -> None:
        pass

    def row_clicked(self, x: int, twice: bool) -> None:
        if twice:
            self.action_open()


def strip_of(widget: Widget, line: Content, width: int) -> Strip:
    """Returns one line in the widget's colours, with its theme variables looked up.

    Textual's own renderer also wraps the line and tags each piece for selection, which is much slower.
    """
    line = safe.fit(line.split()[0] if "\n" in line.plain else line, width)
    pieces = line.render(widget.visual_style, end="")
    return Strip([Segment(text, style.rich_style) for text, style in pieces], width)


def footnotes(notes: Sequence[Content], width: int) -> list[Content]:
    """Wraps notes into the lines that go below a table."""
    return [" " + line for note in notes for line in (Content(), *note.wrap(max(10, width - 2)))]
