"""Watching a run of the app's own."""

import asyncio
import re

import pytest

from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Reply
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.tui.roster import starting
from livingarena.tui.watch.screen import WatchScreen
from livingarena.tui.widgets.dialogs import Ask, Confirm, ErrorDialog
from tests.scripted import question, vote
from tests.tui.conftest import SMALL, until
from tests.tui.driving import at_home, fill, pick, screen, sees
from tests.tui.watching import Held, keys, one_game, text, watching

PRICE = {"input": 10.0, "output": 100.0}


def at(purpose, *models):
    return lambda model, request: request.purpose == purpose and (not models or model in models)


def in_round(number, asker="alpha-player"):
    return lambda model, request: model == asker and f"This is round {number} " in request.user


async def test_a_round_arrives_step_by_step(tmp_path):
    script = Held()
    script.hold, script.thinking = at("ask"), "let me ponder"
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, _):
        await sees(pilot, "alpha-player (sim) is writing a question")
        await sees(pilot, "D2 hit")
        assert "let me ponder" in text(pilot) and '"question"' not in text(pilot)
        assert "gold-secret" not in text(pilot)

        script.hold = at("validate", "judge-two")
        await sees(pilot, "✓·✓")
        await sees(pilot, "Gold answer gold-secret")
        # Cut to fit, these judges' names would all be the same.
        assert re.search(r"Valid\? +✓ · ✓ +3 judges", text(pilot))

        script.hold = at("answer")
        await sees(pilot, "beta-player (sim) is answering")
        assert "no idea" not in text(pilot) and "answering" in text(pilot)

        script.hold = in_round(2)
        await sees(pilot, "● HIT +1 to alpha-player (sim) The answer was wrong, say 3 of 3 judges.")
        await sees(pilot, "round 2 of 5")
        await sees(pilot, "Round 1: ● HIT +1 to alpha-player (sim)")


async def test_the_scoreboard_shows_decay_bonus_swap_and_result(tmp_path):
    script = Held()
    script.hold = in_round(3)
    async with watching(tmp_path / "s.db", one_game(), script, SMALL) as (pilot, watch):
        await sees(pilot, "A hit is worth 1, 0.5 in Code")
        assert "● ● ▸ · ◇" in text(pilot)
        script.hold = in_round(5)
        await sees(pilot, "BONUS any hit is worth 1")
        script.hold = in_round(1, "beta-player")
        await sees(pilot, "▶ beta-player (sim) asks")
        await until(pilot, lambda: watch.open == (1, 2, 1))
        script.hold = at("nothing")
        await sees(pilot, "alpha-player (sim) wins Only hits decide a game. Elo +16.0 : -16.0")
        for words in ("4 hits, worth 3.5", "● +0.5 Round 3, Code", "Weakest in Code", "Missed there 4 of 4"):
            await sees(pilot, words)
        await sees(pilot, "alpha-player (sim) 7.5 : 0 beta-player (sim)")
        await sees(pilot, "■ End")
        assert watch.open == (1, 2, 5)


async def test_playing_along_hides_all_that_gives_the_answer_away(tmp_path):
    script = Held()
    script.hold = at("answer")
    secrets = ("gold-secret", "plan-secret", "proof-secret", "reason of seat")
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, _):
        await sees(pilot, "answering")
        await keys(pilot, "t", "y")
        assert all(each in pilot.app.clipboard for each in secrets)
        for key in ("p", "r", "t"):
            await keys(pilot, key, "y")
            assert "hidden until grading" in text(pilot)
            assert not any(each in text(pilot) + pilot.app.clipboard for each in secrets)
        await keys(pilot, "r", "k")
        script.hold = in_round(2)
        await sees(pilot, "Gold answer gold-secret")


async def test_a_set_aside_attempt_is_shown_with_its_reason(tmp_path):
    script = Held()
    refusals = [Reply("blocked", detail="policy")]
    script.override = lambda _, request: request.purpose == "ask" and refusals and refusals.pop()
    script.hold = at("grade")
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, watch):
        await sees(pilot, "↻ Attempt 1 was not scored.")
        await keys(pilot, "enter")
        await sees(pilot, watch.session_feed.ledger.match(watch.open).set_aside[0].reason)


