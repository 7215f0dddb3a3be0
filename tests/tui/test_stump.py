import shutil
from pathlib import Path

import pytest
from textual import events

import livingarena
from livingarena.engine.config.files import load_arena
from livingarena.engine.paths import sessions_dir
from livingarena.engine.sessions.arena_files import remember_arena_file
from livingarena.engine.sessions.questions import question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.tui.home import HomeScreen
from livingarena.tui.stump.screen import StumpScreen
from livingarena.tui.watch.screen import WatchScreen
from tests.tui.conftest import SMALL, until
from tests.tui.driving import at_home, browser, fill, screen, sees


def saved_probe(folder):
    """Runs a small probe of the example's two bots, and saves it as "support"."""
    example = shutil.copytree(Path(__file__).parents[2] / "examples" / "support", folder / "support")
    path = sessions_dir() / "support.db"
    livingarena.run(load_arena(example / "arena.toml", games=1, rounds=1), path)
    remember_arena_file(path, example / "arena.toml")
    return path


@pytest.fixture
def probe(tmp_path):
    return saved_probe(tmp_path)


async def begin(pilot):
    await pilot.press("b")
    await sees(pilot, "Which probe or bank")
    await pilot.press("enter")
    await sees(pilot, "Your name is saved")
    await fill(pilot, "Dana")
    return await screen(pilot, StumpScreen)


async def ask(pilot, text):
    stump = pilot.app.screen
    pilot.app.post_message(events.Paste(text))
    await pilot.press("enter")
    await until(pilot, lambda: stump.asked and all(pane.given for pane in stump.panes))


async def test_a_marked_question_joins_the_bank_and_a_draft_outlasts_leaving(probe):
    async with at_home(size=SMALL) as pilot:
        stump = await begin(pilot)
        await ask(pilot, "[b]Do you sell boats?")
        await pilot.press("w", "w", "w", "enter")
        await sees(pilot, "No reply is marked right")
        await pilot.press("N", "o", "enter")
        await sees(pilot, "1 question kept, 1 stumped a system")
        assert stump.kept.results == {"[b]Do you sell boats?": {"current": "wrong", "stale": "wrong"}}

        await pilot.press("H", "i", "escape")
        await screen(pilot, HomeScreen)
        assert pilot.app.runs[0].stopped is None
        assert (await begin(pilot)).question.text == "Hi"
    with Session(probe) as session:
        [question] = session.ledger().bank.imported()
        text = question_texts(session)[question.id]
    assert (text.gold, text.source) == ("No", "the app, typed by Dana")


async def test_it_opens_from_the_saved_sessions_and_from_a_replay(probe):
    async with at_home() as pilot:
        await browser(pilot)
        await pilot.press("b")
        await sees(pilot, "Your name is saved")
        await pilot.press("escape", "enter")
        watch = await screen(pilot, WatchScreen)
        await until(pilot, lambda: watch.session_feed.loaded)
        await pilot.press("b")
        await sees(pilot, "Your name is saved")
        await fill(pilot, "Dana")
        await screen(pilot, StumpScreen)
        await ask(pilot, "Do you sell boats?")
        await pilot.press("r", "enter")
        await sees(pilot, "Kept as question 0.1.1")
        await pilot.press("escape")
        await until(pilot, lambda: watch.session_feed.ledger.bank.imported())


async def test_a_tournament_is_refused_with_a_reason(played):
    async with at_home() as pilot:
        await pilot.press("b")
        await sees(pilot, "Type the path of a session")
        await fill(pilot, played)
        await sees(pilot, "Only a probe or a bank")
