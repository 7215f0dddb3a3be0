"""The flows that continue a saved session: resuming it, adding a model and retiring one."""

import asyncio
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.content import Content

from livingarena.engine.calls.budget import check_budget
from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_addition, plan_resume, plan_retirement
from livingarena.engine.play.plan import Plan
from livingarena.engine.play.run import Run
from livingarena.engine.rules.spend import Tally
from livingarena.engine.sessions.reader import Session
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.roster.model_form import pick_model
from livingarena.tui.roster.quote import Quote, quote
from livingarena.tui.sessions.defining import defined_again
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.user_input import typed_budget


async def resumed_run(page: Page, path: Path) -> Run[None]:
    """Asks for any missing model definitions, keys and budget, and returns the run that resumes."""
    saved, _ = await asyncio.to_thread(arena_and_spent, path)
    tables = await defined_again(page, {name: saved.spec(name) for name in saved.active})
    return await _agreed_run(
        page, "Resume this session?", "Resume", partial(plan_resume, path, config=tables)
    )


async def add_model(page: Page, path: Path) -> None:
    saved, _ = await asyncio.to_thread(arena_and_spent, path)
    name, spec = await pick_model(page, "Which model joins?", saved, leave_out=saved.ranked)
    tables = await defined_again(page, {other: saved.spec(other) for other in saved.active} | {name: spec})
    plan = partial(plan_addition, path, name, tables_for({name: spec}) | tables)
    page.shell.play(await _agreed_run(page, f"Add {name}?", "Play its games", plan))


async def retire_model(page: Page, path: Path) -> None:
    saved, _ = await asyncio.to_thread(arena_and_spent, path)
    models = [(safe.line(saved.label(name)).pad_left(1), name) for name in saved.active]
    model, replacement, tables = await page.ask(Choose("Which model retires?", models)), "", {}
    text = f"{saved.label(model)} will not be called again, and keeps its results."
    if model in saved.judges:
        replacement, spec = await pick_model(page, "Which model judges in its place?", saved, saved.judges)
        tables = tables_for({replacement: spec}) | await defined_again(page, {replacement: spec})
        await ask_for_keys(page, [spec])
        text = f"{replacement} judges from now on, and grades the baseline's replies again in a comparison."
    plan = await asyncio.to_thread(plan_retirement, path, model, replacement, tables)
    await page.ask(
        Confirm(f"Retire {saved.label(model)}?", f"{text} This cannot be undone.", "Retire", danger=True)
    )
    page.shell.runs.append(run := await asyncio.to_thread(plan.run))
    await asyncio.to_thread(run.start().result)
    page.notify(str(run.stopped or f"Retired {saved.label(model)}."))


def arena_and_spent(path: Path) -> tuple[Arena, Tally]:
    """Returns a session's arena and what the session has spent."""
    with Session(path) as session:
        return session.arena, session.spend().total


def budget_dialog(title: str, ok: str, arena: Arena, spent: Tally, before: Content | str = "") -> Ask:
    """Returns a dialog that asks for a session's budget. Parse its result with `typed_budget`."""

    def check(text: str) -> None:
        budget = typed_budget(text)
        if budget is None and arena.budget is not None:
            raise ArenaError("This session has a budget.", "Keep it, type another, or type inf for no limit.")
        check_budget(budget, spent)

    text = before + safe.content(f"Spent so far: {spent}. The budget for the whole session, in dollars:")
    now = "" if arena.budget is None else f"{arena.budget:.10g}"
    return Ask(title, text, now, ok=ok, placeholder="twice the top of the estimate", check=check)


async def _agreed_run(
    page: Page, title: str, ok: str, plan: Callable[[float | None], Plan[None]]
) -> Run[None]:
    """Shows the cost of a job, asks for a budget if the job is not free, and returns its run.

    `plan` plans the job under a given budget.
    """

    def read() -> tuple[Quote, Tally]:
        # The estimate ignores the budget, since the user may be about to raise one that is used up.
        unlimited = plan(math.inf)
        saved, spent = arena_and_spent(unlimited.path)
        return quote(unlimited.arena.changed(budget=saved.budget), unlimited.estimate()), spent

    found, spent = await asyncio.to_thread(read)
    budget = await agreed_budget(page, title, ok, found, spent)
    return await asyncio.to_thread(lambda: plan(budget).run())


async def agreed_budget(page: Page, title: str, ok: str, found: Quote, spent: Tally) -> float | None:
    """Shows what has changed and what the work will cost. Returns the budget, if the user types one."""
    budget, summary = None, found.figures(budget=False)
    if found.estimate.changes:
        summary = safe.content(found.estimate.outlook[-1], "bold") + changes_in(found)
    if found.estimate.calls:
        await ask_for_keys(page, map(found.arena.spec, found.arena.active))
    if found.estimate.usd_high != 0:
        budget = typed_budget(await page.ask(budget_dialog(title, ok, found.arena, spent, summary + "\n\n")))
    elif found.download:
        await page.ask(Confirm(title, found.in_full() + changes_in(found), "Download and start"))
    elif found.estimate.changes:
        await page.ask(Confirm(title, summary, ok))
    return budget


def changes_in(found: Quote) -> Content:
    """Returns a paragraph for each change since the session's last run."""
    return Content().join("\n\n" + safe.content(change) for change in found.estimate.changes)
