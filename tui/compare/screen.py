"""The comparison screen: its settings, the drop that they can detect, and the verdict."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.content import Content

from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.history import latest_record
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.saved import ComparisonTerms
from livingarena.engine.compare.summaries import summaries
from livingarena.engine.compare.wording import scope_in_words, size
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.rules.types import Scope
from livingarena.engine.sessions.reader import Session
from livingarena.tui.insights.comparison import draw_evidence, draw_verdict
from livingarena.tui.insights.job_page import JobForm, JobPage
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.roster.model_form import pick_model
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets.dialogs import Ask, Choose
from livingarena.tui.widgets.fields import Field
from livingarena.tui.widgets.page import flow
from livingarena.tui.widgets.user_input import amount

if TYPE_CHECKING:
    from livingarena.engine.compare.plan import ComparisonPlan

_ABOUT = (
    "Has a new checkpoint got worse? The baseline and the candidate answer the same questions, which "
    "neither of the two wrote. The candidate has held if a drop in accuracy as large as "
    "the margin is ruled out, and has regressed if a drop is shown."
)


@dataclass(frozen=True)
class CompareForm(JobForm):
    baseline: str = ""
    candidate: str = ""
    margin: float = DEFAULT_MARGIN
    scope: Scope = "similar"
    write_more: bool = False
    everything: bool = False


class CompareScreen(JobPage[CompareForm, "ComparisonPlan", Comparison]):
    PLACE = "Compare"
    JOB_NAME = "comparison"
    REFRESH = 1.5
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
        super().__init__(path, CompareForm())
        self._last_terms: ComparisonTerms | None = None

    async def first_request(self) -> CompareForm:
        await asyncio.to_thread(self._read)
        request = CompareForm(budget=self.arena.budget if self.arena else None)
        return _with_terms_of(request, self._last_terms) if self._last_terms else request

    def _read(self) -> None:
        with Session(self.path) as session:
            self.arena = session.arena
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
            return bool(self.plan and self.plan.has_work and not self.is_job_running) or None
        return action not in ("earlier", "trend") or self._last_terms is not None

    def planned(self, request: CompareForm) -> tuple["ComparisonPlan | None", Comparison | None]:
        if not (request.baseline and request.candidate):
            return None, None
        from livingarena.engine.operations.jobs import plan_comparison

        plan = plan_comparison(
            self.path,
            request.baseline,
            request.candidate,
            tables_for(request.models),
            request.margin,
            request.budget,
            request.write_more,
            request.everything,
            request.scope,
        )
        return plan, plan.result() if plan.record.design.items else plan.earlier_result()

    def rows(self) -> Iterable[Field]:
        request = self.request
        yield Field("baseline", "Baseline", self.label(request.baseline) or "choose…")
        yield Field("candidate", "Candidate", self.label(request.candidate) or "choose…")
        yield Field("margin", "Margin", size(request.margin))
        yield self.budget_row()
        yield Field("write_more", "Write more", "if the questions run out" if request.write_more else "no")
        yield Field("everything", "Ask", "every question" if request.everything else "until the verdict")
        yield Field("scope", "Scope", "exactly these" if request.scope == "these" else "similar questions")

    def picture_title(self) -> str:
        return self._verdict.title if self._verdict else "Before you start"

    @property
    def _verdict(self) -> Comparison | None:
        return self.result if self.result and self.result.looks else None

    def draw(self, sheet: Sheet) -> None:
        if not self.plan:
            sheet.write(_ABOUT)
            sheet.gap()
            chosen = self.request.baseline and self.request.candidate
            sheet.write("Working it out…" if chosen else "Choose the two models, with Enter.", "$muted")
        elif not (verdict := self._verdict):
            self._draw_plan(sheet, self.plan)
        else:
            draw_verdict(sheet, verdict, self.is_job_running)
            if not self.is_job_running and (verdict.verdict == "inconclusive" or not verdict.finished):
                sheet.heading("To compare them again" if verdict.finished else "To go on")
                self._draw_plan(sheet, self.plan, ran_out=verdict.finished)
            elif not self.is_job_running:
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
        if plan.has_work and not self.is_job_running:
            sheet.button("Start…", "start:")

    def reviewed(self) -> None:
        self.replan()

    def follow_link(self, kind: str, name: str) -> None:
        if kind == "loss" and self.result:
            self.open_loss(self.result, int(name))
        elif kind == "start":
            self.action_start()
        else:
            self.edit(kind, 0)

    async def edited(self, key: str, step: int) -> CompareForm | None:
        request = self.request
        if key == "write_more":
            return replace(request, write_more=not request.write_more)
        if key == "everything":
            return replace(request, everything=not request.everything)
        if key == "scope":
            return replace(request, scope="similar" if request.scope == "these" else "these")
        if key == "margin":
            points = 100 * request.margin + step if step else await self._ask_margin()
            return replace(request, margin=round(max(0, points), 6) / 100)
        if step or not self.arena:
            return None
        other = request.candidate if key == "baseline" else request.baseline
        name, spec = await pick_model(self, f"The {key}", self.arena, leave_out=[other])
        request = replace(request, models=request.models | {name: spec})
        self.fields.highlighted = 1
        return replace(request, baseline=name) if key == "baseline" else replace(request, candidate=name)

    async def _ask_margin(self) -> float:
        text = "The drop in accuracy that you can accept, in percentage points."
        now = f"{100 * self.request.margin:.6g}"
        points = amount(await self.ask(Ask("Margin", text, now, check=lambda t: amount(t, "a margin"))), "")
        return 100 * DEFAULT_MARGIN if points is None else points

    def action_trend(self) -> None:
        self.shell.open_insights(self.path, page="trend")

    @flow
    async def action_earlier(self) -> None:
        if choices := await asyncio.to_thread(self._listed):
            self.change(_with_terms_of(self.request, await self.ask(Choose("Earlier comparisons", choices))))
        else:
            self.notify("No comparison has an answer yet.")

    def cost_sentences(self, plan: "ComparisonPlan") -> Iterable[str]:
        return [*plan.sentences, plan.offer] if plan.write_more else plan.sentences

    async def follow(self, plan: "ComparisonPlan", run: Run[Any]) -> None:
        self.result = None
        self.poll_result(plan.result)
        answers = 2 * plan.outlook.samples * plan.outlook.questions - plan.outlook.saved_answers
        try:
            await self.job.follow(run, AnswerGraded, "answer", answers)
        finally:
            await asyncio.to_thread(self._read)


def _with_terms_of(request: CompareForm, earlier: ComparisonTerms) -> CompareForm:
    return replace(
        request,
        baseline=earlier.baseline,
        candidate=earlier.candidate,
        margin=earlier.margin,
        scope=earlier.scope,
    )
