"""The insights screen: findings, the leaderboard, figures and a page for each model, kept up to date."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from livingarena.engine.analysis.labels import LABELS
from livingarena.engine.analysis.leaderboard import read_leaderboard
from livingarena.engine.calls.control import sleep_unless
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import RoundLabelled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.questions import Excerpt, excerpt
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted
from livingarena.tui.insights.insight_pages import LABELLED, InsightPage, insight_pages, read_insights
from livingarena.tui.insights.model_page import SHOWN
from livingarena.tui.insights.picture_page import PicturePage, refuse_if_live
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.roster.model_form import pick_model
from livingarena.tui.roster.models import download_size
from livingarena.tui.sessions.defining import defined_again
from livingarena.tui.sessions.exporting import Outside, export
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Confirm
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.menu import Menu
from livingarena.tui.widgets.page import flow
from livingarena.tui.widgets.user_input import PathSuggester, file_path

if TYPE_CHECKING:
    from livingarena.engine.report.content import Report

REFRESH = 1.0
_NAME_WIDTH = 29
_REST = 4
"""The pause between refreshes, as a multiple of the time that one took. It leaves the CPU to the run."""


class InsightsScreen(PicturePage):
    AUTO_FOCUS = "Picture"
    BINDING_GROUP_TITLE = "Insights"
    BINDINGS = [
        bind(
            "insights.previous",
            "left_square_bracket",
            "Previous",
            "Show the page before.",
            "turn(-1)",
            show=True,
        ),
        bind("insights.next", "right_square_bracket", "Next", "Show the next page.", "turn(1)", show=True),
        bind("insights.pages", "tab,shift+tab", "Pages", "Go to the list of pages, or back.", show=True),
        bind("insights.export", "e", "Export", "Write the report, or the data.", show=True),
        bind("insights.outside", "o", "Outside ranking", "Compare with a leaderboard's CSV file.", show=True),
        bind(
            "insights.label",
            "m",
            "Label with a model",
            "Have a model read vetoes and bonus plans.",
            show=True,
        ),
    ]
    HELP = "● is a value and ├┤ its 95% interval. ◇ is what chance would give; ◆ marks what is beyond it."

    def __init__(
        self, path: Path, moment: Callable[[], Ledger] | None = None, page: str = "findings"
    ) -> None:
        """Makes the screen of a session's analyses, open at `page`.

        `moment` returns the ledger at the point that a live run or a replay has reached. Without it, the
        screen follows the session's file.
        """
        super().__init__(path)
        self.report: Report | None = None
        self.page = page
        self._moment = moment
        self._outside: Outside | None = None
        self._pages: dict[str, InsightPage] = {}
        self._texts: dict[RoundKey, Excerpt] = {}
        self._seen: object = None
        self._history: list[str] = []
        self._stale = asyncio.Event()
        self._contents = Menu(classes="pane")

    def compose(self) -> ComposeResult:
        self._contents.border_title = "Pages"
        yield TitleBar("Insights", self.path.stem)
        yield Horizontal(self._contents, self.picture)
        yield self.job
        yield self.readout
        yield KeyBar()

    def on_mount(self) -> None:
        self.picture.show(lambda sheet: sheet.add(("  Working it out…", "$muted")))
        self._keep_up()

    @work
    async def _keep_up(self) -> None:
        while True:
            began = time.process_time()
            try:
                if self.is_current or not self.report:
                    await self._catch_up()
            except ArenaError as error:
                self.shell.show_error(error)
                if not self._outside:
                    return
                self._outside = None
            await sleep_unless(self._stale, max(REFRESH, min(_REST * (time.process_time() - began), 15)))
            self._stale.clear()

    async def _catch_up(self) -> None:
        ledger = self._moment() if self._moment else None
        last, labels = await asyncio.to_thread(self._saved)
        now = (ledger.seq, len(ledger.reviews)) if ledger else last, labels, self._outside
        if now != self._seen:
            self._seen = now
            self._show_report(await asyncio.to_thread(read_insights, self.path, ledger, self._outside))

    def _saved(self) -> tuple[int, int]:
        """Returns the sequence number of the session's last fact, and how many labels it has."""
        with Session(self.path) as session:
            return session.last_seq(), session.count(RoundLabelled)

    def _show_report(self, report: "Report") -> None:
        before, self.report = list(self._pages), report
        self._pages = {page.id: page for page in insight_pages(report, self._texts)}
        if before != list(self._pages):
            self._contents.set_options(self._options())
        rounds = counted(len(report.ledger.rounds), "round")
        games = counted(len(report.ledger.rated_games()), "rated game")
        if not report.ledger.games:
            rounds = counted(len(report.ledger.bank.imported()), "question")
        if report.arena.is_probe:
            games = counted(len(report.standings.players), "answerer")
        simulated = "simulated · " if report.arena.simulated else ""
        self.query_one(TitleBar).show(self.path.stem, f"{simulated}{games}, {rounds}")
        self.turn_to(self.page)

    def _options(self) -> Iterator[Option]:
        for section, group in groupby(self._pages.values(), lambda page: page.section):
            yield Option(Content.styled(section, "bold $muted"), disabled=True)
            for page in group:
                title = page.title.removesuffix(" (model-labelled)")
                names_model = page.id.startswith(("model:", "comparison-"))
                yield Option(
                    " " + (safe.name(title, _NAME_WIDTH) if names_model else safe.line(title)), page.id
                )

    def turn_to(self, page: str) -> None:
        if not self._pages:
            return
        shown = self._pages.get(page) or self._pages["findings"]
        turned, self.page = shown.id != self.page, shown.id
        self.picture.border_title = safe.line(shown.title)
        place = list(self._pages).index(shown.id) + 1
        self.picture.border_subtitle = f"{shown.section} · {place} of {len(self._pages)}"
        self.picture.show(shown.draw, afresh=turned)
        with self._contents.prevent(OptionList.OptionHighlighted):
            self._contents.highlighted = self._contents.get_option_index(shown.id)
        if shown.id.startswith("model:"):
            self._read_texts(shown)

    @work(exclusive=True, group="texts")
    async def _read_texts(self, shown: InsightPage) -> None:
        def read(report: "Report") -> dict[RoundKey, Excerpt]:
            with suppress(ArenaError), Session(self.path) as session:
                page = report.insights.pages[shown.id.partition(":")[2]]
                keys = (*page.missed[:SHOWN], *page.vetoed[:SHOWN])
                return {key: excerpt(session, report.ledger, key, page.player) for key in keys}
            return {}

        assert self.report
        self._texts.update(await asyncio.to_thread(read, self.report))
        self.picture.on_resize()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._history.clear()
        self.turn_to(event.option_id or self.page)

    def on_option_list_option_selected(self) -> None:
        self.action_pages()

    def action_pages(self) -> None:
        """Moves the focus to or from the list of pages. A narrow screen shows the list only while focused."""
        listing = not self._contents.has_focus
        self.set_class(listing, "listing")
        (self._contents if listing else self.picture).focus()

    def action_turn(self, by: int) -> None:
        if pages := list(self._pages):
            self._history.clear()
            self.turn_to(pages[(pages.index(self.page) + by) % len(pages)])

    def action_back(self) -> None:
        if self._contents.has_focus:
            self.action_pages()
        elif self._history and not self.job.run:
            self.turn_to(self._history.pop())
        else:
            super().action_back()

    def commands(self) -> Iterator[tuple[str, str, Callable[[], object]]]:
        for page in self._pages.values():
            yield f"Go to: {page.title}", page.section, partial(self.turn_to, page.id)

    def reviewed(self) -> None:
        self._seen = None
        self._stale.set()

    def follow_link(self, kind: str, name: str) -> None:
        if kind == "action":
            {"label": self.action_label, "outside": self.action_outside}[name]()
        elif kind == "loss" and self.report:
            comparison = self.report.comparison_at(int(self.page.partition("-")[2]))
            self.open_loss(comparison, int(name))
        else:
            self._history.append(self.page)
            self.turn_to(name if kind == "page" else f"{kind}:{name}")

    @flow
    async def action_export(self) -> None:
        await export(self, self.path, self._outside)

    @flow
    async def action_outside(self) -> None:
        text = (
            f"The path of a leaderboard's CSV file. The right arrow completes it. The folder is {Path.cwd()}."
        )
        files = PathSuggester(".csv", ".tsv", ".txt")
        table = file_path(await self.ask(Ask("Outside ranking", text, check=file_path, suggester=files)))
        column = None
        try:
            await asyncio.to_thread(read_leaderboard, table)
        except ArenaError as error:
            if not (error.action and error.action.kind == "choose_column"):
                raise
            check = partial(read_leaderboard, table)
            column = await self.ask(Ask("Which column?", str(error), check=check))
        self._outside = (table, column)
        self.page = "outside"
        self._stale.set()

    @flow
    async def action_label(self) -> None:
        from livingarena.engine.operations.jobs import plan_labels

        if not self.report:
            return
        refuse_if_live(self.path)
        kinds = [kind for kind in LABELS if LABELLED.get(self.page, kind) == kind]
        name, spec = await pick_model(self, "Which model labels?", self.report.arena)
        spec = (await defined_again(self, {name: spec})).get(name, spec)
        planned = await asyncio.to_thread(plan_labels, self.path, name, kinds, tables_for({name: spec}))
        if not planned.calls:
            self.notify(planned.sentence)
            return
        await ask_for_keys(self, [spec])
        download = download_size([spec])
        text = planned.sentence + (f" It downloads {download}." if download else "")
        await self.ask(Confirm("Label with a model?", text, "Label"))
        run = await asyncio.to_thread(planned.run)
        left = await self.job.follow(run, RoundLabelled, "label", planned.calls)
        self.page = self.page if self.page in LABELLED else "self_harm_modes"
        self.reviewed()
        if run.stopped:
            self.notify(f"{run.stopped} The labels so far are saved.", severity="warning", timeout=10)
        elif left:
            self.notify(f"The model gave no usable label for {counted(left, 'round')}.", severity="warning")
