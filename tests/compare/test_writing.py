"""Comparisons that run out of questions."""

import pytest

from livingarena.engine.config.arena import parse_arena
from livingarena.engine.operations.jobs import plan_comparison, plan_resume
from livingarena.engine.operations.status import summarise
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import (
    CallEnded,
    GamePlanned,
    SampleBegun,
)
from tests.compare.arenas import PERFECT, play, write_config
from tests.compare.comparing import finish, ledger_of, read
from tests.report.sessions import played


def test_other_players_write_more_questions_only_when_asked_and_the_ratings_stay(tmp_path):
    path = play(tmp_path / "few.db", games=1, rounds=3, base=PERFECT)
    write_config(path, **PERFECT)
    table = standings(ledger_of(path)).players
    plan = plan_comparison(path, "base", "new", path.with_suffix(".toml"), margin=0.1)
    assert plan.too_few and plan.writing.writers == ("one", "two", "three")
    first = finish(path, margin=0.1)[0]
    assert (first.verdict, first.finished) == ("inconclusive", True)

    second = finish(path, margin=0.1, write_more=True)[0]
    assert second.verdict == "held"
    assert second.available - first.available == pytest.approx(plan.writing.questions, rel=0.25)
    assert standings(ledger_of(path)).players == table


def test_writing_that_is_cut_short_leaves_the_tournament_finished(tmp_path):
    path = play(tmp_path / "few.db", games=1, rounds=3, base=PERFECT)
    write_config(path, **PERFECT)
    before = summarise(path)
    run = plan_comparison(path, "base", "new", path.with_suffix(".toml"), 0.1, write_more=True).run()
    run.start(lambda facts: any(isinstance(each, GamePlanned) for each in facts) and run.stop()).result()
    assert not all(game.finished for game in ledger_of(path).games.values())
    assert (summarise(path).state, summarise(path).games) == ("finished", before.games)
    calls = len(read(path, CallEnded))
    plan_resume(path).run().start().result()
    assert len(read(path, CallEnded)) == calls
    answers = read(path, CallEnded, "model = 'new'")
    assert finish(path, margin=0.1, write_more=True)[0].verdict == "held"
    assert answers and len(read(path, SampleBegun, "model = 'new' AND role = 'fresh' GROUP BY number")) == 1


def test_nothing_is_written_if_the_questions_at_hand_settle_it(path):
    write_config(path, skill=-9)
    games = len(ledger_of(path).games)
    assert finish(path, write_more=True)[0].verdict == "regressed"
    assert len(ledger_of(path).games) == games


def test_with_no_other_player_it_offers_the_judges_and_takes_names_as_the_standings_show_them(tmp_path):
    path = played(tmp_path / "two.db", parse_arena({"players": ["sim:a", "sim:b"], "games": 1}))
    plan = plan_comparison(path, "a", " SIM:b")
    assert (plan.terms[:2], plan.has_work, plan.result().verdict) == (
        ("sim:a", "sim:b"),
        False,
        "inconclusive",
    )
    assert plan.too_few and "The judges can write" in plan.offer
