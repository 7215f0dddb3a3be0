"""The flows that play more games in a saved session: resuming it, and bringing in a model."""

import asyncio
from pathlib import Path

from textual.content import Content

from livingarena.engine.calls.budget import check_cap
from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.jobs.adding import add_player, joined
from livingarena.engine.play.jobs.tournament import resume_run
from livingarena.engine.play.run import Run
from livingarena.engine.rules.spend import Tally
from livingarena.engine.sessions.reader import Session
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.roster.model_form import pick_model
from livingarena.tui.roster.quote import Quote, quote_for_newcomer, quote_for_the_rest
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Confirm
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.typed import typed_budget


async def resume(page: Page, path: Path) -> None:
    page.shell.play(await resumed(page, path))


async def resumed(page: Page, path: Path) -> Run[None]:
    def read() -> tuple[Quote, Tally]:
        with Session(path) as session:
            return quote_for_the_rest(session), session.spend().total

    budget = await _agree(page, "Resume this session?", "Resume", *await asyncio.to_thread(read))
    return await asyncio.to_thread(resume_run, path, budget)


async def add_model(page: Page, path: Path) -> None:
    saved, spent = await asyncio.to_thread(standing, path)
    name, spec = await pick_model(page, "Which model joins?", saved, leave_out=saved.players)
    tables = tables_for({name: spec})
    found = await asyncio.to_thread(quote_for_newcomer, path, joined(saved, name, tables))
    budget = await _agree(page, f"Add {found.arena.label(name)}?", "Play its games", found, spent)
    page.shell.play(await asyncio.to_thread(add_player, path, name, tables, budget))


def standing(path: Path) -> tuple[Arena, Tally]:
    """A session's arena, and what it has spent."""
    with Session(path) as session:
        return session.arena, session.spend().total


def budget_dialog(title: str, ok: str, arena: Arena, spent: Tally, before: Content | str = "") -> Ask:
    """`typed_budget` reads what it gives."""

    def check(text: str) -> None:
        budget = typed_budget(text)
        if budget is None and arena.budget is not None:
            raise ArenaError("This session has a budget.", "Keep it, type another, or type inf for no limit.")
        check_cap(budget, spent)

    text = before + safe.content(f"Budget for the whole session, of which {spent} is spent:")
    now = "" if arena.budget is None else f"{arena.budget:.10g}"
    return Ask(title, text, now, ok, "twice the top of the estimate", check)


async def _agree(page: Page, title: str, ok: str, found: Quote, spent: Tally) -> float | None:
    """Gives the budget to go on with."""
    await ask_for_keys(page, map(found.arena.spec, found.arena.names))
    if found.estimate.usd_high == 0:
        if found.download:
            await page.ask(Confirm(title, found.in_full(), "Download and start"))
        return None
    dialog = budget_dialog(title, ok, found.arena, spent, found.figures(budget=False) + "\n\n")
    return typed_budget(await page.ask(dialog))
