"""The start screen: the rules in three lines, and a menu of what can be run."""

import asyncio
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.presets import default_arena, default_probe, keyless_arena, paper_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions.library import saved_paths
from livingarena.engine.text import counted
from livingarena.tui.roster import starting
from livingarena.tui.roster.api_keys import choose_key, key_line
from livingarena.tui.roster.draft import Roster, last_roster
from livingarena.tui.roster.models import download_size
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.menu import Menu
from livingarena.tui.widgets.page import Page, flow

_NAME = (
    ("█   █ █ █ █ █▄ █ █▀▀▀", "▄▀▀▄ █▀▀▄ █▀▀ █▄ █ ▄▀▀▄"),
    ("█   █ █ █ █ █ ▀█ █ ▀█", "█▀▀█ █▀▀▄ █▀▀ █ ▀█ █▀▀█"),
    ("▀▀▀ ▀  ▀  ▀ ▀  ▀ ▀▀▀▀", "▀  ▀ ▀  ▀ ▀▀▀ ▀  ▀ ▀  ▀"),
)
_RULES = Content.from_markup(
    "Models take turns to stump each other with questions that can be checked.\n"
    "Judges vote. A wrong answer is a [b $hit]hit[/]; a flawed question is [b $self-harm]vetoed[/].\n"
    "The ratings show who is stronger, and the insights where each is weak."
)


class MenuEntry(NamedTuple):
    title: str
    about: str
    note: str
    action: Callable[[], object]


