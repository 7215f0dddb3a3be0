import shutil
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.config.files import load_arena
from livingarena.engine.paths import sessions_dir
from livingarena.engine.sessions.library import saved_paths
from livingarena.tui.insights.screen import InsightsScreen
from livingarena.tui.roster.draft import Roster, last_roster
from livingarena.tui.roster.model_form import ModelForm
from livingarena.tui.roster.screen import RosterScreen
from livingarena.tui.watch.screen import WatchScreen
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from tests.tui.conftest import LARGE, SMALL, screen_text, until
from tests.tui.driving import at_home, browser, fill, pick, screen, sees


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "support", tmp_path / "support")
    monkeypatch.chdir(tmp_path / "support")
    Path("policies/refunds.md").rename("policies/[b]refunds.md")


@pytest.fixture
def played():
    # With direct questions alone, whichever round a test opens has a quote.
    arena = load_arena("arena.toml", games=2)
    direct = arena.changed(subject=arena.subject.model_copy(update={"kinds": ("direct",)}))
    return livingarena.run(direct, sessions_dir() / "probe.db")


async def test_from_a_folder_to_a_probe_on_the_local_models():
    Path("empty").mkdir()
    async with at_home(size=SMALL) as pilot:
        await screen_after(pilot, pick(pilot, "Test on my documents"), Ask)
        await fill(pilot, "empty")
        await sees(pilot, "holds no document")
        await fill(pilot, "policies")
        await screen(pilot, RosterScreen)
        await pilot.press("s")
        await screen(pilot, Confirm)
        for words in ("4 documents, 8 passages", "Judged by SmolLM3-3B", "Download and start"):
            await sees(pilot, words)


async def screen_after(pilot, step, kind):
    await step
    return await screen(pilot, kind)


async def test_adding_your_own_function_makes_a_probe_that_plays():
    start = Roster.of(livingarena.load_arena({"players": ["sim:a", "sim:b"], "games": 1, "rounds": 3}), "own")
    async with at_home(lambda home: home.edit(start.with_term("documents", "policies"))) as pilot:
        await screen(pilot, RosterScreen)
        await screen_after(pilot, pilot.press("a"), Choose)
        await screen_after(pilot, pick(pilot, "your own function"), ModelForm)
        await screen_after(pilot, fill(pilot, "bot.py:current"), RosterScreen)
        await sees(pilot, "3 answerers, 2 askers")
        await screen_after(pilot, pilot.press("s"), WatchScreen)
        await sees(pilot, "match 6/6")
        await until(pilot, lambda: not pilot.app.going)
    assert last_roster().arena().answerers == ("sim:a", "sim:b", "current")
    assert livingarena.open_session(saved_paths()[0]).standings()["current"].faced > 5


async def test_editing_a_model_keeps_a_system_prompt_of_several_lines():
    table = {"provider": "sim", "model": "a", "system_prompt": "One.\n\n\tTwo."}
    start = Roster.of(livingarena.load_arena({"players": ["a", "sim:b"], "models": {"a": table}}), "own")
    async with at_home(lambda home: home.edit(start)) as pilot:
        await screen(pilot, RosterScreen)
        form = await screen_after(pilot, pilot.press("e"), ModelForm)
        form.query_one("#open_book").value = "no"
        await screen_after(pilot, pilot.press("enter"), RosterScreen)
    spec = last_roster().models["a"]
    assert (spec.system_prompt, spec.open_book) == (table["system_prompt"], False)


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_a_replay_shows_every_tab_and_page_without_the_files(played, size):
    shutil.rmtree("policies")
    async with at_home(lambda home: home.shell.replay(played.path), size) as pilot:
        await screen(pilot, WatchScreen)
        await sees(pilot, "The weak spot")
        await pilot.press("]")
        await sees(pilot, "Quote")
        await pilot.press("0", "right", "right", "m", "$", "]")
        await sees(pilot, "questions put to all")
        await pilot.press(*"]]]]")
        insights = await screen_after(pilot, pilot.press("i"), InsightsScreen)
        await sees(pilot, "stale Weak in warranty")
        seen = ""
        while "In warranty.md" not in seen and insights.page != "model:stale":
            await pilot.press("]")
            seen += screen_text(pilot.app)
        assert "[b]refunds" in seen and "Elo" not in seen and "D1" not in seen


async def test_overruling_asks_whose_answer(played):
    first = next(row for row in played.rounds() if row["others"])
    other = first["others"][0]
    before = played.standings()[other["answerer"]].correct
    async with at_home(lambda home: home.shell.replay(played.path)) as pilot:
        watch = await screen(pilot, WatchScreen)
        await until(pilot, lambda: watch.open)
        await screen_after(pilot, pilot.press("slash"), Ask)
        await screen_after(pilot, fill(pilot, first["question"]), WatchScreen)
        await until(pilot, lambda: watch.round_list.keys and watch.round_filter)
        await pilot.press("g")
        await screen_after(pilot, pilot.press("o"), Choose)
        await screen_after(pilot, pick(pilot, other["answerer"]), Ask)
        await fill(pilot, "Checked")
        await until(pilot, lambda: watch.session_feed.ledger.reviews)
    change = 1 if other["outcome"] == "hit" else -1
    assert played.standings()[other["answerer"]].correct == before + change


async def test_adding_to_a_saved_probe_asks_for_the_arena_file(played):
    async with at_home() as pilot:
        await browser(pilot)
        await screen_after(pilot, pilot.press("a"), Choose)
        await pick(pilot, "sim:judge-1")
        await sees(pilot, "Where is current, stale defined?")
        await screen_after(pilot, fill(pilot, "arena.toml"), Confirm)
        await screen_after(pilot, pilot.press("enter"), WatchScreen)
        await sees(pilot, "match 12/12")
        await until(pilot, lambda: not pilot.app.going)
    assert len({row.faced for row in played.standings().players}) == 1
