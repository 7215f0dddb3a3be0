"""Ruling on rounds."""

from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.tui.watch.review import ReviewScreen
from livingarena.tui.widgets.dialogs import Ask
from tests.report.sessions import written
from tests.scripted import arena
from tests.tui.conftest import until
from tests.tui.driving import fill, screen, sees
from tests.tui.watching import Held, keys, one_game, text, watching


async def rule(pilot, key, note=""):
    await keys(pilot, key)
    await screen(pilot, Ask)
    await fill(pilot, note)


async def test_a_split_grade_is_overruled_struck_and_undone(tmp_path):
    Held().play(tmp_path / "s.db", one_game())
    async with watching(tmp_path / "s.db") as (pilot, watch):
        game = watch.session_feed.ledger.games[1]
        await keys(pilot, "v")
        queue = await screen(pilot, ReviewScreen)
        await sees(pilot, "0 of 1 reviewed")
        assert queue.round_list.keys == [(1, 1, 3)] and "the lone dissent" in text(pilot)
        assert "Undo" not in text(pilot)

        await rule(pilot, "o", "the second judge is [/right]")
        await sees(pilot, "1 of 1 reviewed")
        await sees(pilot, "✓✓✓ ✗✓✗ ○ CORRECT +1 to beta-player (sim) ✎")
        await keys(pilot, "enter", "G")
        await sees(pilot, "✎ Overruled: correct. As played: hit. the second judge is [/right]")
        assert game.tenths == (70, 10)

        await rule(pilot, "d")
        await until(pilot, lambda: game.tenths == (60, 0) and not queue.busy)
        await keys(pilot, "u")
        await until(pilot, lambda: game.tenths == (75, 0))
    with Session(tmp_path / "s.db") as session:
        assert [each.ruling for each in session.ledger().reviews] == ["correct", "strike", "undo"]


async def test_decay_and_ratings_follow_a_review_at_once(tmp_path):
    same = ["D2 hit", "D2 hit", "D2 hit", "D1 correct", "D1 correct"]
    Held(alpha=same, beta=same).play(tmp_path / "s.db", one_game())
    async with watching(tmp_path / "s.db") as (pilot, watch):
        await sees(pilot, "A draw")
        await keys(pilot, "g")
        await sees(pilot, "HIT +0.5")
        await rule(pilot, "d")
        await sees(pilot, "Struck on review.")
        await keys(pilot, "w")
        await sees(pilot, "beta-player (sim) wins Only hits decide a game. Elo -16.0 : +16.0")
        assert watch.session_feed.ledger.round(RoundKey(1, 1, 3)).asker_tenths == 10
        await keys(pilot, "right_square_bracket")
        assert [row.elo for row in watch.standings.rows] == [1516, 1484]


async def test_a_veto_cannot_be_reviewed(tmp_path):
    Held().play(tmp_path / "s.db", one_game())
    async with watching(tmp_path / "s.db") as (pilot, watch):
        await keys(pilot, "g", "j", "j", "j", "o", "d")
        assert watch.scene().ledger.round(watch.open).played == "self_harm" and pilot.app.screen is watch
        assert "reason of seat 1" in text(pilot)


async def test_a_round_with_no_answer_says_why_and_can_be_struck_but_not_passed(tmp_path):
    path = written(tmp_path / "s.db", arena(), [("What is forbidden?", "blocked"), ("And this?", "correct")])
    async with watching(path) as (pilot, watch):
        await keys(pilot, "g")
        await sees(pilot, "No answer: blocked by a filter.")
        assert "no answer (blocked)" in text(pilot) and "There was no answer" in text(pilot)
        assert "Grades" not in text(pilot) and "working on it" not in text(pilot)
        await keys(pilot, "o")
        await sees(pilot, "got no answer")
        await keys(pilot, "escape")
        await rule(pilot, "d")
        await until(pilot, lambda: watch.scene().ledger.round(watch.open).outcome == "self_harm")
