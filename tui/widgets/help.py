"""The help dialog, which is built from the bindings that currently work on the screen beneath it."""

from collections.abc import Iterable
from typing import Any

from textual.binding import ActiveBinding
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from livingarena.tui.shell.keys import active_keys, bind
from livingarena.tui.shell.settings import settings_path
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Dialog
from livingarena.tui.widgets.menu import ScrollBox


class HelpScreen(Dialog[None]):
    CANCEL = "Close (esc)"
    BINDINGS = [
        bind("help.close", "question_mark,q", "Close", "Close the help.", "cancel"),
        bind("help.ids", "i", "Ids", "Show each key's id, which you need to remap it."),
    ]

    def __init__(self, screen: Screen[Any]) -> None:
        super().__init__("Help")
        self._about: str = getattr(screen, "HELP", "")
        self._groups: dict[str, list[list[ActiveBinding]]] = {}
        keys = active_keys(screen)
        for group in sorted(keys, key=lambda group: (_is_move(group[0]), group[0].node is screen.app)):
            title = "Moving" if _is_move(group[0]) else group[0].node.BINDING_GROUP_TITLE or "Here"
            self._groups.setdefault(title, []).append(group)

    def body(self) -> Iterable[Widget]:
        return (ScrollBox(*self._lines()),)

    def action_ids(self) -> None:
        self.toggle_class("-ids")

    def _lines(self) -> Iterable[Widget]:
        if self._about:
            yield Static(safe.content(self._about.strip()))
        for title, groups in self._groups.items():
            yield Static(safe.line(title), classes="heading")
            for group in groups:
                binding = group[0].binding
                keys = dict.fromkeys(self.app.get_key_display(active.binding) for active in group)
                yield Horizontal(
                    Static(safe.line(" ".join(keys)), classes="keys"),
                    Static(safe.line(binding.tooltip or binding.description), classes="tip"),
                    Static(safe.line(binding.id or ""), classes="id"),
                )
        yield Static("Other keys", classes="heading")
        yield Static(
            safe.content(
                "Tab goes to the next pane or field, and the mouse works too. To change a key, put a line "
                f'such as app.theme = "f2" under [keys] in {settings_path()}. Press i to see each key\'s id.',
                "$muted",
            )
        )


def _is_move(active: ActiveBinding) -> bool:
    return (active.binding.id or "").startswith("move.")
