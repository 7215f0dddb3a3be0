"""Hunting for a model's weaknesses: the settings, the cost, and the suspects as they are tested."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from textual.content import Content

from livingarena.engine.config.arena import Arena
from livingarena.engine.hunt import DEFAULT_QUESTIONS
from livingarena.engine.hunt.plan import HuntPlan
from livingarena.engine.hunt.results import HuntResult
from livingarena.engine.operations.jobs import plan_hunt
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import RoundScored
from livingarena.engine.rules.hunt_facts import HuntBegun
from livingarena.engine.sessions.reader import Session
from livingarena.tui.hunt.drawing import draw_hunt
from livingarena.tui.insights.job_page import JobForm, JobPage
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets.dialogs import Choose
from livingarena.tui.widgets.fields import Field
from livingarena.tui.widgets.header import TitleBar

_LIMITS = (50, 100, DEFAULT_QUESTIONS, 400, 800, 1600)
_ABOUT = (
    "Why does a model fail? A hunt takes suspects from its results, such as a file type or a kind of "
    "question, and has fresh questions written to each, among controls, until it is confirmed or dropped."
)


@dataclass(frozen=True)
class HuntForm(JobForm):
    model: str = ""
    questions: int = DEFAULT_QUESTIONS


class HuntScreen(JobPage[HuntForm, HuntPlan, HuntResult]):
    PLACE = "Hunt"
    JOB_NAME = "hunt"
    REFRESH = 0.5
    BINDING_GROUP_TITLE = "Hunt"
    BINDINGS = [
        bind("hunt.start", "s", "Start", "Run the hunt. It asks before paying.", show=True),
        bind(
            "hunt.pane", "tab", "Pane", "Go between the settings and the result.", "app.focus_next", show=True
        ),
    ]
    HELP = _ABOUT

    def __init__(self, path: Path) -> None:
        super().__init__(path, HuntForm())

    async def first_request(self) -> HuntForm:
        self.arena, model = await asyncio.to_thread(_arena_and_model, self.path)
        is_simulated = any(self.arena.spec(name).simulated for name in self.arena.names)
        self.query_one(TitleBar).show(self.path.stem, "with simulated models" if is_simulated else "")
        return HuntForm(model=model, budget=self.arena.budget)

    def planned(self, request: HuntForm) -> tuple[HuntPlan, HuntResult]:
        tables = tables_for(request.models)
        plan = plan_hunt(self.path, request.model, tables, request.budget, request.questions)
        return plan, plan.result()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        can_start = bool(self.plan and self.plan.questions and not self.is_job_running)
        return action != "start" or can_start or None

    def rows(self) -> Iterable[Field]:
        yield Field("model", "Model", self.label(self.request.model))
        yield Field("questions", "Questions", f"at most {self.request.questions:,}")
        yield self.budget_row()

    def picture_title(self) -> str:
        has_begun = self.is_job_running or (self.result and self.result.asked)
        return f"Weaknesses of {self.label(self.request.model)}" if has_begun else "Before you start"

    def draw(self, sheet: Sheet) -> None:
        if self.result and self.result.tested:
            draw_hunt(sheet, self.result, self.is_job_running)
        else:
            sheet.write("Reading the failures…" if self.is_job_running else _ABOUT)
        sheet.gap()
        if self.plan and not self.is_job_running:
            for sentence in self.plan.sentences:
                sheet.write(sentence, lead=Content.styled(" ● ", "$primary"))
            if self.plan.questions:
                sheet.button("Start…", "start:")

    def follow_link(self, kind: str, name: str) -> None:
        self.action_start()

    async def edited(self, key: str, step: int) -> HuntForm | None:
        if not self.arena:
            return None
        request, models = self.request, self.arena.in_play.ranked
        if key == "questions":
            limit = _LIMITS[(_LIMITS.index(request.questions) + (step or 1)) % len(_LIMITS)]
            return replace(request, questions=limit)
        if step:
            return replace(request, model=models[(models.index(request.model) + step) % len(models)])
        choices = [(self.label(model), model) for model in models]
        return replace(request, model=await self.ask(Choose("Whose weaknesses?", choices)))

    def cost_sentences(self, plan: HuntPlan) -> Iterable[str]:
        return plan.sentences

    async def follow(self, plan: HuntPlan, run: Run[Any]) -> None:
        self.poll_result(plan.result)
        await self.job.follow(run, RoundScored, "question", plan.questions)


def _arena_and_model(path: Path) -> tuple[Arena, str]:
    """A session's arena, and the model that was hunted last or else its first."""
    with Session(path) as session:
        models = session.arena.in_play.ranked
        hunted = (begun.model for begun in reversed(session.facts(HuntBegun)) if begun.model in models)
        return session.arena, next(hunted, models[0])
