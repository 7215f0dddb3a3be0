"""The comparison screen: its settings, the drop that they can detect, and the verdict."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from textual import work
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.history import latest_record
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.saved import ComparisonTerms
from livingarena.engine.compare.summaries import summaries
from livingarena.engine.compare.wording import scope_in_words, size
from livingarena.engine.config.arena import Arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.rules.types import Scope
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import dollars
from livingarena.tui.insights.comparison import draw_evidence, draw_verdict
from livingarena.tui.insights.picture_page import PicturePage, refuse_if_live
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.roster.model_form import pick_model
from livingarena.tui.roster.models import download_size
from livingarena.tui.roster.terms import stepped_budget
from livingarena.tui.sessions.continuing import arena_and_spent, budget_dialog
from livingarena.tui.sessions.defining import defined_again
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from livingarena.tui.widgets.fields import Field, FieldList
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import flow
from livingarena.tui.widgets.user_input import amount, typed_budget

if TYPE_CHECKING:
    from livingarena.engine.compare.plan import ComparisonPlan

REFRESH = 1.5
_ABOUT = (
    "Has a new checkpoint got worse? The baseline and the candidate answer the same questions, which "
    "neither of the two wrote. The candidate has held if a drop in accuracy as large as "
    "the margin is ruled out, and has regressed if a drop is shown."
)


@dataclass(frozen=True)
class CompareForm:
    baseline: str = ""
    candidate: str = ""
    margin: float = DEFAULT_MARGIN
    scope: Scope = "similar"
    budget: float | None = None
    write_more: bool = False
    everything: bool = False
    models: dict[str, ModelSpec] = field(default_factory=dict)


class CompareScreen(PicturePage):
    AUTO_FOCUS = "FieldList"
    BINDING_GROUP_TITLE = "Comparison"
    BINDINGS = [
        bind("compare.start", "s", "Start", "Run the comparison. It asks before paying.", show=True),
        bind(
            "compare.pane",
            "tab",
            "Pane",
            "Go between the settings and the result.",
            "app.focus_next",
            show=True,
        ),
        bind("compare.trend", "t", "Trend", "Plot the comparisons over time.", show=True),
        bind("compare.earlier", "p", "Earlier", "Show an earlier comparison.", show=True),
    ]
    HELP = _ABOUT

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.request = CompareForm()
        self.plan: ComparisonPlan | None = None
        self.result: Comparison | None = None
        self._problem: ArenaError | None = None
        self._arena: Arena | None = None
        self._last_terms: ComparisonTerms | None = None
        self._running_plan = False
        """True from the start of a run until the comparison has been planned again after it."""
        self._fields = FieldList("Settings")

    def compose(self) -> ComposeResult:
        yield TitleBar("Compare", self.path.stem)
        yield Container(self._fields, self.picture)
        yield self.job
        yield self.readout
        yield KeyBar()

    def on_mount(self) -> None:
        self._show()
        self._open()

    @flow
    async def _open(self) -> None:
        await asyncio.to_thread(self._read)
        request = CompareForm(budget=self._arena.budget if self._arena else None)
        self._change(_with_terms_of(request, self._last_terms) if self._last_terms else request)

    def _read(self) -> None:
        with Session(self.path) as session:
            self._arena = session.arena
            self._last_terms = record.terms if (record := latest_record(session)) else None

    def _listed(self) -> list[tuple[str, ComparisonTerms]]:
        """Returns a title and the settings of each earlier comparison, the latest first."""
        with Session(self.path) as session:
            found = summaries(session, session.ledger(with_comparisons=True))
        return [
            (
                f"{past.title}, {size(past.margin)} {scope_in_words(past.scope)}: {past.state}",
                ComparisonTerms(past.baseline, past.candidate, past.margin, past.scope),
            )
            for past in reversed(found)
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "start":
            return bool(self.plan and self.plan.has_work and not self._running_plan) or None
        return action not in ("earlier", "trend") or self._last_terms is not None

    def _change(self, request: CompareForm) -> None:
        self.request, self.plan, self.result, self._problem = request, None, None, None
        self._show()
        if request.baseline and request.candidate:
            self._replan(request)

    @work(exclusive=True, group="plan")
    async def _replan(self, request: CompareForm) -> None:
        try:
            self.plan, self.result = await asyncio.to_thread(_planned, self.path, request)
        except ArenaError as error:
            self._problem = error
        self._running_plan = False
        self._show()

    @work(exclusive=True, group="plan")
    async def _poll_result(self, plan: "ComparisonPlan") -> None:
        """Shows the running comparison's result so far, until `_replan` cancels this after the run."""
        while True:
            self._show()
            await asyncio.sleep(REFRESH)
            with suppress(ArenaError):
                self.result = await asyncio.to_thread(plan.result)

    def _show(self) -> None:
        request, label = self.request, self._arena.label if self._arena else str
        self._fields.show(
            (
                Field("baseline", "Baseline", label(request.baseline) or "choose…"),
                Field("candidate", "Candidate", label(request.candidate) or "choose…"),
                Field("margin", "Margin", size(request.margin)),
                Field("budget", "Budget", "none" if request.budget is None else dollars(request.budget)),
                Field("write_more", "Write more", "if the questions run out" if request.write_more else "no"),
                Field("everything", "Ask", "every question" if request.everything else "until the verdict"),
                Field("scope", "Scope", "exactly these" if request.scope == "these" else "similar questions"),
            )
        )
        self.picture.border_title = safe.line(self._verdict.title if self._verdict else "Before you start")
        self.picture.show(self._draw)
        self.refresh_bindings()

    @property
    def _verdict(self) -> Comparison | None:
        return self.result if self.result and self.result.looks else None

    def _draw(self, sheet: Sheet) -> None:
        if self._problem:
            sheet.write(self._problem.cause, "$error")
            sheet.write(self._problem.remedy)
        elif not self.plan:
            sheet.write(_ABOUT)
            sheet.gap()
            chosen = self.request.baseline and self.request.candidate
            sheet.write("Working it out…" if chosen else "Choose the two models, with Enter.", "$muted")
        elif not (verdict := self._verdict):
            self._draw_plan(sheet, self.plan)
        else:
            draw_verdict(sheet, verdict, self._running_plan)
            if not self._running_plan and (verdict.verdict == "inconclusive" or not verdict.finished):
                sheet.heading("To compare them again" if verdict.finished else "To go on")
                self._draw_plan(sheet, self.plan, ran_out=verdict.finished)
            elif not self._running_plan:
                sheet.write("If you start it again, the candidate is asked every question again.", "$muted")
            draw_evidence(sheet, verdict, self.plan.arena.label)

    def _draw_plan(self, sheet: Sheet, plan: "ComparisonPlan", ran_out: bool = False) -> None:
        for sentence in plan.sentences:
            sheet.write(sentence, lead=Content.styled(" ● ", "$primary"))
        if ran_out or plan.too_few or plan.write_more:
            sheet.write(plan.offer, lead=Content.styled(" ● ", "$warning"))
            if plan.writing and not plan.write_more:
                sheet.button("Let them write more", "write_more:")
            if plan.terms.scope == "similar" and plan.record.repeatable == "both":
                sheet.button("Test exactly these questions", "scope:")
        if plan.has_work and not self._running_plan:
            sheet.button("Start…", "start:")

    def reviewed(self) -> None:
        self._replan(self.request)

    def follow_link(self, kind: str, name: str) -> None:
        if kind == "loss" and self.result:
            self.open_loss(self.result, int(name))
        elif kind == "start":
            self.action_start()
        else:
            self._edit(kind, 0)

    def on_field_list_changing(self, event: FieldList.Changing) -> None:
        self._edit(event.key, event.step)

    @flow
    async def _edit(self, key: str, step: int) -> None:
        request = self.request
        if key == "write_more":
            self._change(replace(request, write_more=not request.write_more))
        elif key == "everything":
            self._change(replace(request, everything=not request.everything))
        elif key == "scope":
            self._change(replace(request, scope="similar" if request.scope == "these" else "these"))
        elif key == "margin":
            points = 100 * request.margin + step if step else await self._ask_margin()
            self._change(replace(request, margin=round(max(0, points), 6) / 100))
        elif key == "budget":
            budget = stepped_budget(request.budget, step) if step else await self._ask_budget()
            self._change(replace(request, budget=budget))
        elif self._arena and not step:
            other = request.candidate if key == "baseline" else request.baseline
            name, spec = await pick_model(self, f"The {key}", self._arena, leave_out=[other])
            request = replace(request, models=request.models | {name: spec})
            self._change(
                replace(request, baseline=name) if key == "baseline" else replace(request, candidate=name)
            )
            self._fields.highlighted = 1

    async def _ask_margin(self) -> float:
        text = "The drop in accuracy that you can accept, in percentage points."
        now = f"{100 * self.request.margin:.6g}"
        points = amount(await self.ask(Ask("Margin", text, now, check=lambda t: amount(t, "a margin"))), "")
        return 100 * DEFAULT_MARGIN if points is None else points

    async def _ask_budget(self) -> float | None:
        arena, spent = await asyncio.to_thread(arena_and_spent, self.path)
        return typed_budget(await self.ask(budget_dialog("Budget", "OK", arena, spent)))

    def action_trend(self) -> None:
        self.shell.open_insights(self.path, page="trend")

    @flow
    async def action_earlier(self) -> None:
        if choices := await asyncio.to_thread(self._listed):
            self._change(_with_terms_of(self.request, await self.ask(Choose("Earlier comparisons", choices))))
        else:
            self.notify("No comparison has an answer yet.")

    @flow
    async def action_start(self) -> None:
        if not (plan := self.plan):
            return
        refuse_if_live(self.path)
        if tables := await defined_again(self, {name: plan.arena.spec(name) for name in plan.models}):
            self.request = replace(self.request, models=self.request.models | tables)
            plan, _ = await asyncio.to_thread(_planned, self.path, self.request)
        await ask_for_keys(self, map(plan.arena.spec, plan.models))
        download = download_size(map(plan.arena.spec, plan.models))
        words = [*plan.sentences, plan.offer] if plan.write_more else [*plan.sentences]
        if download:
            words.append(f"It downloads {download}.")
        await self.ask(Confirm("Start the comparison?", "\n\n".join(words), "Start"))
        run = await asyncio.to_thread(plan.run)
        self._running_plan, self.result = True, None
        self._poll_result(plan)
        self.picture.focus()
        try:
            answers = 2 * plan.outlook.samples * plan.outlook.questions - plan.outlook.saved_answers
            await self.job.follow(run, AnswerGraded, "answer", answers)
        finally:
            await asyncio.to_thread(self._read)
            self._replan(self.request)
        if run.stopped:
            self.notify(f"{run.stopped} Start it again to resume.", severity="warning", timeout=10)


def _with_terms_of(request: CompareForm, earlier: ComparisonTerms) -> CompareForm:
    return replace(
        request,
        baseline=earlier.baseline,
        candidate=earlier.candidate,
        margin=earlier.margin,
        scope=earlier.scope,
    )


def _planned(path: Path, request: CompareForm) -> tuple["ComparisonPlan", Comparison | None]:
    from livingarena.engine.operations.jobs import plan_comparison

    tables = tables_for(request.models)
    plan = plan_comparison(
        path,
        request.baseline,
        request.candidate,
        tables,
        request.margin,
        request.budget,
        request.write_more,
        request.everything,
        request.scope,
    )
    return plan, plan.result() if plan.record.design.items else plan.earlier_result()
