"""Shows a sheet, and moves a cursor among its spots."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from livingarena.tui.insights.sheet import Sheet, Spot, Target
from livingarena.tui.shell.app_access import arena_app
from livingarena.tui.shell.keys import bind, moves
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.strips import strip_of

Draw = Callable[[Sheet], None]
_REACH = 6
"""How far beyond the view the cursor may jump."""


class Picture(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    BINDING_GROUP_TITLE = "Figure"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("picture.open", "enter", "open", "Open", "Open the rounds or the page behind this.", show=True),
        bind("picture.copy", "y", "copy", "Copy", "Copy this page as text."),
        *moves("vertical(-1)", "vertical(1)", "end(0)", "end(-1)", "sideways(-1)", "sideways(1)"),
    ]
    DEFAULT_CSS = "Picture { overflow-x: hidden; scrollbar-gutter: stable; }"

    @dataclass
    class Opened(Message):
        target: Target

    @dataclass
    class Moved(Message):
        note: str

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.sheet = Sheet(0, 0)
        self._draw: Draw = lambda _: None
        self._at = 0

    @property
    def spot(self) -> Spot | None:
        """The one under the cursor, if that is in view."""
        return next(filter(self._in_view, self.sheet.spots[self._at : self._at + 1]), None)

    def _in_view(self, spot: Spot, reach: int = 0) -> bool:
        return -spot.height - reach < spot.y - self.scroll_offset.y < self.size.height + reach

    def show(self, draw: Draw, afresh: bool = False) -> None:
        """Unless it starts `afresh`, the cursor and the view stay where they are."""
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
        self._go(max(0, min(self._at, len(self.sheet.spots) - 1)), follow=False)

    def _go(self, at: int, follow: bool = True) -> None:
        self._at = at
        if follow:
            spot = self.sheet.spots[at]
            self.scroll_to_region(Region(0, spot.y - 1, 1, spot.height + 2), animate=False, immediate=True)
        self._announce()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._announce()

    def _announce(self) -> None:
        self.post_message(self.Moved(self.spot.note if self.spot else ""))
        self.refresh()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or self.spot is not None

    def action_vertical(self, by: int) -> None:
        """To the nearest spot that way. Text that lies between or beyond is scrolled through."""
        here = self.spot
        if not here:
            self.scroll_relative(y=2 * by, animate=False, immediate=True)
        x, y = here[:2] if here else (0, self.scroll_offset.y + (-1 if by > 0 else self.size.height))
        ahead = [
            (abs(spot.y - y), abs(spot.x - x), at)
            for at, spot in enumerate(self.sheet.spots)
            if (spot.y - y) * by > 0 and self._in_view(spot, _REACH)
        ]
        if ahead:
            self._go(min(ahead)[2])
        elif here:
            self.scroll_relative(y=2 * by, animate=False, immediate=True)

    def action_sideways(self, by: int) -> None:
        here = self.spot
        ahead = [
            (abs(spot.x - here.x) + 50 * abs(spot.y - here.y), at)
            for at, spot in enumerate(self.sheet.spots)
            if here and (spot.x - here.x) * by > 0
        ]
        if ahead:
            self._go(min(ahead)[1])

    def action_end(self, at: int) -> None:
        self._go(at % max(1, len(self.sheet.spots)), follow=False)
        self.scroll_to(y=self.max_scroll_y if at else 0, animate=False, immediate=True)

    def action_open(self) -> None:
        if self.spot:
            self.post_message(self.Opened(self.spot.target))

    def action_copy(self) -> None:
        arena_app(self).copy("\n".join(line.plain.rstrip() for line in self.sheet.lines), "this page")

    def on_click(self, event: events.Click) -> None:
        """A click on the spot that has the cursor opens it."""
        if offset := event.get_content_offset(self):
            for at, spot in enumerate(self.sheet.spots):
                if Region(*spot[:4]).contains(offset.x, offset.y + self.scroll_offset.y):
                    return self.action_open() if at == self._at else self._go(at)
        return None

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        line = self.sheet.lines[y] if y < len(self.sheet.lines) else Content()
        if not (self.has_focus and (spot := self.spot) and spot.y <= y < spot.y + spot.height):
            return strip_of(self, line, width)
        lit = strip_of(self, safe.fit(line, width).stylize("on $cursor"), width)
        plain, end = strip_of(self, line, width), min(width, spot.x + spot.width)
        mark = strip_of(self, Content.styled("▌", "$primary on $cursor"), 1)
        return Strip.join((plain.crop(0, spot.x), mark, lit.crop(spot.x + 1, end), plain.crop(end, width)))
