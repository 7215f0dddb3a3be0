"""Hunting for a model's weaknesses: the settings, the cost, and the suspects as they are tested."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.hunt import DEFAULT_QUESTIONS
from livingarena.engine.hunt.plan import HuntPlan
from livingarena.engine.hunt.results import HuntResult
from livingarena.engine.operations.jobs import plan_hunt
from livingarena.engine.rules.facts import RoundScored
from livingarena.engine.rules.hunt_facts import HuntBegun
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import dollars
from livingarena.tui.hunt.drawing import draw_hunt
from livingarena.tui.insights.picture_page import PicturePage, refuse_if_live
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.roster.models import download_size
from livingarena.tui.roster.terms import stepped_budget
from livingarena.tui.sessions.continuing import arena_and_spent, budget_dialog
from livingarena.tui.sessions.defining import defined_again
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Choose, Confirm
from livingarena.tui.widgets.fields import Field, FieldList
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import flow
from livingarena.tui.widgets.user_input import typed_budget

REFRESH = 0.5
_LIMITS = (50, 100, DEFAULT_QUESTIONS, 400, 800, 1600)
_ABOUT = (
    "Why does a model fail? A hunt takes suspects from its results, such as a file type or a kind of "
    "question, and has fresh questions written to each, among controls, until it is confirmed or dropped."
)


@dataclass(frozen=True)
class HuntForm:
    model: str = ""
    questions: int = DEFAULT_QUESTIONS
    budget: float | None = None
    models: dict[str, ModelSpec] = field(default_factory=dict)


class HuntScreen(PicturePage):
    AUTO_FOCUS = "FieldList"
    BINDING_GROUP_TITLE = "Hunt"
    BINDINGS = [
        bind("hunt.start", "s", "Start", "Run the hunt. It asks before paying.", show=True),
        bind(
            "hunt.pane", "tab", "Pane", "Go between the settings and the result.", "app.focus_next", show=True
        ),
    ]
    HELP = _ABOUT

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.request = HuntForm()
        self.plan: HuntPlan | None = None
        self.result: HuntResult | None = None
        self._problem: ArenaError | None = None
        self._arena: Arena | None = None
        self._hunting = False
        """True from the start of a run until it has been planned anew afterwards."""
        self._fields = FieldList("Terms")

    def compose(self) -> ComposeResult:
        yield TitleBar("Hunt", self.path.stem)
        yield Container(self._fields, self.picture)
        yield self.job
        yield self.readout
        yield KeyBar()

    def on_mount(self) -> None:
        self._show()
        self._open()

    @flow
    async def _open(self) -> None:
        self._arena, model = await asyncio.to_thread(_arena_and_model, self.path)
        is_simulated = any(self._arena.spec(name).simulated for name in self._arena.names)
        self.query_one(TitleBar).show(self.path.stem, "with simulated models" if is_simulated else "")
        self._change(HuntForm(model, budget=self._arena.budget))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "start" or bool(self.plan and self.plan.questions and not self._hunting) or None

    def _change(self, request: HuntForm) -> None:
        self.request, self.plan, self.result, self._problem = request, None, None, None
        self._show()
        self._replan(request)

    @work(exclusive=True, group="plan")
    async def _replan(self, request: HuntForm) -> None:
        try:
            plan = await asyncio.to_thread(_planned, self.path, request)
            self.result, self.plan = await asyncio.to_thread(plan.result), plan
        except ArenaError as error:
            self._problem = error
        self._hunting = False
        self._show()

    @work(exclusive=True, group="plan")
    async def _poll_result(self, plan: HuntPlan) -> None:
        """Keeps redrawing the running hunt's result so far, until `_replan` cancels this after the run."""
        while True:
            self._show()
            await asyncio.sleep(REFRESH)
            with suppress(ArenaError):
                self.result = await asyncio.to_thread(plan.result)

    def _show(self) -> None:
        request, label = self.request, self._arena.label if self._arena else str
        self._fields.show(
            (
                Field("model", "Model", label(request.model)),
                Field("questions", "Questions", f"at most {request.questions:,}"),
                Field("budget", "Budget", "none" if request.budget is None else dollars(request.budget)),
            )
        )
        has_begun = self._hunting or (self.result and self.result.asked)
        title = f"Weaknesses of {label(request.model)}" if has_begun else "Beforehand"
        self.picture.border_title = safe.line(title)
        self.picture.show(self._draw)
        self.refresh_bindings()

    def _draw(self, sheet: Sheet) -> None:
        if self._problem:
            sheet.write(self._problem.cause, "$error")
            sheet.write(self._problem.remedy)
        elif self.result and self.result.tested:
            draw_hunt(sheet, self.result, self._hunting)
        else:
            sheet.write("Reading the failures…" if self._hunting else _ABOUT)
        sheet.gap()
        if self.plan and not self._hunting:
            for sentence in self.plan.sentences:
                sheet.write(sentence, lead=Content.styled(" ● ", "$primary"))
            if self.plan.questions:
                sheet.button("Start…", "start:")

    def follow_link(self, kind: str, name: str) -> None:
        self.action_start()

    def on_field_list_changing(self, event: FieldList.Changing) -> None:
        self._edit(event.key, event.step)

    @flow
    async def _edit(self, key: str, step: int) -> None:
        if not (arena := self._arena):
            return
        request = self.request
        if key == "model":
            models = arena.in_play.ranked
            if step:
                model = models[(models.index(request.model) + step) % len(models)]
            else:
                model = await self.ask(Choose("Whose weaknesses?", [(arena.label(m), m) for m in models]))
            self._change(replace(request, model=model))
        elif key == "questions":
            limit = _LIMITS[(_LIMITS.index(request.questions) + (step or 1)) % len(_LIMITS)]
            self._change(replace(request, questions=limit))
        elif step:
            self._change(replace(request, budget=stepped_budget(request.budget, step)))
        else:
            dialog = budget_dialog("Budget", "OK", *await asyncio.to_thread(arena_and_spent, self.path))
            self._change(replace(request, budget=typed_budget(await self.ask(dialog))))

    @flow
    async def action_start(self) -> None:
        if not (plan := self.plan):
            return
        refuse_if_live(self.path)
        if tables := await defined_again(self, {name: plan.arena.spec(name) for name in plan.models}):
            self.request = replace(self.request, models=self.request.models | tables)
            plan = await asyncio.to_thread(_planned, self.path, self.request)
        specs = [plan.arena.spec(name) for name in plan.models]
        await ask_for_keys(self, specs)
        words = [*plan.sentences, *([f"It downloads {size}."] if (size := download_size(specs)) else ())]
        await self.ask(Confirm("Start the hunt?", "\n\n".join(words), "Start"))
        run = await asyncio.to_thread(plan.run)
        self._hunting = True
        self._poll_result(plan)
        self.picture.focus()
        try:
            await self.job.follow(run, RoundScored, "question", plan.questions)
        finally:
            self._replan(self.request)
        if run.stopped:
            self.notify(f"{run.stopped} Start it again to go on.", severity="warning", timeout=10)


def _arena_and_model(path: Path) -> tuple[Arena, str]:
    """A session's arena, and the model that was hunted last or else its first."""
    with Session(path) as session:
        models = session.arena.in_play.ranked
        hunted = (begun.model for begun in reversed(session.facts(HuntBegun)) if begun.model in models)
        return session.arena, next(hunted, models[0])


def _planned(path: Path, request: HuntForm) -> HuntPlan:
    return plan_hunt(path, request.model, tables_for(request.models), request.budget, request.questions)
