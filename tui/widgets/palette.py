"""The command palette, which lists the active bindings, a screen's extra commands and the themes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from textual.content import Content
from textual.fuzzy import Matcher
from textual.screen import Screen
from textual.widgets import OptionList

from livingarena.tui.shell.interface import shell_of
from livingarena.tui.shell.keys import active_keys
from livingarena.tui.shell.theming import user_themes_dir
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Choose, Search

_UNLISTED = ("app.palette", "app.help-anywhere", "app.quit-anywhere", "app.interrupt", "move.")
_TITLE, _ABOUT, _KEY = 20, 43, 6


class Command(NamedTuple):
    title: str
    about: str
    run: Callable[[], object]
    key: str = ""

    def line(self) -> Content:
        title = safe.line(self.title, "bold")
        words = safe.fit(title, max(_TITLE, title.cell_length + 2)) + safe.line(self.about, "$muted")
        return safe.fit(words, _TITLE + _ABOUT) + safe.fit(safe.line(self.key, "$primary"), _KEY, right=True)


def commands(screen: Screen[Any]) -> Iterator[Command]:
    """Yields the palette's commands for a screen.

    A screen can add commands with a method `commands`, which yields a title, a description and a callable for
    each.
    """
    app = screen.app
    for (node, binding, enabled, _), *_ in active_keys(screen):
        if enabled and not str(binding.id).startswith(_UNLISTED):
            run = partial(app.run_action, binding.action, node)
            yield Command(binding.description, binding.tooltip, run, app.get_key_display(binding))
    for title, about, action in getattr(screen, "commands", tuple)():
        yield Command(title, about, action)
    for name in sorted(app.available_themes):
        yield Command(f"Theme: {name}", "", partial(shell_of(screen).use_theme, name))


class Palette(Search[Command]):
    """The command palette.

    Textual's own palette fills its list after a delay, so that a quick Enter runs the wrong command.
    """

    def __init__(self, screen: Screen[Any]) -> None:
        super().__init__("Commands")
        self._commands = list(commands(screen))

    def matches(self, typed: str) -> Sequence[tuple[Content, Command]]:
        """Returns the commands whose title fuzzily matches, or whose description has every typed word."""
        matcher, words = Matcher(typed), typed.casefold().split()

        def score(command: Command) -> float:
            text = f"{command.title} {command.about}".casefold()
            return matcher.match(command.title) + (0.5 if all(word in text for word in words) else 0)

        found = sorted(filter(score, self._commands), key=score, reverse=True) if typed else self._commands
        return [(" " + command.line(), command) for command in found]


class ThemePicker(Choose[str]):
    """A list of themes that previews each theme as the cursor passes over it."""

    def __init__(self, names: list[str], current: str) -> None:
        text = f"Add your own as NAME.toml in {user_themes_dir()}"
        super().__init__("Theme", [(name, name) for name in names], text, at=names.index(current))
        self._names = names

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.app.theme = self._names[event.option_index]
