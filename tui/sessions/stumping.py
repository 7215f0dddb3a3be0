"""The flow that opens "Stump my bot" on a saved session."""

import asyncio
import getpass
from contextlib import suppress
from pathlib import Path

from textual.content import Content

from livingarena.engine.config.files import load_models
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.models import ModelSource
from livingarena.engine.operations.status import Summary, list_sessions
from livingarena.engine.operations.stumping import plan_stumping, systems_to_stump
from livingarena.engine.paths import config_dir
from livingarena.engine.sessions.arena_files import arena_file_of
from livingarena.engine.sessions.file import SUFFIX
from livingarena.engine.text import one_line
from livingarena.tui.roster.api_keys import ask_for_keys
from livingarena.tui.roster.models import download_size
from livingarena.tui.sessions.continuing import arena_and_spent
from livingarena.tui.sessions.defining import defined_again
from livingarena.tui.shell.settings import remember
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.user_input import PathSuggester, file_path

_TITLE = "Stump my bot"
_ABOUT = "You ask your systems a question and mark their replies. It then joins the session's tests."
_LAST_NAME = "last-name"
_LONGEST_NAME = 80


async def choose_session(page: Page) -> Path:
    """Asks which saved session to open "Stump my bot" on, and returns its path. Call it in a flow."""
    sessions = await asyncio.to_thread(list_sessions)
    choices: list[tuple[Content, Path | str]] = [
        (safe.fit(safe.line(found.name, "bold").pad_left(1), 34) + _systems_of(found), found.path)
        for found in sessions
        if found.is_probe and found.state != "running"
    ]
    title = "Which probe or bank are your questions for?"
    if choices:
        chosen = await page.ask(Choose(title, [*choices, (Content(" Another session…"), "typed")], _ABOUT))
        if isinstance(chosen, Path):
            return chosen
    text = f'{_ABOUT}\n\nType the path of a session. To make one, choose "Test on my documents" first.'

    def check(typed: str) -> None:
        systems_to_stump(arena_and_spent(file_path(typed))[0])

    return file_path(await page.ask(Ask(title, text, check=check, suggester=PathSuggester(SUFFIX))))


def _systems_of(session: Summary) -> Content:
    return safe.line(", ".join(session.players), "$muted", 28).pad_left(2)


async def open_stumping(page: Page, path: Path, config: ModelSource = None) -> None:
    """Asks for the person's name and for consent to any cost, and opens the screen. Call it in a flow.

    Without a `config`, the systems are defined by the arena file from which the session was last run.
    """
    saved, _ = await asyncio.to_thread(arena_and_spent, path)
    systems = {name: saved.spec(name) for name in systems_to_stump(saved)}
    config = (
        config or await asyncio.to_thread(_on_record, path, systems) or await defined_again(page, systems)
    )
    await ask_for_keys(page, (spec for spec in systems.values() if not spec.from_session))
    text = "Your name is saved in the session, with your questions and marks."
    person = one_line(await page.ask(Ask(_TITLE, text, _usual_name(), "Start", check=_check)), _LONGEST_NAME)
    remember(_LAST_NAME, person)
    plan = await asyncio.to_thread(plan_stumping, path, person, config)
    paid = ", ".join(map(plan.arena.label, plan.paid))
    download = download_size(systems.values())
    notes = [
        f"Calls to {paid} cost money, and count against the session's limit." if paid else "",
        f"The systems need a download of {download}." if download else "",
    ]
    if any(notes):
        await page.ask(Confirm(_TITLE, " ".join(filter(None, notes)), "Start"))
    page.shell.stump(await asyncio.to_thread(plan.run), plan.sitting)


def _on_record(path: Path, systems: dict[str, ModelSpec]) -> Path | None:
    """Returns the arena file from which this user last ran the session, if it still has the systems."""
    with suppress(ArenaError):
        if file := arena_file_of(path):
            needed = {name for name, spec in systems.items() if spec.from_session}
            return file if needed <= load_models(file).models.keys() else None
    return None


def _usual_name() -> str:
    with suppress(OSError, UnicodeError):
        return (config_dir() / _LAST_NAME).read_text("utf-8")
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return ""


def _check(name: str) -> None:
    if not name:
        raise ArenaError("No name is given.", "Type one, so that others know whose questions these are.")