async def test_pause_stop_and_continue_lose_nothing(tmp_path):
    script = Held()
    script.hold = in_round(2)
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, watch):
        await until(pilot, lambda: len(script.requests("ask")) == 2)
        await keys(pilot, "space")
        await sees(pilot, "Paused. 1 call in flight will finish.")
        script.hold = in_round(3)
        await sees(pilot, "Paused. No call is in flight.")
        assert len(script.requests("validate")) == 3
        await keys(pilot, "space")
        await until(pilot, lambda: len(script.requests("ask")) == 3)

        await keys(pilot, "x")
        await screen(pilot, Confirm)
        await keys(pilot, "y")
        await until(pilot, lambda: watch.session_feed.run.stopping)
        script.hold = at("nothing")
        await sees(pilot, "You stopped the run. Press c to continue.")
        await until(pilot, lambda: not watch.busy)
        await keys(pilot, "c")
        await sees(pilot, "round 10/10")
        with Session(tmp_path / "s.db") as session:
            assert session.spend().of(purpose="ask").calls == 10
        assert len(pilot.app.screen_stack) == 2 and pilot.app.runs[-1] is pilot.app.screen.session_feed.run


async def test_a_spent_budget_can_be_raised_from_the_screen(tmp_path):
    script = Held()
    config = one_game(price=PRICE, games=3, budget=3.5)
    async with watching(tmp_path / "s.db", config, script) as (pilot, watch):
        await sees(pilot, "Press c to continue.")
        assert watch.status.stopped.cause == "budget" and "of $3.50" in text(pilot)
        await keys(pilot, "c")
        await screen(pilot, Ask)
        await fill(pilot, "50")
        await sees(pilot, "round 30/30")
        with Session(watch.session_feed.path) as session:
            spent = session.spend().total.usd
        await sees(pilot, f"${spent:.2f} of $50.00")


async def test_leaving_in_mid_run_asks_first(tmp_path):
    script = Held()
    script.hold = at("ask")
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, watch):
        await sees(pilot, "asking")
        await keys(pilot, "escape")
        await screen(pilot, Confirm)
        await keys(pilot, "n")
        assert pilot.app.screen is watch and not watch.session_feed.run.stopping
        await keys(pilot, "escape")
        await screen(pilot, Confirm)
        await keys(pilot, "y")
        await until(pilot, lambda: watch.session_feed.run.stopping)
        script.hold = at("nothing")
        await until(pilot, lambda: not any(isinstance(each, WatchScreen) for each in pilot.app.screen_stack))
        with Session(watch.session_feed.path) as session:
            assert session.transcript(RoundKey(1, 1, 1)).attempts[1].question


async def test_a_download_shows_its_progress_and_its_failure(tmp_path):
    script, failing = Held(), []

    async def download(on_progress):
        while not failing:
            on_progress("Downloading SmolLM3-3B", 1_500_000_000, 6_000_000_000)
            await asyncio.sleep(0.01)
        raise ArenaError("The disk is full.", "Free some space.")

    script.on_prepare = download
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, _):
        await sees(pilot, "Downloading SmolLM3-3B")
        await sees(pilot, "1.5 GB of 6.0 GB")
        await sees(pilot, "· Play")
        failing.append(True)
        await screen(pilot, ErrorDialog)
        await keys(pilot, "escape")
        await sees(pilot, "✗ The disk is full. Free some space.")


async def test_every_wait_has_its_reason_on_screen(tmp_path):
    script = Held()
    limited = Reply("rate_limited", detail="slow down [/please]", retry_after=40)
    script.override = lambda model, _: model == "judge-two" and limited
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, watch):
        await sees(pilot, "[/please]")
        await keys(pilot, "left_square_bracket", "left_square_bracket")
        await sees(pilot, "↻ retry in")
        assert [row.role for row in watch.models.rows] == ["plays"] * 2 + ["judges"] * 3


async def test_any_match_can_be_followed_and_scrolling_stops_following(tmp_path):
    script = Held()
    script.hold = lambda _, request: "This is round 3 " in request.user
    async with watching(tmp_path / "s.db", one_game(games=3, matches_at_once=6), script) as (pilot, watch):
        await sees(pilot, "round 12/30")
        await keys(pilot, "right_square_bracket", "right_square_bracket")
        await sees(pilot, "6 in play")
        await keys(pilot, "j", "j", "j", "enter")
        assert (watch.tab, watch.open) == ("game", (2, 2, 3))
        await keys(pilot, "m")
        assert watch.open == (2, 1, 3)

        await keys(pilot, "k")
        script.hold = lambda _, request: "This is round 5 " in request.user
        await sees(pilot, "round 24/30")
        await until(pilot, lambda: watch.head.key == (2, 1, 5))
        assert watch.open == (2, 1, 2) and "not following" in text(pilot)
        await keys(pilot, "w")
        assert watch.open == (2, 1, 5)


