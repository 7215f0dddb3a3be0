"""The roster screen, on which the user chooses the players, judges and settings, and sees the cost."""

import asyncio
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from livingarena.engine.config.files import arena_toml, has_comments, save_arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.presets import NOTES
from livingarena.engine.errors import ArenaError
from livingarena.engine.text import counted
from livingarena.tui.roster import models, starting
from livingarena.tui.roster.api_keys import ask_for_keys, choose_key
from livingarena.tui.roster.documents import ask_for_documents, show_passages
from livingarena.tui.roster.draft import Roster, remember_roster
from livingarena.tui.roster.model_form import ModelForm, new_model
from livingarena.tui.roster.terms import CHOICES, TEXTS, described, stepped, term_fields
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Confirm, remedy
from livingarena.tui.widgets.fields import FieldList
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import Page, flow
from livingarena.tui.widgets.table import Column, Table
from livingarena.tui.widgets.user_input import PathSuggester, file_path, short_path, typed_budget

if TYPE_CHECKING:
    from livingarena.engine.calls.doctor import Diagnosis
    from livingarena.engine.costs.estimate import Experience

_SEATS = {"Plays": "players", "Answers": "answerers", "Asks": "askers", "Judges": "judges"}


class ModelRows(Table[str]):
    """The roster's table of models. Each row is identified by the model's name."""

    BINDING_GROUP_TITLE = "Models"
    BINDINGS = [
        bind("roster.plays", "space", "Plays", "Let it play, or not.", "screen.seat('players')", show=True),
        bind("roster.answers", "space", "Answers", "Have it answer.", "screen.seat('answerers')", show=True),
        bind("roster.asks", "n", "Asks", "Have it write questions.", "screen.seat('askers')", show=True),
        bind("roster.judges", "x", "Judges", "Let it judge, or not.", "screen.seat('judges')", show=True),
        bind("roster.edit", "enter,e", "Edit model", "Change this model's settings.", "screen.edit"),
        bind("roster.test", "t", "Test model", "Make one tiny call to this model.", "screen.test"),
        bind("roster.remove", "d,delete", "Remove model", "Take it off the roster.", "screen.remove"),
    ]

    def row_clicked(self, x: int, twice: bool) -> None:
        if (column := self.column_at(x)) and column.title in _SEATS:
            self.call_next(self.run_action, f"screen.seat('{_SEATS[column.title]}')")
        elif twice:
            self.call_next(self.run_action, "screen.edit")


