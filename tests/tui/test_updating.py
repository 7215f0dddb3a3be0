"""Bringing a session up to date in the app."""

from dataclasses import replace
from pathlib import Path

import pytest

from harness.measures import rows
from livingarena.engine.config.files import load_arena
from livingarena.engine.operations.jobs import plan_tournament
from livingarena.engine.paths import sessions_dir
from livingarena.engine.providers.base import Reply, Usage
from livingarena.engine.sessions.arena_files import arena_file_of, remember_arena_file
from livingarena.engine.sessions.library import delete_session, rename_session
from livingarena.tui.roster.draft import Roster, remember_roster
from livingarena.tui.watch.screen import WatchScreen
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from tests.cli.conftest import command
from tests.tui.conftest import SMALL, until
from tests.tui.driving import at_home, browser, fill, pick, screen, sees
from tests.tui.watching import Held, one_game, watching

__all__ = ["command"]
ARENA = 'questions = ["gold.csv"]\nanswerers = ["sim:bot"]\njudges = ["sim:judge"]\n'
PRICED = '[models."sim:judge"]\nprovider = "sim"\nmodel = "judge"\nprice = { input = 1, output = 2 }\n'


def write_questions(count):
    Path("gold.csv").write_text(
        "question,gold\n" + "".join(f"What is {n} + {n}?,{2 * n}\n" for n in range(count))
    )


def answers(path):
    return rows(path, "SELECT count(*) FROM calls WHERE purpose = 'answer'")[0][0]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A finished session on five questions, whose file now has eight."""
    monkeypatch.chdir(tmp_path)
    Path("arena.toml").write_text(ARENA)
    write_questions(5)
    plan_tournament(load_arena("arena.toml"), path := sessions_dir() / "weekly.db").run().start().result()
    write_questions(8)
    return path


async def finished(pilot):
    await until(pilot, lambda: pilot.app.runs and pilot.app.runs[-1].done)
    await until(
        pilot, lambda: isinstance(pilot.app.screen, WatchScreen) and not pilot.app.screen.session_feed.going
    )


async def test_the_file_is_asked_for_once_and_only_what_changed_is_paid_for(saved):
    async with at_home(size=SMALL) as pilot:
        await browser(pilot)
        await pilot.press("U")
        await screen(pilot, Ask)
        await fill(pilot, "missing.toml")
        await sees(pilot, "Cannot read")
        await fill(pilot, "arena.toml")
        await screen(pilot, Confirm)
        await sees(pilot, "Your questions: 3 added.")
        before = saved.read_bytes()
        await pilot.press("escape", "U")
        await screen(pilot, Choose)
        await pick(pilot, "arena.toml")
        await screen(pilot, Confirm)
        assert saved.read_bytes() == before
        await pilot.press("enter")
        await finished(pilot)
        await pilot.press("ctrl+p", *"update", "enter")
        await screen(pilot, Choose)
        await pilot.press("enter")
        await sees(pilot, "is up to date")
    assert answers(saved) == 8 and b"arena.toml" not in saved.read_bytes()


async def test_the_last_roster_is_offered_and_a_cost_asks_for_the_budget(saved):
    Path("arena.toml").write_text(ARENA + PRICED)
    remember_roster(Roster.of(load_arena("arena.toml"), "mine"))
    async with at_home(size=SMALL) as pilot:
        await browser(pilot)
        await pilot.press("U")
        await screen(pilot, Choose)
        await pick(pilot, "mine")
        await screen(pilot, Ask)
        await sees(pilot, "3 added")
        await fill(pilot, "7")
        await finished(pilot)
        assert pilot.app.runs[-1].arena.budget == 7
    assert answers(saved) == 8


async def test_the_run_command_shows_what_changed_and_its_cost(saved):
    async with at_home(
        lambda home: home.run_arena_file(load_arena("arena.toml"), Path("arena.toml"), saved)
    ) as pilot:
        await sees(pilot, "Your questions: 3 added.")
        await sees(pilot, "To do: 3 questions")
        await finished(pilot)
    assert answers(saved) == 8 and arena_file_of(saved) == Path("arena.toml").resolve()


def test_the_command_line_remembers_the_file_and_the_record_follows_the_session(saved, command):
    assert command("run", "arena.toml", "--session", saved).code == 0
    renamed = rename_session(saved, "monthly")
    assert (arena_file_of(saved), arena_file_of(renamed)) == (None, Path("arena.toml").resolve())
    delete_session(renamed)
    assert arena_file_of(renamed) is None
    remember_arena_file(saved, Path("gone.toml"))
    assert arena_file_of(saved) is None


async def test_a_new_version_that_a_server_reports_is_announced(tmp_path):
    script = Held()

    def override(model, request):
        if model != "judge-one":
            return None
        reply = Reply("complete", script.reply(model, request), usage=Usage(1000, 100))
        return replace(reply, reported_model="v2" if len(script.requests("validate", model)) > 3 else "v1")

    script.override = override
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, _):
        await sees(pilot, "Saved results are out of date")
        await sees(pilot, "v2")