class HomeScreen(Page):
    BINDING_GROUP_TITLE = "Start"
    BINDINGS = [
        bind("home.match", "m", "One match", "Choose two models, and watch them play.", show=True),
        bind("home.play-yourself", "p", "Play", "Play a game against a model yourself.", show=True),
        bind("home.demo", "d", "Demo", "Watch simulated models, with no key or download.", show=True),
        bind("home.roster", "r", "Roster", "Choose players, judges and settings.", show=True),
        bind("home.documents", "t", "My documents", "Test models on a folder of documents."),
        bind("home.stump", "b", "Stump my bot", "Ask your systems a question, and keep it as a test."),
        bind("home.sessions", "s", "Sessions", "Replay, resume or export a session.", show=True),
        bind("home.key", "K", "Give a key", "Paste a vendor's key, to use until you quit.", show=True),
    ]
    HELP = (
        "One model asks a question and says what the answer is. A panel of judges checks it: if they veto "
        "it, the asker loses a point. Otherwise the other model answers. If it is right it "
        "scores; if it is wrong the asker scores (a hit). After a match the two swap sides, and the totals "
        "decide the game."
    )

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[MenuEntry] = []

    def compose(self) -> ComposeResult:
        name = (Content.assemble((one, "$primary"), "  ", (two, "$hit")) for one, two in _NAME)
        with Vertical(id="home"):
            yield Static(Content("\n").join(name), id="name")
            yield Static(_RULES, id="rules")
            yield Menu(classes="pane")
            yield Static(id="keys")
        yield KeyBar()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "back"

    def on_screen_resume(self) -> None:
        self._show()

    def _show(self) -> None:
        menu = self.query_one(Menu)
        was = self._entries[menu.highlighted].title if menu.highlighted is not None else None
        self._entries = list(self._menu_entries())
        menu.set_options(
            Content.assemble(
                (f" {entry.title:21}", "bold"),
                safe.fit(safe.line(entry.about), 34),
                safe.fit(safe.line(entry.note, "$muted"), 16, right=True),
            )
            for entry in self._entries
        )
        menu.highlighted = next((at for at, entry in enumerate(self._entries) if entry.title == was), 0)
        self.query_one("#keys", Static).update(Content.assemble(("API keys  ", "$muted"), key_line()))

    def _menu_entries(self) -> Iterator[MenuEntry]:
        if last := last_roster():
            about = f"{counted(len(getattr(last, last.seats[0])), last.seats[0][:-1])}, from “{last.title}”"
            yield MenuEntry("Your last roster", about, "", self.action_roster)
        yield MenuEntry("Play a model", "You ask, and you answer", "no key needed", self.action_play_yourself)
        yield MenuEntry("One match", "Any two models, face to face", "", self.action_match)
        if current := default_arena():
            about = " v ".join(map(current.label, current.players))
            yield MenuEntry("Current models", about, "with your keys", lambda: self._open(current, "current"))
        yield MenuEntry("The demo", "Simulated models; starts at once", "free", self.action_demo)
        # Local models are deterministic, so a fixed seed would play the same game every time.
        local = keyless_arena().changed(seed=len(saved_paths()))
        size = download_size(map(local.spec, local.names))
        note = f"↓ {size}" if size else "downloaded"
        yield MenuEntry(
            "A local game", "Two small real models, with no key", note, lambda: self.play(local, "local")
        )
        yield MenuEntry(
            "Test on my documents",
            "Rank systems on your own files",
            "with your keys" if current else "no key needed",
            self.action_documents,
        )
        yield MenuEntry("Stump my bot", "Turn what you know into tests", "no key needed", self.action_stump)
        paper = paper_arena()
        lacking = {spec.provider for spec in map(paper.spec, paper.names) if spec.lacks_key}
        note = f"lacks {counted(len(lacking), 'key')}" if lacking else "with your keys"
        yield MenuEntry(
            "The paper's roster", "Ten models, 180 games", note, lambda: self._open(paper, "paper")
        )
        yield MenuEntry("A new roster", "Your players, judges and budget", "", lambda: self.edit(Roster()))
        saved = f"{len(saved_paths()) or 'none'} saved"
        yield MenuEntry("Saved sessions", "Replay, resume, compare, export", saved, self.action_sessions)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._entries[event.option_index].action()

    def _open(self, arena: Arena, title: str) -> None:
        self.edit(Roster.of(arena, title))

    def edit(self, roster: Roster) -> None:
        from livingarena.tui.roster.screen import RosterScreen

        self.app.push_screen(RosterScreen(roster.with_spares_of(last_roster())))

    def action_roster(self) -> None:
        current = default_arena()
        self.edit(last_roster() or (Roster.of(current, "current") if current else Roster()))

    @flow
    async def action_documents(self) -> None:
        from livingarena.tui.roster.documents import ask_for_documents

        path = await ask_for_documents(self)
        self._open(default_probe(path), Path(path).stem)

    @flow
    async def action_match(self) -> None:
        from livingarena.tui.roster.one_match import choose_match, title_of

        arena = await choose_match(self, seed=len(saved_paths()))
        await starting.start(self, arena, title_of(arena))

    @flow
    async def action_play_yourself(self) -> None:
        from livingarena.tui.person.starting import chosen_run

        self.shell.play(await chosen_run(self))

    @flow
    async def action_stump(self) -> None:
        from livingarena.tui.sessions.stumping import choose_session, open_stumping

        await open_stumping(self, await choose_session(self))

    @flow
    async def stump_session(self, path: Path, config: list[Path]) -> None:
        """Opens "Stump my bot" on a session, for `livingarena-tui stump`. Bad input exits the app."""
        from livingarena.tui.sessions.stumping import open_stumping

        try:
            await open_stumping(self, path, config)
        except ArenaError as error:
            self.shell.refuse(error)

    def action_sessions(self) -> None:
        from livingarena.tui.sessions.screen import SessionsScreen

        self.app.push_screen(SessionsScreen())

    @flow
    async def action_demo(self, from_command: bool = False) -> None:
        await starting.start(self, await asyncio.to_thread(starting.demo), "demo", from_command)

    @flow
    async def play(self, arena: Arena, title: str, from_command: bool = False) -> None:
        await starting.start(self, arena, title, from_command)

    @flow
    async def run_arena_file(self, arena: Arena, arena_file: Path, session: Path | None) -> None:
        """Starts an arena file's run and shows it, for `livingarena-tui run`. Bad input exits the app."""
        from livingarena.tui.sessions.updating import commanded_run

        try:
            self.shell.play(await commanded_run(self, arena, arena_file, session))
        except ArenaError as error:
            self.shell.refuse(error)

    @flow
    async def action_key(self) -> None:
        await choose_key(self)
        self._show()
