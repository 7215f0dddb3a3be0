"""The widget that shows a `Sheet`, and moves a cursor among its links."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from livingarena.tui.insights.sheet import CursorTarget, Link, Sheet
from livingarena.tui.shell.interface import shell_of
from livingarena.tui.shell.keys import bind, move_keys
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import strip_of

Draw = Callable[[Sheet], None]
_REACH = 6
"""How many lines outside the view the cursor may jump."""


class Picture(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    BINDING_GROUP_TITLE = "Figure"
    BINDINGS = [
        bind("picture.open", "enter", "Open", "Open the questions or the page behind this.", show=True),
        bind("picture.copy", "y", "Copy", "Copy this page as text."),
        *move_keys(up="vertical(-1)", down="vertical(1)", left="sideways(-1)", right="sideways(1)"),
        *move_keys(top="end(0)", bottom="end(-1)"),
    ]
    DEFAULT_CSS = "Picture { overflow-x: hidden; scrollbar-gutter: stable; }"

    @dataclass
    class Opened(Message):
        target: Link

    @dataclass
    class Moved(Message):
        note: str

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.sheet = Sheet(0, 0)
        self._draw: Draw = lambda _: None
        self._at = 0

    @property
    def target(self) -> CursorTarget | None:
        """The link under the cursor, or None if it has scrolled out of view."""
        return next(filter(self._in_view, self.sheet.targets[self._at : self._at + 1]), None)

    def _in_view(self, target: CursorTarget, reach: int = 0) -> bool:
        return -target.area.height - reach < target.area.y - self.scroll_offset.y < self.size.height + reach

    def show(self, draw: Draw, afresh: bool = False) -> None:
        """Draws a new sheet. The cursor and the scroll position stay, unless `afresh` is true."""
        self._draw = draw
        if afresh:
            self._at = 0
            self.scroll_to(y=0, animate=False, immediate=True)
        self.on_resize()

    def on_resize(self) -> None:
        width, height = self.scrollable_content_region.size
        self.sheet = Sheet(max(width, 40), height)
        self._draw(self.sheet)
        self.virtual_size = Size(0, len(self.sheet.lines))
        self._go(max(0, min(self._at, len(self.sheet.targets) - 1)), follow=False)

    def _go(self, at: int, follow: bool = True) -> None:
        self._at = at
        if follow:
            target = self.sheet.targets[at]
            around = Region(0, target.area.y - 1, 1, target.area.height + 2)
            self.scroll_to_region(around, animate=False, immediate=True)
        self._announce()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._announce()

    def _announce(self) -> None:
        self.post_message(self.Moved(self.target.note if self.target else ""))
        self.refresh()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or self.target is not None

    def action_vertical(self, by: int) -> None:
        """Moves to the nearest link above or below. If none is near, it scrolls through the text."""
        here = self.target
        if not here:
            self.scroll_relative(y=2 * by, animate=False, immediate=True)
        x, y = here.area.offset if here else (0, self.scroll_offset.y + (-1 if by > 0 else self.size.height))
        ahead = [
            (abs(target.area.y - y), abs(target.area.x - x), at)
            for at, target in enumerate(self.sheet.targets)
            if (target.area.y - y) * by > 0 and self._in_view(target, _REACH)
        ]
        if ahead:
            self._go(min(ahead)[2])
        elif here:
            self.scroll_relative(y=2 * by, animate=False, immediate=True)

    def action_sideways(self, by: int) -> None:
        here = self.target
        ahead = [
            (abs(target.area.x - here.area.x) + 50 * abs(target.area.y - here.area.y), at)
            for at, target in enumerate(self.sheet.targets)
            if here and (target.area.x - here.area.x) * by > 0
        ]
        if ahead:
            self._go(min(ahead)[1])

    def action_end(self, at: int) -> None:
        self._go(at % max(1, len(self.sheet.targets)), follow=False)
        self.scroll_to(y=self.max_scroll_y if at else 0, animate=False, immediate=True)

    def action_open(self) -> None:
        if self.target:
            self.post_message(self.Opened(self.target.target))

    def action_copy(self) -> None:
        shell_of(self).copy("\n".join(line.plain.rstrip() for line in self.sheet.lines), "this page")

    def on_click(self, event: events.Click) -> None:
        """Moves the cursor to the clicked link, or opens the link if the cursor is already there."""
        if offset := event.get_content_offset(self):
            for at, target in enumerate(self.sheet.targets):
                if target.area.contains(offset.x, offset.y + self.scroll_offset.y):
                    return self.action_open() if at == self._at else self._go(at)
        return None

    def watch_has_focus(self, value: bool) -> None:
        super().watch_has_focus(value)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        line = self.sheet.lines[y] if y < len(self.sheet.lines) else Content()
        if not (self.has_focus and (target := self.target) and y in target.area.line_range):
            return strip_of(self, line, width)
        lit = strip_of(self, safe.fit(line, width).stylize("on $cursor"), width)
        plain, end = strip_of(self, line, width), min(width, target.area.right)
        mark = strip_of(self, Content.styled("▌", "$primary on $cursor"), 1)
        x = target.area.x
        return Strip.join((plain.crop(0, x), mark, lit.crop(x + 1, end), plain.crop(end, width)))
