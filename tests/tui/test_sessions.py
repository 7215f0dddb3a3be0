import json
import shutil

import pytest

from livingarena.engine.operations.status import summarise
from livingarena.engine.paths import sessions_dir
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.sessions.library import saved_paths
from livingarena.engine.sessions.reader import Session
from livingarena.tui.roster.model_form import ModelForm
from livingarena.tui.sessions.exporting import FORMS
from livingarena.tui.sessions.screen import SessionsScreen
from livingarena.tui.watch.screen import WatchScreen
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from tests.tui.conftest import screen_text, until
from tests.tui.driving import at_home, browser, fill, pick, screen, sees
from tests.tui.test_roster import PRICE, roster


@pytest.fixture
def small():
    path = sessions_dir() / "small.db"
    Run(path, tournament, roster().arena()).start().result()
    return path


async def test_enter_replays_the_session_that_matches_the_filter(played, small):
    async with at_home() as pilot:
        await browser(pilot)
        await sees(pilot, "15/15")
        await pilot.press("slash", *"owl", "enter")
        assert "small" not in screen_text(pilot.app)
        await pilot.press("y", "enter")
        watching = await screen(pilot, WatchScreen)
        assert (watching.session_feed.path, watching.session_feed.run, pilot.app.clipboard) == (
            played,
            None,
            str(played),
        )


async def test_renaming_refuses_a_taken_name_and_deleting_asks_first(small):
    shutil.copy2(small, small.with_stem("taken"))
    small.touch()
    async with at_home() as pilot:
        page = await browser(pilot)
        await pilot.press("n")
        await screen(pilot, Ask)
        await fill(pilot, "taken")
        await sees(pilot, 'There is already a session "taken"')
        await fill(pilot, "決" * 100)
        await until(pilot, lambda: "already" not in screen_text(pilot.app))
        await fill(pilot, "決勝 2")
        await until(pilot, lambda: page.chosen.name == "決勝 2")
        await pilot.press("d")
        await screen(pilot, Confirm)
        await pilot.press("enter")
        assert len(saved_paths()) == 2
        await pilot.press("d")
        await screen(pilot, Confirm)
        await pilot.press("y")
        await until(pilot, lambda: len(page.summaries) == 1)
    assert [path.stem for path in saved_paths()] == ["taken"]


async def test_a_session_found_by_the_filter_stays_in_sight_under_a_new_name(small):
    async with at_home() as pilot:
        page = await browser(pilot)
        await pilot.press("slash")
        await fill(pilot, small.stem)
        await pilot.press("n")
        await screen(pilot, Ask)
        await fill(pilot, "final")
        await until(pilot, lambda: page.chosen and page.chosen.name == "final")


async def test_every_export_is_written_and_none_replaces_a_file_unasked(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with at_home() as pilot:
        page = await browser(pilot)
        for form in (*FORMS, FORMS[2]):
            again = (tmp_path / f"small{form.ending}").exists()
            await pilot.press("e")
            (await screen(pilot, Choose)).focused.highlighted = FORMS.index(form)
            await pilot.press("enter")
            await screen(pilot, Ask)
            await pilot.press("enter")
            if again:
                await screen(pilot, Confirm)
                await pilot.press("n")
            await until(pilot, lambda: not page.busy)
    assert again
    empty = [form.ending for form in FORMS if not (tmp_path / f"small{form.ending}").stat().st_size]
    assert all("failures" in ending for ending in empty)
    lines = (tmp_path / "small.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["round"] for line in lines] == [1, 2, 1, 2]
    assert "<html" in (tmp_path / "small.html").read_text(encoding="utf-8")


async def test_a_session_that_ran_out_of_money_goes_on_with_a_new_budget():
    path = sessions_dir() / "poor.db"
    Run(path, tournament, roster(PRICE, budget=0.001).arena()).start().result()
    async with at_home() as pilot:
        await browser(pilot)
        await sees(pilot, "unfinished")
        await pilot.press("r")
        assert "Cost" in (await screen(pilot, Ask)).text.plain
        await fill(pilot, "")
        await sees(pilot, "This session has a budget")
        await fill(pilot, "25")
        await until(pilot, lambda: pilot.app.runs and pilot.app.runs[0].done)
    with Session(path) as session:
        assert (summarise(path).state, session.arena.budget) == ("finished", 25)


async def test_a_new_model_joins_a_session(small):
    async with at_home() as pilot:
        await browser(pilot)
        await pilot.press("a")
        await screen(pilot, Choose)
        await pick(pilot, "Another model")
        await sees(pilot, "Where does it run?")
        await pick(pilot, "a simulated model")
        await screen(pilot, ModelForm)
        await fill(pilot, "late")
        await until(pilot, lambda: pilot.app.runs and pilot.app.runs[0].done)
    saved = summarise(small)
    assert (saved.players, saved.finished_games) == (("a", "b", "sim:late"), 3)


async def test_a_running_session_can_be_followed_but_not_changed():
    run = Run(sessions_dir() / "going.db", tournament, roster().arena())
    try:
        async with at_home() as pilot:
            await browser(pilot)
            await sees(pilot, "● running")
            await pilot.press("d", "n", "r", "a")
            assert isinstance(pilot.app.screen, SessionsScreen)
            assert "Delete" not in screen_text(pilot.app)
            run.start()
            await sees(pilot, "✓ finished")
    finally:
        assert run.started
        run.wait()


async def test_a_file_that_is_no_session_is_listed_with_the_reason():
    sessions_dir().mkdir(parents=True)
    (sessions_dir() / "[red]junk.db").write_text("not a session", encoding="utf-8")
    async with at_home() as pilot:
        await browser(pilot)
        await sees(pilot, "[red]junk ✗ unreadable")
        await pilot.press("enter", "i", "e")
        assert isinstance(pilot.app.screen, SessionsScreen)
