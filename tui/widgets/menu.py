"""Textual's list of choices and its scrolling box, with the same keys for moving as every other list."""

from textual.containers import VerticalScroll
from textual.widgets import OptionList

from livingarena.tui.shell.keys import SCROLL_KEYS, move_keys


class ScrollBox(VerticalScroll):
    BINDINGS = [*SCROLL_KEYS]


class Menu(OptionList):
    BINDINGS = [*move_keys(up="cursor_up", down="cursor_down", top="first", bottom="last")]

    def action_page_up(self) -> None:
        # Textual fails to page through a list that has no room on the screen.
        if self.scrollable_content_region:
            super().action_page_up()  # type: ignore[no-untyped-call]

    def action_page_down(self) -> None:
        if self.scrollable_content_region:
            super().action_page_down()  # type: ignore[no-untyped-call]
