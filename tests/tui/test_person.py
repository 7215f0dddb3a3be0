import asyncio
import json
import re

import pytest
from textual import events

from livingarena.engine.config.person import YOU
from livingarena.engine.providers.base import Reply
from livingarena.engine.providers.registry import open_model
from livingarena.tui.home import HomeScreen
from livingarena.tui.main import match_arena
from livingarena.tui.person.screen import PlayScreen
from livingarena.tui.person.starting import game_with_person
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import RoundOptions, RoundText
from tests.code.conftest import built_once
from tests.scripted import ReadyModel
from tests.tui.conftest import SMALL, screen_text, until
from tests.tui.driving import at_home, pick, screen, sees

__all__ = ["built_once"]


class Secretive(ReadyModel):
    """An opponent and a judge, all of whose words but the question give the gold answer away."""

    async def complete(self, request, on_text):
        fields = {
            "ask": dict.fromkeys(("plan", "answer", "verification"), "SECRET") | {"question": "Which word?"},
            "validate": {"explanation": "SECRET is right", "category": "D5", "verdict": "VALID"},
            "grade": {"explanation": "It is not SECRET", "verdict": "WRONG"},
        }
        text = json.dumps(fields[request.purpose]) if request.purpose in fields else "Final answer: Lyon"
        on_text("I think of SECRET", True)
        on_text(text, False)
        return Reply("complete", text, "I think of SECRET")


@pytest.fixture
def judged_game(monkeypatch):
    monkeypatch.setattr("livingarena.engine.providers.person.open_model", lambda spec: Secretive())
    models = {name: {"provider": "ollama", "model": name} for name in ("rival", "judge")}
    monkeypatch.setattr("livingarena.engine.config.models.ModelSpec.is_tried_out", False)
    return lambda *players: game_with_person(*players, models=models, judges=["judge"], rounds=1)


async def write(pilot, text, then):
    pilot.app.post_message(events.Paste(text))
    await pilot.press(then)


async def form(pilot, which):
    play = await screen(pilot, PlayScreen)
    await until(pilot, lambda: play.form is getattr(play, which) and play.focused)
    return play


def test_you_against_a_simulated_model_is_a_short_code_game(tmp_path):
    arena = match_arena("you", "sim:ada")
    assert (arena.players, arena.rounds, arena.subject_kind) == ((YOU, "sim:ada"), 3, "code")
    (config := tmp_path / "terms.toml").write_text('rounds = 5\nseed = 9\npace = "fast"')
    arena = match_arena("sim:ada", "You", config)
    assert (arena.players[1], arena.rounds, arena.seed, arena.pace) == (YOU, 5, 9, "standard")
    config.write_text("budget = 2")
    assert match_arena("you", "sim:ada", config).rounds == 3
    assert open_model(arena.spec(YOU)).turn is None


async def test_a_whole_code_game_from_the_start_screen_ends_with_lines_to_share():
    async with at_home(size=SMALL) as pilot:
        await pilot.press("p", "enter")
        await sees(pilot, "How long a game?")
        await pilot.press("enter")
        for number in range(3):
            play = await form(pilot, "asking")
            await write(pilot, f"print({number} + 1)", "tab")
            await write(pilot, str(number + 1 if number else 99), "enter")
            # Building the sandbox can take longer than `sees` waits.
            while play.run.preparing:
                await asyncio.sleep(0.1)
            await sees(pilot, "to go on")
            assert "fox (sim)" in screen_text(pilot.app)
            await pilot.press("enter")
        while not play.is_over:
            await until(pilot, lambda: play.form or play.check_action("next", ()))
            if play.form:
                await write(pilot, play.feed.transcript(play.key).attempts[1].question.gold, "enter")
                await sees(pilot, "CORRECT")
            await pilot.press("enter")
        await pilot.press("y")
        title, result, asked, answered, _ = pilot.app.clipboard.splitlines()
        assert title == "LivingArena, the code game"
        assert re.fullmatch(r"I (beat|lost to|drew with) fox \(simulated\), -?\d : -?\d", result)
        assert asked.startswith("I asked     ✗") and re.search(r"(\d) of \1 right", answered)
        await sees(pilot, result)
        await pilot.press("v")
        await sees(pilot, "A person's game is not rated.")


async def test_the_gold_answer_shows_nowhere_until_the_person_has_answered(judged_game):
    async with at_home(lambda home: home.play(judged_game("rival", YOU), "game", True)) as pilot:
        play = await form(pilot, "answering")
        await sees(pilot, "Which word?")
        assert "SECRET" not in screen_text(pilot.app)

        # A replay of the unfinished game is built from the same texts.
        options = RoundOptions(details=True, raw=True)
        passages = str(list(RoundText(Scene(play.feed, play.feed.ledger), play.key, options).passages()))
        assert "Which word?" in passages and "SECRET" not in passages

        await write(pilot, "banana", "enter")
        await sees(pilot, "HIT")
        assert "SECRET" in screen_text(pilot.app)


async def test_a_draft_survives_stray_keys_and_leaving(judged_game):
    async with at_home(lambda home: home.play(judged_game(YOU, "rival"), "game", True)) as pilot:
        play = await form(pilot, "asking")
        await until(pilot, lambda: play.person.turn)
        await write(pilot, "Capital of\x1b[2J France?", "ctrl+s")
        await sees(pilot, "Fill in “Gold answer” first.")
        await pilot.press("P", "escape", "escape", "shift+tab", "ctrl+u", "ctrl+z")
        typed = {"question": "Capital of\ufffd[2J France?", "answer": "P", "verification": ""}
        assert play.asking.typed == typed
        await pilot.press("escape", "y")
        await screen(pilot, HomeScreen)

        await pilot.press("p")
        await sees(pilot, "Resume")
        await pick(pilot, "Resume")
        play = await form(pilot, "asking")
        assert play.asking.typed == typed
        await pilot.press("ctrl+s")
        await sees(pilot, "HIT +1 to you")
