from pathlib import Path

import pytest

from livingarena.engine.config.files import load_arena
from livingarena.tui.roster.draft import Roster
from livingarena.tui.widgets.dialogs import Confirm
from tests.tui.conftest import until
from tests.tui.driving import at_home, screen, sees


@pytest.fixture
def arena(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("faq.csv").write_text("Frage,Soll\n[b]Wo?,Bonn\n")
    Path("a.toml").write_text(
        'answerers = ["sim:a"]\nquestions = [{ file = "faq.csv", question = "Frage", gold = "Soll" }]'
    )
    return load_arena("a.toml")


async def test_the_roster_keeps_named_columns_and_shows_one_question(arena):
    roster = Roster.of(arena, "trial").with_term("games", 2)
    assert roster.arena().questions == arena.questions
    async with at_home(lambda home: home.edit(roster), (160, 50)) as pilot:
        await sees(pilot, '"Frage"')
        await sees(pilot, "| [b]Wo?")


async def test_a_paid_run_shows_one_question_before_it_starts(arena):
    paid = {"sim:a": {"provider": "sim", "model": "a", "price": {"input": 1.0, "output": 4.0}}}
    async with at_home(lambda home: home.play(arena.changed(models=paid), "trial")) as pilot:
        await screen(pilot, Confirm)
        await sees(pilot, "| [b]Wo?")


async def test_a_run_that_needs_no_consent_shows_one_question_as_it_starts(arena):
    async with at_home(lambda home: home.play(arena, "trial", from_command=True)) as pilot:
        await until(pilot, lambda: any("| [b]Wo?" in note.message for note in pilot.app._notifications))
