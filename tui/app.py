"""The app: its themes and keys, how each screen is opened, and quitting without losing a paid call."""

import asyncio
import os
import traceback
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyperclip
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.text import Text
from textual import events, work
from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.theme import BUILTIN_THEMES

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.text import one_line, printable, storable
from livingarena.tui.shell.inputs import InputQueue, is_new_input
from livingarena.tui.shell.interface import Shell
from livingarena.tui.shell.keymap import load_keymap
from livingarena.tui.shell.keys import bind, declared_keys
from livingarena.tui.shell.settings import LAST_THEME, last_theme, remember
from livingarena.tui.shell.theming import load_themes
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Confirm, ErrorDialog
from livingarena.tui.widgets.help import HelpScreen
from livingarena.tui.widgets.leaving import StoppingDialog
from livingarena.tui.widgets.palette import Palette, ThemePicker

if TYPE_CHECKING:
    from livingarena.engine.operations.passages import WhatWasRead
    from livingarena.engine.operations.stumping import Stumping
    from livingarena.engine.play.run import Run
    from livingarena.engine.rules.ledger import Ledger
    from livingarena.engine.rules.types import RoundKey

_T = TypeVar("_T")
Opening = Callable[["ArenaApp"], Awaitable[object]]
"""A coroutine function that opens the app's first screens."""
_STOPPING = "The calls in flight finish first, and everything is saved. You can resume the run later."


