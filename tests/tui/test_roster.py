import os
import tomllib
from pathlib import Path

import pytest

from harness.servers import Fault, MockVendor
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.config.files import load_arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.operations.status import list_sessions
from livingarena.engine.sessions.library import saved_paths
from livingarena.tui.roster.draft import Roster, last_roster, remember_roster
from livingarena.tui.roster.model_form import Catalogue, ModelForm
from livingarena.tui.roster.screen import RosterScreen
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm, ErrorDialog
from tests.tui.conftest import SMALL, screen_text, until
from tests.tui.driving import at_home, fill, pick, screen, sees

PRICE = {"input": 1.0, "output": 4.0}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def roster(price=None, **terms):
    models = {name: {"provider": "sim", "model": name, "price": price} for name in ("a", "b", "c")}
    settings = {"players": ["a", "b"], "judges": ["c"], "models": models, "games": 1, "rounds": 2}
    return Roster.of(parse_arena(settings | terms), "trial")


def editing(start, size=SMALL):
    return at_home(lambda home: home.edit(start), size)


async def test_the_first_start_says_which_keys_are_set_and_never_shows_one(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-very-secret")
    async with at_home(size=SMALL) as pilot:
        for words in ("✓ anthropic", "✗ openai", "Current models", "9.6 GB", "The demo", "lacks 3 keys"):
            await sees(pilot, words)
        assert "secret" not in screen_text(pilot.app)


async def test_a_pasted_key_is_used_but_neither_shown_nor_saved(monkeypatch, home):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    async with at_home() as pilot:
        await pilot.press("K")
        await screen(pilot, Choose)
        await pick(pilot, "openai")
        await screen(pilot, Ask)
        await pilot.press(*"sk-zq9")
        assert "zq9" not in screen_text(pilot.app)
        await pilot.press("enter")
        await sees(pilot, "Current models")
        await pilot.press("r")
        await screen(pilot, RosterScreen)
        await pilot.press("space")
    assert os.environ["OPENAI_API_KEY"] == "sk-zq9"
    assert last_roster()
    assert not any(b"zq9" in path.read_bytes() for path in home.rglob("*") if path.is_file())


async def test_the_local_game_states_its_download_and_fetches_nothing_unasked(home):
    async with at_home() as pilot:
        await sees(pilot, "A local game")
        await pick(pilot, "A local game")
        dialog = await screen(pilot, Confirm)
        assert "9.6 GB" in dialog.text.plain
        await pilot.press("n")
        assert not pilot.app.runs
    assert not (home / "models").exists()


async def test_the_papers_roster_shows_its_notes_and_will_not_start_without_keys():
    async with at_home() as pilot:
        await sees(pilot, "The paper's roster")
        await pick(pilot, "paper")
        await sees(pilot, "Games 180")
        await pilot.press("j", "j")
        await sees(pilot, "* Served by Gemini 3.6 Flash")
        await pilot.press("s")
        assert (await screen(pilot, Ask)).heading == "OPENAI_API_KEY is not set"
        await pilot.press("escape")
    assert not saved_paths()


async def test_ticks_and_terms_change_the_estimate_and_are_remembered():
    async with editing(roster(PRICE)) as pilot:
        await sees(pilot, "Games 1")
        await pilot.press("x")
        await sees(pilot, "A panel of 2 judges could tie")
        await pilot.press("x", "j", "j", "space", "tab", "right")
        await sees(pilot, "Games 6")
        await pilot.press("down", "down", "enter")
        await screen(pilot, Ask)
        await fill(pilot, "lots")
        await sees(pilot, '"lots" cannot be a budget')
        await fill(pilot, "$12,50")
        await pilot.press("down", "space", "down", "left", "down", "right", "down", "right")
    arena = last_roster().arena()
    assert (arena.players, arena.judges, arena.games, arena.budget) == (("a", "b", "c"), ("c",), 2, 12.5)
    assert (arena.self_play, arena.pace, arena.pairing, arena.max_games) == (True, "thrifty", "adaptive", 10)


async def test_a_click_ticks_a_judge():
    async with editing(roster()) as pilot:
        page = await screen(pilot, RosterScreen)
        await pilot.click("ModelRows", offset=(11, 3))
        assert page.roster.judges == ("c", "b")


async def test_a_paid_run_shows_its_cost_and_waits_for_a_yes():
    async with editing(roster(PRICE)) as pilot:
        await screen(pilot, RosterScreen)
        await pilot.press("s")
        dialog = await screen(pilot, Confirm)
        assert all(word in dialog.text.plain for word in ("Calls", "Cost      $", "no budget is set"))
        await pilot.press("escape")
        assert not saved_paths()
        await pilot.press("s")
        await screen(pilot, Confirm)
        await pilot.press("y")
        await until(pilot, lambda: pilot.app.runs and pilot.app.runs[0].done)
    [saved] = list_sessions()
    assert (saved.state, saved.players) == ("finished", ("a", "b"))


async def test_a_budget_with_an_unpriced_model_says_how_to_fix_it_in_the_app():
    table = {"provider": "openai-compatible", "model": "x", "base_url": "http://127.0.0.1:9/v1"}
    async with editing(roster(budget=5).with_model("a", ModelSpec(**table))) as pilot:
        await sees(pilot, "The price of a is unknown")
        await pilot.press("s")
        await screen(pilot, ErrorDialog)
        await sees(pilot, "edit the model on the roster.")
    assert not saved_paths()


async def test_a_model_is_listed_tested_added_edited_and_removed():
    replies = [Fault("bad_key"), '{"status": "ok"}', '{"status": "ok"}']
    with MockVendor(lambda seen: replies.pop(0), models=("first", "[b]second")) as vendor:
        async with editing(roster()) as pilot:
            page = await screen(pilot, RosterScreen)
            await pilot.press("a")
            await screen(pilot, Choose)
            await pick(pilot, "openai-compatible")
            await screen(pilot, ModelForm)
            await pilot.press("down", "down")
            await fill(pilot, vendor.settings("openai-compatible", "any")["base_url"], "ctrl+l")
            await screen(pilot, Catalogue)
            await pilot.press(*"sec", "enter")
            await screen(pilot, ModelForm)
            await pilot.press("ctrl+r")
            await sees(pilot, "was refused access")
            await pilot.press("ctrl+r")
            await sees(pilot, "It replied in")
            await pilot.press(*["down"] * 4, "2", "enter")
            await sees(pilot, "Only one of the two prices")
            await pilot.press("down", "8", "enter")
            await sees(pilot, "2 / 8")
            assert page.roster.players == ("a", "b", "[b]second")
            await pilot.press("t")
            await sees(pilot, "It replied in")
            await pilot.press("e")
            await screen(pilot, ModelForm)
            await pilot.press("down")
            await fill(pilot, "a")
            await sees(pilot, "There is already a model called a")
            await fill(pilot, "mine")
            await screen(pilot, RosterScreen)
            assert page.roster.arena().spec("mine").price.output == 8
            assert page.roster.players == ("a", "b", "mine")
            await pilot.press("d")
            await screen(pilot, Confirm)
            await pilot.press("y")
            await until(pilot, lambda: "mine" not in page.roster.offered())
            assert page.roster.players == ("a", "b")


async def test_the_next_model_of_a_server_starts_with_its_address_but_not_its_key():
    address = "http://127.0.0.1:9/v1"
    first = ModelSpec(provider="openai-compatible", model="one", base_url=address, api_key_env="MY_KEY")
    async with editing(roster().with_model("one", first)) as pilot:
        page = await screen(pilot, RosterScreen)
        await pilot.press("a")
        await screen(pilot, Choose)
        await pick(pilot, "openai-compatible")
        await screen(pilot, ModelForm)
        await fill(pilot, "two")
        await until(pilot, lambda: "two" in page.roster.players)
        added = page.roster.arena().spec("two")
        assert (added.base_url, added.api_key_env) == (address, None)


async def test_saving_keeps_what_the_form_does_not_show_and_a_copy_of_the_comments():
    written = '# mine\nplayers = ["sim:a", "sim:b"]\nseed = 7\n[models.idle]\nprovider = "sim"\nmodel = "x"\n'
    Path("cup.toml").write_text(written, encoding="utf-8")
    async with editing(Roster()) as pilot:
        page = await screen(pilot, RosterScreen)
        await pilot.press("o")
        await screen(pilot, Ask)
        await pilot.press("c")
        await sees(pilot, "cup.toml")
        await pilot.press("right", "enter")
        await sees(pilot, "2 players")
        await pilot.press("tab", "left", "w")
        await screen(pilot, Ask)
        await pilot.press("enter")
        assert "has comments" in (await screen(pilot, Confirm)).text.plain
        await pilot.press("y")
        await sees(pilot, "cup.toml.1.bak")
        await pilot.press("y")
        await until(pilot, lambda: pilot.app.clipboard)
        assert tomllib.loads(pilot.app.clipboard)["games"] == 3
    saved = load_arena("cup.toml")
    assert saved == page.roster.arena()
    assert (saved.games, saved.seed, list(saved.models)) == (3, 7, ["idle"])
    assert Path("cup.toml.1.bak").read_text(encoding="utf-8") == written


def test_a_file_of_models_alone_opens_with_nobody_ticked():
    Path("m.toml").write_text('[models.mine]\nprovider = "ollama"\nmodel = "x"\n', encoding="utf-8")
    opened = Roster.load(Path("m.toml"))
    assert (opened.players, list(opened.models), opened.terms) == ((), ["mine"], {})


def test_models_that_the_user_defined_stay_on_offer_in_the_next_roster():
    spec = parse_arena({"players": ["ollama:x", "ollama:y"]}).spec("ollama:x")
    remember_roster(Roster().with_model("mine", spec))
    later = roster().with_spares_of(last_roster())
    assert "mine" in later.offered()
    assert "mine" not in later.arena().models
    assert later.toggled("players", "mine").arena().spec("mine") == spec


async def test_a_file_of_answers_is_added_by_its_path(tmp_path):
    (file := tmp_path / "nightly.csv").write_text("id,response\nq1,Paris\n")
    async with at_home() as pilot:
        await pilot.press("r", "a")
        await pick(pilot, "a log or a batch job")
        await fill(pilot, file, then="ctrl+r")
        await sees(pilot, "its file has 1 answer")
        await pilot.press("enter")
        await until(pilot, lambda: hasattr(pilot.app.screen, "roster"))
        added = pilot.app.screen.roster
    assert "nightly" in added.answerers and added.models["nightly"].model == str(file)