class RosterScreen(Page):
    BINDING_GROUP_TITLE = "Roster"
    BINDINGS = [
        bind("roster.start", "s", "Start", "Play this roster. It asks before paying.", show=True),
        bind("roster.add", "a", "Add", "Add a model, from any provider.", show=True),
        bind("roster.pane", "tab", "Pane", "Go between models and settings.", "app.focus_next", show=True),
        bind("roster.passages", "p", "Passages", "See what is read from the documents.", show=True),
        bind("roster.test-all", "T", "Test all", "Make one tiny call to each model that takes part."),
        bind("roster.save", "w,ctrl+s", "Save", "Save the roster as an arena file.", show=True),
        bind("roster.open", "o", "Open", "Load a roster from an arena file.", show=True),
        bind("roster.key", "K", "Give a key", "Paste a key, to use until you quit."),
        bind("roster.copy", "y", "Copy as TOML", "Copy the roster as an arena file."),
    ]
    HELP = (
        "Tick two or more players, or in a probe its answerers and askers, and an odd number of judges. With "
        "no judge ticked, a panel is drawn from the models that your keys reach. Your own function or "
        "service is added like any model. Prices are US dollars per million tokens."
    )

    def __init__(self, roster: Roster) -> None:
        super().__init__()
        self.roster = roster
        self._offered = roster.offered()
        self._prices: dict[ModelSpec, str] = {}
        self._tests: dict[ModelSpec, Diagnosis | None] = {}
        """The result of each model's trial call, which is None while the call is in flight."""
        self._past: Experience | None = None
        self._table = ModelRows("roster-models", self._columns(), identity=str)
        self._table.border_title = "Models"
        self._table.always_marked = True
        self._terms = FieldList("Settings")

    def _columns(self) -> list[Column[str]]:
        def ticks(title: str, seat: str) -> Column[str]:
            colour = "$accent" if seat == "judges" else "$primary"
            return Column(
                title,
                lambda name: _tick(name in getattr(self.roster, seat), colour),
                left=True,
                width=len(title),
            )

        return [
            *(ticks(title, seat) for title, seat in _SEATS.items() if seat in self.roster.seats),
            Column("Model", self._name_cell, left=True, width=12, grow=1),
            Column("$/M in / out", lambda name: self._prices.get(self._offered[name], "…"), width=13),
            Column("Status", self._status_cell, left=True, width=13),
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "passages":
            return bool(self.roster.term("documents"))
        return parameters[0] in self.roster.seats if action == "seat" else True

    def action_passages(self) -> None:
        show_passages(self.shell, self.roster.term("documents"))

    def compose(self) -> ComposeResult:
        yield TitleBar("Roster")
        with Container(id="roster"):
            yield self._table
            yield self._terms
            with VerticalScroll(id="estimate", classes="pane", can_focus=False) as pane:
                pane.border_title = "Estimate"
                yield Static()
        yield Static(id="about")
        yield KeyBar()

    def on_screen_resume(self) -> None:
        # A key may have been given meanwhile, or a run may have measured these models.
        self._past = self._past if self.busy else None
        self._show()

    def _change(self, roster: Roster, at: str | None = None) -> None:
        before, self.roster = self.roster, roster
        if before.seats != roster.seats:
            self._table.set_columns(self._columns())
        self.refresh_bindings()
        remember_roster(roster)
        self._show(at)

    def _show(self, at: str | None = None) -> None:
        roster, offered = self.roster, self.roster.offered()
        # Rows keep their places, so that none jumps from under the cursor when it is ticked.
        self._offered = {name: offered[name] for name in (*self._offered, *offered) if name in offered}
        seats = ", ".join(counted(len(getattr(roster, seat)), seat[:-1]) for seat in roster.seats)
        self.query_one(TitleBar).show(short_path(roster.path) if roster.path else roster.title, seats)
        self._terms.show(term_fields(roster))
        self._show_models(at)
        self._estimate()

    def _show_models(self, at: str | None = None) -> None:
        self._table.fill(list(self._offered), select=at)
        self._show_about()

    def _name_cell(self, name: str) -> Content:
        shown = models.shown_name(name, self._offered[name])
        return shown + Content.styled(" *", "$warning") if name in NOTES else shown

    def _status_cell(self, name: str) -> Content:
        if (spec := self._offered[name]) in self._tests:
            if (found := self._tests[spec]) is None:
                return Content.styled("testing…", "$warning")
            if found.problem:
                return Content.styled("✗ failed", "$error")
            if found.seconds is not None:
                return Content.styled(f"✓ {found.seconds:.1f} s", "$success")
        return models.readiness(spec)

    @on(Table.Moved)
    @on(FieldList.OptionHighlighted)
    def _show_about(self) -> None:
        about = safe.line(described(self.roster, self._terms.key)[1], "$muted")
        if not self._terms.has_focus and (name := self._table.selected):
            spec = self._offered[name]
            facts = (name, spec.address if spec.networked else "", spec.effort and f"{spec.effort} effort")
            about = safe.line(" · ".join(filter(None, facts)), "$muted", 400)
            if found := self._tests.get(spec):
                about = models.findings(found)
            elif spec.lacks_key:
                about = safe.line(f"{spec.unset[0]} is not set. Starting will ask for the key.", "$muted")
            if name in NOTES:
                about = safe.line(f"* {NOTES[name]}", "$warning") + "\n" + about
        self.query_one("#about", Static).update(about)

    def on_descendant_focus(self) -> None:
        self._show_about()

    @work(exclusive=True, group="estimate")
    async def _estimate(self) -> None:
        specs, roster = list(self._offered.values()), self.roster
        self._prices = await asyncio.to_thread(lambda: {spec: models.price(spec) for spec in specs})
        self._show_models()
        self.query_one("#estimate Static", Static).update(await asyncio.to_thread(self._quote, roster))

    def _quote(self, roster: Roster) -> Content:
        from livingarena.engine.costs.estimate import experience
        from livingarena.tui.roster.quote import quote_for_new

        if self._past is None:
            self._past = experience()
        try:
            return quote_for_new(roster.arena(), self._past).in_full(budget=False, between="\n\n")
        except ArenaError as error:
            return safe.content(error.cause, "$warning") + "\n" + safe.content(remedy(error), "$muted")

    def action_seat(self, seat: str) -> None:
        if name := self._table.selected:
            self._change(self.roster.toggled(seat, name))

    def on_field_list_changing(self, event: FieldList.Changing) -> None:
        if event.key in TEXTS:
            return None if event.step else self._type_text(event.key)
        if not event.step and event.key not in CHOICES:
            return self._type_term(event.key)
        try:
            value = stepped(event.key, self.roster.term(event.key), event.step or 1)
            return self._change(self.roster.with_term(event.key, value))
        except ArenaError as error:
            return self.notify(error.cause, severity="warning")

    @flow
    async def _type_text(self, key: str) -> None:
        if key == "documents":
            now = [short_path(Path(path)) for path in self.roster.term(key) or ()]
            text = await ask_for_documents(self, now[0] if now else "", optional=True)
        elif key == "questions":
            files, (title, about) = (
                PathSuggester(".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".db"),
                described(self.roster, key),
            )
            typed = await self.ask(Ask(title, f"{about} Leave it empty for none.", suggester=files))
            self._change(self.roster.with_term(key, typed and [str(file_path(typed))]))
            return
        else:
            check = partial(self.roster.with_term, key)
            text = await self.ask(Ask(*described(self.roster, key), self.roster.term(key) or "", check=check))
        self._change(self.roster.with_term(key, text))

    @flow
    async def _type_term(self, key: str) -> None:
        optional = key in ("budget", "max_games")

        def with_typed(text: str) -> Roster:
            if optional and text.lower() in ("", "none"):
                return self.roster.with_term(key, None)
            return self.roster.with_term(key, typed_budget(text) if key == "budget" else text)

        (title, about), now = described(self.roster, key), self.roster.term(key)
        if optional:
            about += " Leave it empty for none."
        typed = await self.ask(Ask(title, about, f"{now:.10g}" if now else "", check=with_typed))
        self._change(with_typed(typed))

    @flow
    async def action_add(self) -> None:
        name, spec = await new_model(self, self.roster.models | self.roster.spare)
        roster = self.roster.with_term("format", "probe") if spec.kind.custom else self.roster
        self._change(roster.with_model(name, spec).toggled(roster.seats[0], name), name)
        self._table.focus()

    @flow
    async def action_edit(self) -> None:
        if was := self._table.selected:
            table = self._offered[was].model_dump(exclude_none=True)
            name, spec = await self.ask(ModelForm(table, was, self.roster.models | self.roster.spare))
            self._offered = {name if other == was else other: kept for other, kept in self._offered.items()}
            self._change(self.roster.with_model(name, spec, was), name)

    @flow
    async def action_remove(self) -> None:
        name = self._table.selected or ""
        if name in self.roster.tables() | self.roster.spare:
            text = f"{name} and its settings will be removed from the roster."
            await self.ask(Confirm("Remove this model?", text, "Remove", danger=True))
        self._change(self.roster.without(name))

    def action_test(self) -> None:
        if name := self._table.selected:
            self._test(name, self._offered[name])

    def action_test_all(self) -> None:
        for name in self.roster.seated:
            self._test(name, self._offered[name])

    @work
    async def _test(self, name: str, spec: ModelSpec) -> None:
        if spec in self._tests and self._tests[spec] is None:
            return
        self._tests[spec] = None
        self._show_models()
        self._tests[spec] = await models.examine(name, spec)
        self._show_models()

    @flow
    async def action_key(self) -> None:
        spec = self._offered.get(self._table.selected or "")
        await (ask_for_keys(self, [spec]) if spec and spec.lacks_key else choose_key(self))
        self._tests = {spec: found for spec, found in self._tests.items() if found is None}
        self._show()

    @flow
    async def action_start(self) -> None:
        arena = self.roster.arena()
        remember_roster(self.roster)
        await starting.start(self, arena, self.roster.title)

    @flow
    async def action_copy(self) -> None:
        self.shell.copy(arena_toml(self.roster.arena()), "the roster as TOML")

    @flow
    async def action_save(self) -> None:
        arena = self.roster.arena()
        name = short_path(self.roster.path or Path(f"{self.roster.title}.toml").absolute())
        text = f"`livingarena run` and `livingarena-tui --config` read this file. The folder is {Path.cwd()}."
        path = file_path(await self.ask(Ask("Save the roster", text, name, "Save", check=_arena_file)))
        if has_comments(path):
            text = f"{path.name} has comments, which cannot be carried over. A copy will keep them."
            await self.ask(Confirm("Replace the file?", text, "Replace, and keep a copy"))
        elif path.exists():
            await self.ask(Confirm("Replace the file?", f"{path} exists.", "Replace", danger=True))
        kept = save_arena(arena, path)
        self._change(self.roster.changed(path=path, title=path.stem))
        self.notify(f"Saved {path}." + (f" The old file is now {kept.name}." if kept else ""))

    @flow
    async def action_open(self) -> None:
        def load(text: str) -> Roster:
            return Roster.load(file_path(text))

        text = f"The path of an arena file. The right arrow completes it. The folder is {Path.cwd()}."
        typed = await self.ask(
            Ask("Open a roster", text, ok="Open", check=load, suggester=PathSuggester(".toml"))
        )
        roster, self._offered = load(typed).with_spares_of(self.roster), {}
        self._change(roster, next(iter(roster.models), None))


def _tick(ticked: bool, colour: str) -> Content:
    return Content.styled("  ■", colour) if ticked else Content.styled("  □", "$muted")


def _arena_file(text: str) -> None:
    if file_path(text).suffix.lower() != ".toml":
        raise ArenaError("An arena file's name ends in .toml.", "Add that ending.")
