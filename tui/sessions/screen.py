"""The browser of saved sessions."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, Static

from livingarena.engine.operations.status import Summary, summarise
from livingarena.engine.sessions.file import is_live
from livingarena.engine.sessions.library import delete_session, rename_session, saved_paths
from livingarena.engine.text import counted, dollars
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Confirm
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import Page, flow
from livingarena.tui.widgets.table import Column, Table

REFRESH = 2.0
_BATCH = 20
_STATES = {
    "running": ("● running", "$primary"),
    "finished": ("✓ finished", "$success"),
    "unfinished": ("◐ unfinished", "$warning"),
    "unreadable": ("✗ unreadable", "$error"),
}
_APPLIES_IN = {
    "open": ("running", "finished", "unfinished"),
    "insights": ("running", "finished", "unfinished"),
    "export": ("running", "finished", "unfinished"),
    "resume": ("unfinished",),
    "update": ("finished", "unfinished"),
    "add": ("finished", "unfinished"),
    "stump": ("finished", "unfinished"),
    "retire": ("finished", "unfinished"),
    "trend": ("running", "finished", "unfinished"),
    "passages": ("running", "finished", "unfinished"),
    "blind_review": ("finished", "unfinished"),
    "compare": ("finished", "unfinished"),
    "hunt": ("finished", "unfinished"),
    "rename": ("finished", "unfinished", "unreadable"),
    "delete": ("finished", "unfinished", "unreadable"),
    "copy": tuple(_STATES),
}
"""For each action on a saved session, the session states in which it is offered, such as "finished"."""


class SessionsScreen(Page):
    AUTO_FOCUS = "Table"
    BINDING_GROUP_TITLE = "Sessions"
    BINDINGS = [
        bind("sessions.open", "enter", "Open", "Replay it, or follow it if it is running.", show=True),
        bind("sessions.resume", "r", "Resume", "Play the games that are left.", show=True),
        bind("sessions.update", "U", "Update", "Bring it up to date with its arena file.", show=True),
        bind("sessions.insights", "i", "Insights", "See its findings and figures.", show=True),
        bind("sessions.export", "e", "Export", "Write its report, or its data.", show=True),
        bind("sessions.compare", "c", "Compare", "Test a candidate against a baseline.", show=True),
        bind("sessions.add", "a", "Add model", "Add a model, and play only its games.", show=True),
        bind("sessions.hunt", "w", "Hunt", "Name a model's weaknesses, and confirm them.", show=True),
        bind("sessions.stump", "b", "Stump my bot", "Ask its systems a question, and keep it as a test."),
        bind("sessions.blind-review", "B", "Blind review", "Check the judges against your own grades."),
        bind("sessions.trend", "t", "Trend", "Plot its comparisons over time."),
        bind("sessions.passages", "p", "Passages", "See what was read from its documents."),
        bind("sessions.retire", "R", "Retire a model", "Take a model out of play, or replace a judge."),
        bind("sessions.rename", "n,f2", "Rename", "Give the session another name.", show=True),
        bind("sessions.delete", "d,delete", "Delete", "Delete the session. It asks first.", show=True),
        # It has priority, so that letters typed right after it go to the field and do not run commands.
        bind("sessions.filter", "slash", "Filter", "Narrow the list.", show=True, priority=True),
        bind("sessions.copy", "y", "Copy path", "Copy the path of its file."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.summaries: dict[str, Summary] = {}
        self._listed_once = self._reading = False
        self._table = Table("sessions", _COLUMNS, attrgetter("path"))
        self._table.border_title = "Saved sessions"
        self._table.always_marked = True
        self._filter = Input(placeholder="Filter by name, player or state", compact=True)
        self._filter.display = False

    def compose(self) -> ComposeResult:
        yield TitleBar("Sessions")
        yield self._filter
        yield self._table
        yield Static(id="about", classes="pane")
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_interval(REFRESH, self.on_screen_resume)

    def on_screen_resume(self) -> None:
        if self.is_active and not (self._reading or self.busy):
            self._reload()

    @property
    def chosen(self) -> Summary | None:
        return self._table.selected

    @property
    def _path(self) -> Path:
        assert self.chosen, "check_action allows no action without a session"
        return self.chosen.path

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stump" and not (self.chosen and self.chosen.is_probe):
            return False
        return action not in _APPLIES_IN or bool(self.chosen and self.chosen.state in _APPLIES_IN[action])

    @work(exclusive=True, group="list")
    async def _reload(self, at: Path | None = None) -> None:
        """Reads the sessions again, and selects the one at `at`. A long list is shown as it is read."""
        self._reading, fresh = True, {}
        try:
            for path in await asyncio.to_thread(_paths):
                if summary := await asyncio.to_thread(_summary, path, self.summaries.get(str(path))):
                    fresh[str(path)] = summary
                if not self._listed_once and len(fresh) % _BATCH == 0:
                    self.summaries = fresh
                    self._show()
        finally:
            self._reading = False
        self.summaries, self._listed_once = fresh, True
        self._show(at)

    def _show(self, at: Path | None = None) -> None:
        words = self._filter.value.casefold().split()
        rows = [
            session
            for session in self.summaries.values()
            if all(
                word in " ".join((session.name, session.state, *session.players)).casefold() for word in words
            )
        ]
        empty = "No session matches." if words else "None yet. Every game that you play is saved here."
        self._table.fill(rows, [Content(empty)] if self._listed_once and not rows else (), select=at)
        self.query_one(TitleBar).show("", counted(len(self.summaries), "session"))
        self._show_about()

    @on(Table.Moved)
    def _show_about(self) -> None:
        pane, lines = self.query_one("#about", Static), []
        if session := self.chosen:
            players = ("Simulated: " if session.simulated else "") + ", ".join(session.players)
            spent = session.spent.sentence if session.spent else ""
            lines = [
                safe.line(session.problem, "$warning", 400),
                safe.line(players, limit=150),
                safe.line(spent),
                safe.line(str(session.path), "$muted"),
            ]
        pane.border_title = safe.line(session.name if session else "")
        pane.update(Content("\n").join(filter(None, lines)))
        self.refresh_bindings()

    def action_filter(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter)

    def on_input_changed(self) -> None:
        self._show()

    def on_input_submitted(self) -> None:
        self._filter.display = bool(self._filter.value)
        self._table.focus()

    def _clear_filter(self) -> None:
        self._filter.value = ""
        self.on_input_submitted()

    def action_back(self) -> None:
        if self._filter.display:
            self._clear_filter()
        else:
            super().action_back()

    @on(Table.Opened)
    async def _double_clicked(self) -> None:
        await self.run_action("open")

    def action_open(self) -> None:
        self.shell.replay(self._path)

    def action_copy(self) -> None:
        self.shell.copy(str(self._path), "the path")

    def action_insights(self) -> None:
        self.shell.open_insights(self._path)

    def action_passages(self) -> None:
        from livingarena.engine.operations.passages import read_session

        self.shell.open_passages(self._path.stem, partial(read_session, self._path))

    def action_trend(self) -> None:
        self.shell.open_insights(self._path, page="trend")

    @flow
    async def action_blind_review(self) -> None:
        from livingarena.tui.sessions.blind_review import start_blind_review

        await start_blind_review(self, self._path)

    @flow
    async def action_retire(self) -> None:
        from livingarena.tui.sessions.continuing import retire_model

        await retire_model(self, self._path)
        self._reload()

    def action_compare(self) -> None:
        self.shell.open_comparison(self._path)

    def action_hunt(self) -> None:
        self.shell.open_hunt(self._path)

    @flow
    async def action_resume(self) -> None:
        from livingarena.tui.sessions.continuing import resumed_run

        self.shell.play(await resumed_run(self, self._path))

    @flow
    async def action_update(self) -> None:
        from livingarena.tui.sessions.updating import updating_run

        self.shell.play(await updating_run(self, self._path))

    @flow
    async def action_stump(self) -> None:
        from livingarena.tui.sessions.stumping import open_stumping

        await open_stumping(self, self._path)

    @flow
    async def action_add(self) -> None:
        from livingarena.tui.sessions.continuing import add_model

        await add_model(self, self._path)

    @flow
    async def action_export(self) -> None:
        from livingarena.tui.sessions.exporting import export

        await export(self, self._path)

    @flow
    async def action_rename(self) -> None:
        path = self._path

        def rename(name: str) -> None:
            nonlocal path
            path = rename_session(path, name)

        await self.ask(Ask("Rename the session", value=path.stem, ok="Rename", check=rename))
        # The new name may not match the filter.
        self._clear_filter()
        self._reload(path)

    @flow
    async def action_delete(self) -> None:
        path, spent = self._path, self.chosen and self.chosen.spent
        paid = f" Its {counted(spent.calls, 'call')} cost {spent}." if spent and spent.known_usd != 0 else ""
        text = f"{path.stem} will be deleted permanently.{paid}"
        await self.ask(Confirm("Delete this session?", text, "Delete", danger=True))
        delete_session(path)
        self.notify(f"Deleted {path.stem}.")
        self._reload()


def _paths() -> list[Path]:
    # Another program may delete a file between the listing and the look at its time.
    while True:
        with suppress(FileNotFoundError):
            return saved_paths()


def _summary(path: Path, known: Summary | None) -> Summary | None:
    with suppress(OSError):
        same = known and known.changed == path.stat().st_mtime and known.state != "running"
        return known if same and not is_live(path) else summarise(path)
    return None


def _games(session: Summary) -> str:
    return "" if session.state == "unreadable" else f"{session.finished_games}/{session.games}"


def _spent(session: Summary) -> str:
    if session.state == "unreadable":
        return ""
    usd = session.spent.known_usd if session.spent else None
    if session.simulated and not usd:
        return "simulated"
    return "unknown" if usd is None else dollars(usd)


def _changed(session: Summary) -> Content:
    return Content.styled(time.strftime("%b %d %H:%M", time.localtime(session.changed)), "$muted")


_COLUMNS: list[Column[Summary]] = [
    Column("Session", attrgetter("name"), left=True, width=22, grow=2),
    Column("State", lambda session: Content.styled(*_STATES[session.state]), left=True, width=12),
    Column("Games", _games, width=9),
    Column("Spent", _spent, width=9),
    Column("Changed", _changed, left=True, width=12),
    Column(
        "Players",
        lambda session: safe.line(", ".join(session.players), "$muted"),
        left=True,
        width=16,
        grow=3,
    ),
]