class ArenaApp(App[None]):
    """The Textual app. Screens reach it as `shell`, to open other screens and to show errors."""

    TITLE = "LivingArena"
    CSS_PATH = ["app.tcss", "screens.tcss"]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]
    ENABLE_COMMAND_PALETTE = False
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS = [
        bind("app.help", "question_mark", "Help", "Show the keys that work here.", show=True),
        bind(
            "app.help-anywhere",
            "f1",
            "Help",
            "Show help, even from a text field.",
            "help",
            show=True,
            priority=True,
        ),
        bind("app.palette", "ctrl+p", "Commands", "Search every action.", show=True, priority=True),
        bind("app.theme", "ctrl+t", "Theme", "Choose the colours."),
        bind("app.quit", "q", "Quit", "Leave the app. It asks first if a run is going.", show=True),
        bind("app.quit-anywhere", "ctrl+q", "Quit", "Leave, even from a text field.", "quit", priority=True),
        bind("app.interrupt", "ctrl+c", "Quit", "Copy the selected text, or leave if there is none.", "quit"),
    ]

    def __init__(self, opening: Opening | None = None) -> None:
        super().__init__()
        _hide_locals(self.console)
        self.runs: list[Run[Any]] = []
        """Every run that the app has made. The app waits for their calls in flight before it exits."""
        self.refusal: ArenaError | None = None
        """The error that kept the command's request from starting. It is printed after the app exits."""
        self.faults: list[str] = []
        """The traceback of each bug that was shown in a dialog, to print on exit."""
        self.inputs = InputQueue(self, super().on_event)
        self._opening = opening
        self._leaving = False
        self._remapped: dict[str, str] = {}
        themes, self._problems = load_themes()
        for theme in themes.values():
            self.register_theme(theme)
        self.theme = name if (name := last_theme()) in themes else "dark"
        for name in BUILTIN_THEMES.keys() - themes.keys():
            self.unregister_theme(name)

    async def on_mount(self) -> None:
        self._remapped, problems = load_keymap()
        self.set_keymap(self._remapped)
        for problem in (*self._problems, *problems):
            self.notify(str(problem), title="A setting was skipped", severity="warning", timeout=20)
        if self._opening:
            await self._opening(self)

    async def on_event(self, event: events.Event) -> None:
        if is_new_input(event):
            self.inputs.put(event)
        else:
            await super().on_event(event)

    async def ask(self, dialog: Screen[_T]) -> _T | None:
        """Shows a dialog and returns its result, or None if it is cancelled. Call this from a worker.

        Unlike `push_screen_wait`, it opens the dialog at once, so that the next key goes to the dialog.
        """
        return await asyncio.shield(self.push_screen(dialog, wait_for_dismiss=True))

    def key_for(self, node: DOMNode, id: str) -> str:
        """Returns the text that names a binding's first key in a sentence, after any remapping."""
        keys = self._remapped[id].split(",") if id in self._remapped else declared_keys(type(node))[id]
        return self.get_key_display(Binding(keys[0], ""))

    def play(self, run: "Run[Any]") -> None:
        """Starts a run and opens its screen: the game screen if a person plays, or else the watch screen."""
        from livingarena.engine.config.person import person_in
        from livingarena.tui.person.screen import PlayScreen
        from livingarena.tui.watch.screen import WatchScreen

        self.runs.append(run)
        self.push_screen(PlayScreen(run) if person_in(run.arena) else WatchScreen(run.path, run))

    def stump(self, run: "Run[None]", sitting: "Stumping") -> None:
        """Starts a run and opens "Stump my bot" on it."""
        from livingarena.tui.stump.screen import StumpScreen

        self.runs.append(run)
        self.push_screen(StumpScreen(run, sitting))

    def replay(self, path: Path) -> None:
        """Opens a saved session on the watch screen, or shows why it cannot be opened."""
        from livingarena.tui.watch.screen import WatchScreen

        try:
            self.push_screen(WatchScreen(path))
        except ArenaError as error:
            self.show_error(error)

    def open_rounds(self, path: Path, keys: "Sequence[RoundKey]", title: str) -> None:
        """Opens a list of some of a session's rounds."""
        from livingarena.tui.watch.rounds import RoundsScreen

        self.push_screen(RoundsScreen(path, list(keys), title))

    def open_insights(
        self, path: Path, moment: "Callable[[], Ledger] | None" = None, page: str = "findings"
    ) -> None:
        """Opens the screen of a session's analyses, at `page`.

        If `moment` is given, the screen shows the ledger that it returns, such as a replay's, and not the
        file's.
        """
        from livingarena.tui.insights.screen import InsightsScreen

        self.push_screen(InsightsScreen(path, moment, page))

    def open_comparison(self, path: Path) -> None:
        """Opens the screen that compares two of a session's models."""
        from livingarena.tui.compare.screen import CompareScreen

        self.push_screen(CompareScreen(path))

    def open_hunt(self, path: Path) -> None:
        """Opens the screen that hunts for a model's weaknesses in a session."""
        from livingarena.tui.hunt.screen import HuntScreen

        self.push_screen(HuntScreen(path))

    def open_passages(self, title: str, read: "Callable[[], WhatWasRead]") -> None:
        """Opens the list of the passages that `read` returns. It is called on another thread."""
        from livingarena.tui.sessions.passages import PassagesScreen

        self.push_screen(PassagesScreen(title, read))

    def copy(self, text: str, what: str) -> None:
        """Copies text to the clipboard, and tells the user that `what` was copied.

        Control codes are replaced, since a terminal would obey them when the text is pasted.
        """
        text = printable(storable(text), len(text) + 1)
        self.copy_to_clipboard(text)
        # For terminals that ignore OSC 52. Over SSH, this machine's clipboard is not the user's.
        if not (self.is_headless or "SSH_CONNECTION" in os.environ):
            self.run_worker(partial(pyperclip.copy, text), "copy", thread=True, exit_on_error=False)
        self.notify(f"Copied {what}.", timeout=2)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Shows a notification as plain text.

        `markup` is ignored, because widgets pass True by default and a message may hold a model's text.
        """
        super().notify(
            printable(message, 1000), title=one_line(title), severity=severity, timeout=timeout, markup=False
        )

    def refuse(self, error: ArenaError) -> None:
        """Exits the app, and has the command print this error."""
        self.refusal = error
        self.exit()

    def show_error(self, error: ArenaError, title: str = "That did not work") -> None:
        self.push_screen(ErrorDialog(error, title))

    def report(self, error: BaseException) -> None:
        """Shows the error that ended a worker. It may be bad input, an unusable file or a bug."""
        if isinstance(error, ArenaError):
            self.show_error(error)
        elif isinstance(error, OSError):
            self.show_error(file_error("use", error.filename or "a file", error))
        else:
            self.faults.append("".join(traceback.format_exception(error)))
            cause = one_line(f"{type(error).__name__}: {error}", 300)
            remedy = (
                "Any run in progress continues. The details are printed when you quit; please report them."
            )
            self.show_error(ArenaError(cause, remedy), "A bug in LivingArena")

    @property
    def going(self) -> list["Run[Any]"]:
        """The runs that have started and not yet ended."""
        return [run for run in self.runs if run.started and not run.done]

    async def end_run(self, run: "Run[Any]", question: Screen[Any] | None = None) -> bool:
        """Asks the user whether to stop a run, then stops it and waits for its calls in flight.

        Returns False if the user decides to stay. Call this from a worker.
        """
        return await self._end([run], question or Confirm("Stop this run?", _STOPPING, "Stop"))

    async def _end(self, runs: Sequence["Run[Any]"], question: Screen[Any]) -> bool:
        runs = [run for run in runs if run.started and not run.done]
        if not all(run.stopping for run in runs) and not await self.ask(question):
            return False
        for run in runs:
            run.stop()
        return all(run.done for run in runs) or bool(await self.ask(StoppingDialog(runs)))

    async def action_quit(self) -> None:
        if not self.going:
            self.exit()
        elif not self._leaving:
            self._leaving = True
            self._leave()

    @work
    async def _leave(self) -> None:
        if await self._end(self.going, Confirm("Stop the run and quit?", _STOPPING, "Stop and quit")):
            self.exit()
        self._leaving = False

    def action_help(self) -> None:
        if self._make_way_for(HelpScreen):
            self.push_screen(HelpScreen(self.screen))

    @work
    async def action_palette(self) -> None:
        if self._make_way_for(Palette):
            screen = self.screen
            command = await self.ask(Palette(screen))
            # The screen may have closed meanwhile, or been covered.
            if command and screen.is_active:
                self.call_later(command.run)

    def _make_way_for(self, kind: type[HelpScreen | Palette]) -> bool:
        """Closes help or the palette if one is open, so that the two never pile up.

        Returns whether `kind` should now be opened, which is False if it was the one that was closed.
        """
        top = self.screen
        if isinstance(top, HelpScreen | Palette):
            top.dismiss()
        return not isinstance(top, kind)

    @work
    async def action_theme(self) -> None:
        before = self.theme
        chosen = await self.ask(ThemePicker(sorted(self.available_themes), before))
        self.use_theme(chosen or before)

    def use_theme(self, name: str) -> None:
        self.theme = name
        remember(LAST_THEME, name)


if TYPE_CHECKING:
    # This line makes the type checker compare the app with what its screens expect of it.
    _: type[Shell] = ArenaApp


def _hide_locals(console: Console) -> None:
    """Makes Textual's crash report a plain traceback, with no local variables.

    By default the report lists every local variable, which could show an API key, and Textual has no setting
    to turn that off.
    """
    render = console.render

    def render_safely(renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        # The class is recognised by name, since importing it would delay the first frame.
        if type(renderable).__module__ == "rich.traceback":
            renderable = Text(safe.plain(traceback.format_exc()))
        return render(renderable, options)

    console.render = render_safely  # type: ignore[method-assign]
