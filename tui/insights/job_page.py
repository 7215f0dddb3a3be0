"""The base of the comparison and hunt screens: a job's settings, its plan, and its result as it grows."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.containers import Container

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.plan import Plan
from livingarena.engine.play.run import Run
from livingarena.engine.text import dollars
from livingarena.tui.insights.picture_page import PicturePage, refuse_if_live
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.models import download_size
from livingarena.tui.roster.terms import stepped_budget
from livingarena.tui.sessions.continuing import arena_and_spent, budget_dialog
from livingarena.tui.sessions.defining import defined_again
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Confirm
from livingarena.tui.widgets.fields import Field, FieldList
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import flow
from livingarena.tui.widgets.user_input import typed_budget


@dataclass(frozen=True)
class JobForm:
    """The settings that every job has."""

    budget: float | None = None
    models: dict[str, ModelSpec] = field(default_factory=dict)
    """The models that were chosen or defined on this screen, by name."""


_Form = TypeVar("_Form", bound=JobForm)
_Plan = TypeVar("_Plan", bound=Plan[Any])
_Result = TypeVar("_Result")


class JobPage(PicturePage, Generic[_Form, _Plan, _Result]):
    """A screen that plans a job again whenever its settings change, and runs it once the user agrees."""

    AUTO_FOCUS = "FieldList"
    PLACE: ClassVar[str]
    """The screen's name in the title bar."""
    JOB_NAME: ClassVar[str]
    """The noun for the job, as in "Start the hunt?"."""
    REFRESH: ClassVar[float]
    """The seconds between two readings of a running job's result."""

    def __init__(self, path: Path, request: _Form) -> None:
        super().__init__(path)
        self.request = request
        self.plan: _Plan | None = None
        self.result: _Result | None = None
        self.arena: Arena | None = None
        self.is_job_running = False
        """True from the start of a run until the job has been planned again after it."""
        self.fields = FieldList("Settings")
        self._problem: ArenaError | None = None

    async def first_request(self) -> _Form:
        """Reads the session's arena into `arena`, and returns the settings that the screen opens with."""
        raise NotImplementedError

    def planned(self, request: _Form) -> tuple[_Plan | None, _Result | None]:
        """Returns the job's plan and any saved result, or no plan while a setting is missing.

        It is called on a background thread.
        """
        raise NotImplementedError

    def rows(self) -> Iterable[Field]:
        """Returns the settings as the list shows them."""
        raise NotImplementedError

    def picture_title(self) -> str:
        raise NotImplementedError

    def draw(self, sheet: Sheet) -> None:
        """Draws the plan or the result."""
        raise NotImplementedError

    async def edited(self, key: str, step: int) -> _Form | None:
        """Returns the settings with one of the job's own stepped or asked for, or None if nothing changes."""
        raise NotImplementedError

    def cost_sentences(self, plan: _Plan) -> Iterable[str]:
        """Returns what the user is told before agreeing to start."""
        raise NotImplementedError

    async def follow(self, plan: _Plan, run: Run[Any]) -> None:
        """Starts the run, and shows its progress until it ends."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield TitleBar(self.PLACE, self.path.stem)
        yield Container(self.fields, self.picture)
        yield self.job
        yield self.readout
        yield KeyBar()

    def on_mount(self) -> None:
        self._show()
        self._open()

    @flow
    async def _open(self) -> None:
        self.change(await self.first_request())

    def label(self, name: str) -> str:
        return self.arena.label(name) if self.arena else name

    def budget_row(self) -> Field:
        budget = self.request.budget
        return Field("budget", "Budget", "none" if budget is None else dollars(budget))

    def change(self, request: _Form) -> None:
        self.request, self.plan, self.result, self._problem = request, None, None, None
        self._show()
        self.replan()

    @work(exclusive=True, group="plan")
    async def replan(self) -> None:
        try:
            self.plan, self.result = await asyncio.to_thread(self.planned, self.request)
        except ArenaError as error:
            self._problem = error
        self.is_job_running = False
        self._show()

    @work(exclusive=True, group="plan")
    async def poll_result(self, read: Callable[[], _Result]) -> None:
        """Keeps showing the running job's result so far, until `replan` cancels this after the run."""
        while True:
            self._show()
            await asyncio.sleep(self.REFRESH)
            with suppress(ArenaError):
                self.result = await asyncio.to_thread(read)

    def _show(self) -> None:
        self.fields.show(tuple(self.rows()))
        self.picture.border_title = safe.line(self.picture_title())
        self.picture.show(self._draw_problem if self._problem else self.draw)
        self.refresh_bindings()

    def _draw_problem(self, sheet: Sheet) -> None:
        if self._problem:
            sheet.write(self._problem.cause, "$error")
            sheet.write(self._problem.remedy)

    def on_field_list_changing(self, event: FieldList.Changing) -> None:
        self.edit(event.key, event.step)

    @flow
    async def edit(self, key: str, step: int) -> None:
        """Moves a setting by `step`, or asks for its value if `step` is 0."""
        if key == "budget":
            budget = stepped_budget(self.request.budget, step) if step else await self._ask_budget()
            self.change(replace(self.request, budget=budget))
        elif request := await self.edited(key, step):
            self.change(request)

    async def _ask_budget(self) -> float | None:
        arena, spent = await asyncio.to_thread(arena_and_spent, self.path)
        return typed_budget(await self.ask(budget_dialog("Budget", "OK", arena, spent)))

    @flow
    async def action_start(self) -> None:
        if not (plan := self.plan):
            return
        refuse_if_live(self.path)
        if tables := await defined_again(self, {name: plan.arena.spec(name) for name in plan.models}):
            self.request = replace(self.request, models=self.request.models | tables)
            plan, _ = await asyncio.to_thread(self.planned, self.request)
            assert plan
        specs = [plan.arena.spec(name) for name in plan.models]
        await ask_for_keys(self, specs)
        words = [*self.cost_sentences(plan)]
        if download := download_size(specs):
            words.append(f"It downloads {download}.")
        await self.ask(Confirm(f"Start the {self.JOB_NAME}?", "\n\n".join(words), "Start"))
        run = await asyncio.to_thread(plan.run)
        self.is_job_running = True
        self.picture.focus()
        try:
            await self.follow(plan, run)
        finally:
            self.replan()
        if run.stopped:
            self.notify(f"{run.stopped} Start it again to go on.", severity="warning", timeout=10)