async def test_a_review_in_mid_run_is_saved_through_the_run(tmp_path):
    script = Held()
    script.hold = in_round(3)
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, watch):
        await sees(pilot, "0.5 in Code")
        await keys(pilot, "g", "o")
        await screen(pilot, Ask)
        await fill(pilot, "it was right")
        await sees(pilot, "Overruled on review. it was right")
        assert not watch.session_feed.run.done
        with Session(watch.session_feed.path) as session:
            assert session.ledger().round(RoundKey(1, 1, 1)).review.note == "it was right"


async def test_model_text_and_names_stay_text(tmp_path):
    nasty = "split on [/] then xs[i] + ys[b] [@click=app.quit]\x1b]52;c;eA==\x07 in [a, b) [/"
    names = ("[b]a[/]", "模型" * 30 + "[/x")
    script = Held()
    replies = {"ask": question(f"D1 {nasty}", nasty), "answer": "x" * 1_000_000 + " the very end"}
    script.override = lambda _, request: replies.get(request.purpose)
    async with watching(tmp_path / "s.db", one_game(players=names, rounds=1), script) as (pilot, watch):
        await sees(pilot, "■ End")
        await keys(pilot, "g", "enter")
        await sees(
            pilot, "split on [/] then xs[i] + ys[b] [@click=app.quit]\ufffd]52;c;eA==\ufffd in [a, b) [/"
        )
        await sees(pilot, "[b]a[/] (sim) asks")
        await keys(pilot, "G", "y")
        await sees(pilot, "the very end")
        assert len(watch.round.lines) < 400 and replies["answer"] in pilot.app.clipboard
        for _ in range(6):
            await keys(pilot, "right_square_bracket")
            await sees(pilot, "[b]a[/] (sim)")
            assert "\x1b" not in text(pilot)


@pytest.mark.parametrize("size", [SMALL, (120, 40), (200, 55)])
async def test_a_long_reply_leaves_the_question_both_answers_and_the_result_in_view(tmp_path, size):
    script, names = Held(), [f"qwen3_235b_a22b_instruct_2507_step_{n}0000" for n in (14, 18)]
    replies = {
        "ask": question("D1 hit Which prime?", "seven"),
        "answer": "Hmm. " * 3000 + "\nFinal answer: nine",
    }
    script.override = lambda _, request: (replies | {"grade": vote("WRONG")}).get(request.purpose)
    script.play(tmp_path / "s.db", one_game(players=names, rounds=1))
    async with watching(tmp_path / "s.db", size=size) as (pilot, _):
        await keys(pilot, "left")
        for words in (
            "Which prime?",
            "Gold answer seven",
            "Final answer nine",
            "● HIT +1 to qwen3",
            "q Quit ? Help",
        ):
            await sees(pilot, words)
        assert re.search(r"Valid\? +✓.*✓.*✓.*Right\? +✗.*✗.*✗", text(pilot))


async def test_one_match_takes_three_choices_and_ends_with_a_rematch(monkeypatch):
    monkeypatch.setattr(starting, "DEMO_LATENCY", 0)
    async with at_home(size=SMALL) as pilot:
        for words in ("One match", "fox", "parrot"):
            await sees(pilot, words)
            await pick(pilot, words)
        await sees(pilot, "Press R for a rematch.")
        await pilot.press("R")
        await until(pilot, lambda: len(pilot.app.runs) == 2 and not pilot.app.going)
        assert [run.arena.players for run in pilot.app.runs] == [("fox", "parrot"), ("parrot", "fox")]
        assert len(pilot.app.screen_stack) == 3


async def test_the_table_has_a_provisional_order_from_the_first_round(tmp_path):
    script = Held()
    script.hold = in_round(2)
    async with watching(tmp_path / "s.db", one_game(games=2), script) as (pilot, watch):
        await sees(pilot, "Provisional order")
        await until(pilot, lambda: [row.rank for row in watch.standings.rows] == [1, 2])
        assert watch.standings.rows[0].name == "alpha-player" and "Elo" not in watch.standings.heading.plain
        script.hold = at("nothing")
        await sees(pilot, "Standings by strength")


async def test_a_download_shows_its_steps_and_the_time_left(tmp_path, monkeypatch):
    monkeypatch.setattr("livingarena.tui.watch.panes.preparation._ENOUGH", 0.2)
    script, stage = Held(), ["Reading the list"]

    async def prepare(on_progress):
        done = 0
        while stage:
            on_progress(stage[0], done := done + 10**6, 6 * 10**9)
            await asyncio.sleep(0.02)

    script.on_prepare = prepare
    async with watching(tmp_path / "s.db", one_game(), script) as (pilot, _):
        await sees(pilot, "▸ Reading the list")
        stage[0] = "Downloading the weights"
        await sees(pilot, "✓ Reading the list ▸ Downloading the weights")
        await sees(pilot, "of 6.0 GB, about")
        stage.clear()
        await sees(pilot, "wins")
