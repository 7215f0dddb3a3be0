"""From an arena to a run on the screen. Nothing is paid for or fetched without a yes."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.widgets.dialogs import Confirm
from livingarena.tui.widgets.page import Page

if TYPE_CHECKING:
    from livingarena.engine.play.run import Run
    from livingarena.tui.roster.quote import Quote

DEMO_LATENCY = 1.5
_PREVIEW_SECONDS = 20


def demo() -> Arena:
    from livingarena.engine.providers.sim.fields import demo_arena

    return demo_arena(DEMO_LATENCY, matches_at_once=16, games=2)


async def start(page: Page, arena: Arena, title: str, from_command: bool = False) -> None:
    """In a flow. With `from_command` it asks only before a download, and exits on an error."""
    try:
        page.shell.play(await agreed_run(page, arena, title, from_command))
    except ArenaError as error:
        report = page.shell.refuse if from_command else page.shell.show_error
        report(error)


async def agreed_run(
    page: Page, arena: Arena, title: str, from_command: bool = False, session: Path | None = None
) -> "Run[Any]":
    await ask_for_keys(page, map(arena.spec, arena.names))
    found = await asyncio.to_thread(_quote, arena)
    if found.download if from_command else found.needs_consent:
        yes = "Download and start" if found.download else "Start"
        await page.ask(Confirm("Start this run?", found.in_full(), yes))
    elif found.questions:
        page.shell.notify(found.questions, title="Your questions", timeout=_PREVIEW_SECONDS)
    run = await asyncio.to_thread(_new_run, found.arena, title, session)
    show_outlook(page, run.outlook)
    return run


def show_outlook(page: Page, outlook: Sequence[str]) -> None:
    """Says what a run that has begun found changed, and what it will cost."""
    for paragraph in outlook:
        page.shell.notify(paragraph, timeout=_PREVIEW_SECONDS)


def _quote(arena: Arena) -> "Quote":
    from livingarena.engine.play.readiness import check_models
    from livingarena.tui.roster.quote import quote_for_new

    found = quote_for_new(arena)
    check_models(found.arena, found.arena.names)
    return found


def _new_run(arena: Arena, title: str, session: Path | None) -> "Run[Any]":
    from livingarena.engine.operations.jobs import plan_tournament

    return plan_tournament(arena, session, title).run()
