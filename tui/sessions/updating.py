"""The flows that bring a session up to date with its arena, and say first what has changed."""

import asyncio
from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import load_arena
from livingarena.engine.costs.seating import seated
from livingarena.engine.operations.jobs import plan_tournament
from livingarena.engine.play.continuing import continued
from livingarena.engine.play.opening import begins_afresh
from livingarena.engine.play.plan import Plan
from livingarena.engine.play.run import Run
from livingarena.engine.rules.spend import Tally
from livingarena.engine.sessions.arena_files import arena_file_of, remember_arena_file
from livingarena.engine.sessions.reader import Session
from livingarena.tui.roster import starting
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.draft import Roster, last_roster
from livingarena.tui.roster.quote import Quote, quote
from livingarena.tui.sessions.continuing import agreed_budget, changes_in
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from livingarena.tui.widgets.page import Cancelled, Page
from livingarena.tui.widgets.user_input import PathSuggester, file_path, short_path

_TITLE = "Bring this session up to date?"
_LONGEST_PATH = 60


async def updating_run(page: Page, path: Path) -> Run[None]:
    """Asks for the session's arena, shows what has changed, and returns the run once the user agrees."""
    source = await _choose_source(page, path)
    arena = source.arena() if isinstance(source, Roster) else await asyncio.to_thread(load_arena, source)
    found, spent = await asyncio.to_thread(_quote, plan_tournament(arena, path))
    if isinstance(source, Path):
        remember_arena_file(path, source)
    if not (found.estimate.changes or found.estimate.calls):
        page.notify(" ".join(found.estimate.outlook))
        raise Cancelled
    budget = await agreed_budget(page, _TITLE, "Update", found, spent)
    plan = plan_tournament(arena if budget is None else arena.changed(budget=budget), path)
    return await asyncio.to_thread(plan.run)


async def commanded_run(page: Page, arena: Arena, arena_file: Path, session: Path | None) -> Run[None]:
    """Returns the run for `livingarena-tui run`. The user is asked to confirm only a download."""
    plan = plan_tournament(arena, session, arena_file.stem)
    if plan.path.exists():
        found, _ = await asyncio.to_thread(_quote, plan)
        if found.estimate.calls:
            await ask_for_keys(page, map(found.arena.spec, found.arena.active))
        if found.download:
            await page.ask(Confirm(_TITLE, found.in_full() + changes_in(found), "Download and start"))
        run = await asyncio.to_thread(plan.run)
        starting.show_outlook(page, run.outlook or found.estimate.outlook)
    else:
        run = await starting.agreed_run(page, arena, arena_file.stem, from_command=True, session=plan.path)
    remember_arena_file(run.path, arena_file)
    return run


def _quote(plan: Plan[None]) -> tuple[Quote, Tally]:
    """Returns the estimated cost of bringing a session up to date, and what it has spent so far.

    The estimate is for the session's own judges and budget.
    """
    estimate = plan.estimate()
    with Session(plan.path) as session:
        afresh = begins_afresh(session, plan.arena)
        arena = seated(plan.arena) if afresh else continued(session, plan.arena)
        return quote(arena, estimate), session.spend().total


async def _choose_source(page: Page, path: Path) -> Path | Roster:
    roster = last_roster()
    files = dict.fromkeys((arena_file_of(path), roster.path if roster else None))
    choices: list[tuple[str, Path | Roster | str]] = [
        (f" {_shown(file)}", file) for file in files if file and file.is_file()
    ]
    choices += [(f" Your last roster, “{roster.title}”", roster)] if roster else []
    title, text = "Which arena does this session belong to?", "Nothing is saved or paid for until you agree."
    if choices:
        chosen = await page.ask(Choose(title, [*choices, (" Another arena file…", "typed")], text))
        if not isinstance(chosen, str):
            return chosen
    text = f"A session does not keep the paths of its files. Type the path of its arena file. {text}"
    dialog = Ask(
        title, text, check=lambda typed: load_arena(file_path(typed)), suggester=PathSuggester(".toml")
    )
    return file_path(await page.ask(dialog))


def _shown(file: Path) -> str:
    """Shortens a path to fit a dialog, keeping its end so that the file's name shows."""
    text = short_path(file)
    return text if len(text) <= _LONGEST_PATH else f"…{text[-_LONGEST_PATH:]}"
