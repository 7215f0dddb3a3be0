"""Turns an arena into a run on the screen. Nothing is paid for or downloaded until the user agrees."""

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
    """Returns the arena of the app's demo, whose simulated models take a moment to reply."""
    from livingarena.engine.providers.sim.fields import demo_arena

    return demo_arena(DEMO_LATENCY, matches_at_once=16, games=2)


async def start(page: Page, arena: Arena, title: str, from_command: bool = False) -> None:
    """Asks the user to agree to a run if needed, and then starts it. Call this in a flow.

    With `from_command`, the user is asked only before a download, and an error ends the app.
    """
    try:
        page.shell.play(await agreed_run(page, arena, title, from_command))
    except ArenaError as error:
        report = page.shell.refuse if from_command else page.shell.show_error
        report(error)


async def agreed_run(
    page: Page, arena: Arena, title: str, from_command: bool = False, session: Path | None = None
) -> "Run[Any]":
    """Asks for missing keys and for consent to any cost, and returns a run that has not been started."""
    await ask_for_keys(page, map(arena.spec, arena.names))
    found = await asyncio.to_thread(_quote, arena)
    if found.download if from_command else found.needs_consent:
        yes = "Download and start" if found.download else "Start"
        await page.ask(Confirm("Start this run?", found.in_full(), yes))
    elif found.questions:
        page.app.notify(found.questions, title="Your questions", timeout=_PREVIEW_SECONDS)
    run = await asyncio.to_thread(_new_run, found.arena, title, session)
    show_outlook(page, run.outlook)
    return run


def show_outlook(page: Page, outlook: Sequence[str]) -> None:
    """Shows notifications of what has changed since the session's last run, and what this run will cost."""
    for paragraph in outlook:
        page.app.notify(paragraph, timeout=_PREVIEW_SECONDS)


def _quote(arena: Arena) -> "Quote":
    from livingarena.engine.play.readiness import check_models
    from livingarena.tui.roster.quote import quote_for_new

    found = quote_for_new(arena)
    check_models(found.arena, found.arena.names)
    return found


def _new_run(arena: Arena, title: str, session: Path | None) -> "Run[Any]":
    from livingarena.engine.operations.jobs import plan_tournament

    return plan_tournament(arena, session, title).run()
