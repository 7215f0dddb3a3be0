"""A list of choices that moves with the same keys as every other list."""

from textual.widgets import OptionList

from livingarena.tui.shell.keys import moves


class Menu(OptionList):
    BINDINGS = [*moves(top="first", bottom="last")]

    def action_page_up(self) -> None:
        # Textual fails to page through a list that has no room on the screen.
        if self.scrollable_content_region:
            super().action_page_up()  # type: ignore[no-untyped-call]

    def action_page_down(self) -> None:
        if self.scrollable_content_region:
            super().action_page_down()  # type: ignore[no-untyped-call]
