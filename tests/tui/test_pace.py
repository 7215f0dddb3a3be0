"""A watched game is shown step by step, however fast and in whatever order the engine played it."""

from collections import Counter
from contextlib import closing
from itertools import pairwise

import pytest

from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.engine.rules.types import MatchKey
from livingarena.tui.watch.state.playhead import Playhead
from livingarena.tui.watch.state.round_text import RoundOptions, RoundText
from livingarena.tui.watch.state.session_feed import SessionFeed
from tests.tui.conftest import SMALL, until
from tests.tui.driving import sees
from tests.tui.watching import Held, keys, one_game, text, watching

TICK = 0.1


@pytest.fixture(autouse=True)
def short_moments():
    """These tests keep the real pace, and turn the clock themselves."""


def field(players, **settings):
    arena = demo_arena(games=1, self_play=False)
    return arena.changed(players=arena.players[:players], matches_at_once=16, **settings)


async def played_before_the_first_frame(path, arena):
    run = Run(path, tournament, arena)
    session_feed = SessionFeed(path, run)
    head = Playhead(session_feed)
    await session_feed.load()
    run.start(session_feed.incoming.extend).result()
    while session_feed.incoming:
        session_feed.apply_incoming()
    head.tick(0)
    return head


async def replayed(path):
    session_feed = SessionFeed(path)
    await session_feed.load()
    head = Playhead(session_feed)
    head.play()
    return head


def frames(head):
    """The scene at each tick, until nothing is left to show."""
    with closing(head.session_feed.session):
        while head.playing:
            yield head.scene()
            head.tick(TICK)


def check_every_round_is_seen(head, games):
    whole, steps, ticks = head.session_feed.ledger, {}, Counter()
    for scene in frames(head):
        key = scene.followed
        steps.setdefault(key, []).append(RoundText(scene, key, RoundOptions()).step)
        ticks[key] += 1
        assert {scored.key for match in scene.ledger.games[key.game].matches for scored in match.rounds} == {
            scored.key for scored in scene.ledger.rounds if scored.key.game == key.game
        }
        assert all(scored.key <= key for scored in scene.ledger.rounds if scored.key.game == key.game)
    assert len({key.game for key in steps}) == games
    assert len(steps) == games * 2 * whole.length
    assert all(one < two for one, two in pairwise(steps) if one.game == two.game)
    for key in list(steps)[:-1]:
        vetoed = whole.round(key).outcome == "self_harm"
        wanted = ["asking", "validating", *([] if vetoed else ["answering", "grading"]), ""]
        assert [step for step in dict.fromkeys(steps[key]) if step in wanted] == wanted
        assert ticks[key] * TICK > 6
    assert head.at_end and head.scene().ledger is whole


async def test_a_game_that_took_no_time_is_shown_round_by_round(tmp_path):
    head = await played_before_the_first_frame(tmp_path / "s.db", field(2, rounds=4))
    scored = [each.key for each in head.session_feed.ledger.rounds]
    assert scored != sorted(scored), "the two matches should have been played at once"
    assert head.behind == 8 and head.scene().ledger.games[1].tenths == (0, 0) and not head.scene().rated
    check_every_round_is_seen(head, games=1)


async def test_a_replay_shows_each_game_whole_though_all_were_played_at_once(tmp_path):
    Run(tmp_path / "s.db", tournament, field(3, rounds=3)).start().result()
    check_every_round_is_seen(await replayed(tmp_path / "s.db"), games=3)


async def test_the_table_has_every_game_but_the_watched_one(tmp_path):
    head = await played_before_the_first_frame(tmp_path / "s.db", field(3, rounds=3))
    with closing(head.session_feed.session):
        assert head.scene().rated == 2 and head.key.game not in [
            game.number for game in head.scene().copy().rated_games()
        ]
        head.catch_up()
        assert head.scene().rated == 3 and head.at_end


async def test_stepping_and_swapping_keep_each_match_in_its_place(tmp_path):
    head = await played_before_the_first_frame(tmp_path / "s.db", field(2, rounds=2))
    with closing(head.session_feed.session):
        seen = []
        for by in (1, 1, 1, -1, 1):
            head.step(by)
            seen.append((head.key[1:], head.position))
        assert seen == [((1, 1), 1), ((1, 2), 2), ((2, 1), 3), ((2, 1), 2), ((2, 1), 3)]
        head.follow(MatchKey(1, 1))
        assert (head.key, head.behind) == ((1, 1, 2), 1)
        head.step(1)
        assert head.at_end and head.ended_on == (1, 2, 2)


async def test_a_slow_replay_types_the_question_and_lands_each_step(tmp_path):
    Held().play(tmp_path / "s.db", one_game())
    session_feed = SessionFeed(tmp_path / "s.db")
    await session_feed.load()
    head, seen, questions, rounds = Playhead(session_feed), [], [], []
    head.play()
    while head.playing:
        round_text = RoundText(head.scene(), head.key, RoundOptions())
        rounds.append(head.key)
        if head.key == (1, 1, 1):
            seen.append((round_text.step, len(round_text.attempt.votes)))
            questions.append(round_text.question)
        head.tick(0.05)
    session_feed.session.close()
    assert list(dict.fromkeys(seen)) == [
        ("asking", 0),
        *(("validating", votes) for votes in (0, 1, 2)),
        ("answering", 3),
        *(("grading", votes) for votes in (3, 4, 5, 6)),
        ("", 6),
    ]
    assert len(set(questions)) > 3 and all(questions[-1].startswith(each) for each in questions)
    assert list(dict.fromkeys(rounds)) == [each.key for each in session_feed.ledger.rounds]


async def test_one_key_catches_up_with_the_engine(tmp_path):
    script = Held()
    script.hold = lambda model, request: model == "beta-player" and "This is round 3 " in request.user
    async with watching(tmp_path / "s.db", one_game(), script, SMALL) as (pilot, watch):
        await sees(pilot, "round 7/10")
        await sees(pilot, "w Catch up")
        assert watch.open.match == 1 and "to show" in text(pilot)
        await keys(pilot, "w")
        assert watch.open == (1, 2, 3) and "4.5 : 0" in text(pilot) and "to show" not in text(pilot)

        script.hold = lambda *_: False
        await until(pilot, lambda: not watch.session_feed.going)
        await keys(pilot, "space")
        assert watch.head.behind and "wins" not in text(pilot) and not watch.check_action("rematch", ())
        await keys(pilot, "w")
        assert "alpha-player (sim) wins" in text(pilot) and "■ End" in text(pilot)
