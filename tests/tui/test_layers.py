"""Keys that arrive together, screens that close under others, and workers that fail."""

import asyncio

import pytest

from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.reader import Session
from livingarena.tui.sessions import exporting
from livingarena.tui.watch.screen import WatchScreen
from livingarena.tui.widgets.dialogs import Confirm
from livingarena.tui.widgets.help import HelpScreen
from tests.tui.conftest import all_keys_taken, running, until
from tests.tui.driving import at_home, screen, sees
from tests.tui.random_keys import resize, send
from tests.tui.vendors import held_vendor
from tests.tui.watching import watching


def stack(app):
    return " ".join(type(shown).__name__ for shown in app.screen_stack[1:])


async def burst(pilot, *keys):
    send(pilot.app, *keys)
    await all_keys_taken(pilot.app)


@pytest.mark.parametrize(
    ("keys", "screens"),
    [
        ("ctrl+p f1 ctrl+p", "HomeScreen Palette"),
        ("ctrl+p pagedown", "HomeScreen Palette"),
        ("ctrl+t pagedown", "HomeScreen ThemePicker"),
        ("ctrl+t ctrl+t f1 f1", "HomeScreen ThemePicker"),
        ("s escape escape escape", "HomeScreen"),
        ("ctrl+p s e s s enter", "HomeScreen SessionsScreen"),
    ],
)
async def test_keys_that_arrive_together_do_what_they_would_one_by_one(keys, screens):
    async with at_home() as pilot:
        await burst(pilot, *keys.split())
        assert stack(pilot.app) == screens


async def test_text_that_is_typed_ahead_goes_to_the_dialog_that_its_first_key_opens(played):
    async with watching(played) as (pilot, watch):
        await burst(pilot, "slash", *"quod", "enter")
        assert (watch.round_filter.text, stack(pilot.app)) == ("quod", "WatchScreen")


async def test_a_list_with_no_room_can_be_paged():
    async with at_home() as pilot:
        resize(pilot.app, 6, 2)
        await burst(pilot, "ctrl+t", "pagedown", "pageup")
        assert stack(pilot.app) == "HomeScreen ThemePicker"


async def test_a_dialog_closes_only_itself_and_only_once():
    async with at_home() as pilot:
        answers = []
        await pilot.app.push_screen(dialog := Confirm("Sure?", ""), answers.append)
        await burst(pilot, "f1")
        dialog.dismiss(True)
        dialog.dismiss(None)
        assert isinstance(pilot.app.screen, HelpScreen)
        await burst(pilot, "escape")
        await until(pilot, lambda: answers)
        assert (answers, stack(pilot.app)) == ([True], "HomeScreen")


async def test_the_app_can_end_while_a_screen_opens(played):
    async with running() as pilot:
        pilot.app.replay(played)
        pilot.app.exit()
        while pilot.app.is_running:
            await asyncio.sleep(0.01)
    assert pilot.app.return_code == 0


async def test_a_bug_in_a_worker_is_shown_and_the_run_goes_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(exporting, "_write", lambda *_: 1 / 0)
    with held_vendor() as (vendor, arena, release):
        async with running() as pilot:
            pilot.app.play(run := await asyncio.to_thread(Run, tmp_path / "held.db", tournament, arena))
            await screen(pilot, WatchScreen)
            await until(pilot, lambda: vendor.in_flight)
            await burst(pilot, "e", "enter", "enter")
            await sees(pilot, "ZeroDivisionError")
            assert "Traceback" in pilot.app.faults.pop()
            release.set()
            await until(pilot, lambda: run.done)
    assert not run.stopped
    with Session(run.path) as session:
        assert {call.ending for call in session.facts(CallEnded)} == {"complete"}
