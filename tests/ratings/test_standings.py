import dataclasses
import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings

from livingarena.engine.ratings.head_to_head import Meeting, head_to_head
from livingarena.engine.ratings.ranks import groups, tiers
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import RoundReviewed, RoundSetAside
from livingarena.engine.rules.ledger import Ledger
from tests.ratings.ledgers import finish, ledger_of, plan, play, record
from tests.ratings.test_elo import any_games

LADDER = [(first, second, 1) for first, second in itertools.combinations("abc", 2)] * 12


def test_the_papers_rank_intervals_give_its_five_tiers():
    table_3 = [(1, 1), (2, 3), (2, 3), (4, 5), (4, 5), (6, 7), (6, 8), (7, 8), (9, 10), (9, 10)]
    found = tiers({str(at): ranks for at, ranks in enumerate(table_3)})
    assert [found[str(at)] for at in range(10)] == [1, 2, 2, 3, 3, 4, 4, 4, 5, 5]


def test_a_chain_of_overlaps_does_not_hold_a_tier_together():
    assert tiers({"a": (1, 2), "b": (1, 3), "c": (3, 4), "d": (3, 4)}) == {"a": 1, "b": 1, "c": 2, "d": 2}


def test_a_clear_order_gets_a_tier_each():
    table = standings(ledger_of(LADDER, "cba"), rank_by="elo")
    rows = [(row.name, row.rank, row.rank_low, row.rank_high, row.tier) for row in table.players]
    assert rows == [("a", 1, 1, 1, 1), ("b", 2, 2, 2, 2), ("c", 3, 3, 3, 3)]
    assert (table.ranked_by, table.notes) == ("elo", ())


def test_the_order_of_finishing_does_not_matter():
    tables = []
    for order in ((1, 2), (2, 1)):
        ledger = Ledger(2)
        scores = {plan(ledger, "a", "b"): score for score in (1, 0)}
        for game in order:
            finish(ledger, game, scores[game])
        tables.append(standings(ledger))
    assert tables[0] == tables[1]
    assert tables[0]["a"].elo == pytest.approx(1498.53, abs=0.005)


def test_a_sweep_a_lone_tie_and_an_absent_player():
    table = standings(ledger_of([("a", "b", 1)] * 4 + [("c", "b", 0.5)], "abcd"), rank_by="elo")
    assert [(row.name, row.status) for row in table.players] == [
        ("a", "provisional"),
        ("c", "provisional"),
        ("b", "rated"),
        ("d", "unrated"),
    ]
    assert (table["c"].elo_low, table["c"].rank_low, table["c"].tier) == (None, None, None)
    assert (table["d"].elo, table["d"].strength, table["d"].rank, table["d"].accuracy) == (None,) * 4
    assert 1400 < table["b"].elo_low < table["b"].elo_high < 1500


@pytest.mark.parametrize("score", [1, 0.5])
def test_resamples_that_cannot_vary_give_no_interval(score):
    table = standings(ledger_of([("a", "b", score), ("b", "a", 1 - score)] * 4), rank_by="elo")
    assert {(row.status, row.elo_low, row.tier) for row in table.players} == {("provisional", None, None)}


def test_no_games_and_no_players():
    assert [row.status for row in standings(Ledger(10, "ab")).players] == ["unrated"] * 2
    assert standings(Ledger(10)).players == ()


def test_one_seed_gives_one_table():
    ledger = ledger_of(LADDER)
    assert standings(ledger, seed=-3) == standings(ledger, seed=-3) != standings(ledger, seed=4)


@pytest.mark.parametrize("rank_by", ["strength", "elo"])
@given(any_games)
@settings(max_examples=15)
def test_any_table_is_finite_and_consistent(rank_by, games):
    ledger = ledger_of(games, "abcdef")
    table = standings(ledger, rank_by=rank_by)
    json.dumps(dataclasses.asdict(table), allow_nan=False)
    rated = [row for row in table.players if row.elo is not None]
    ratings = [getattr(row, rank_by) for row in rated]
    assert table.ranked_by == rank_by and ratings == pytest.approx(sorted(ratings, reverse=True))
    assert sum(row.wins for row in rated) == sum(row.losses for row in rated)
    assert sum(row.games for row in rated) == 2 * len(games)
    for row in rated:
        if row.status == "rated":
            assert getattr(row, f"{rank_by}_low") < getattr(row, f"{rank_by}_high")
            assert 1 <= row.rank_low <= row.rank_high <= len(rated)
    quick = standings(ledger, intervals=False)
    assert {row.name: row.elo for row in quick.players} == {row.name: row.elo for row in table.players}


def test_strength_decides_the_order_unless_elo_is_asked_for():
    # `narrow` wins more games, each by one hit, and `wide` scores far more hits.
    ledger = Ledger(4)
    for _ in range(6):
        play(ledger, plan(ledger, "wide", "narrow"), "hhhh", "cccc")
        play(ledger, plan(ledger, "wide", "third"), "hhhh", "cccc")
        play(ledger, plan(ledger, "narrow", "third"), "hhcc", "hccc")
        for _ in range(2):
            play(ledger, plan(ledger, "narrow", "wide"), "hhcc", "hccc")
    by_strength, by_elo = standings(ledger), standings(ledger, rank_by="elo")
    assert [row.name for row in by_strength.players] == ["wide", "narrow", "third"]
    assert [row.name for row in by_elo.players] == ["narrow", "wide", "third"]
    assert by_strength["wide"].elo == by_elo["wide"].elo


def test_rates_count_scored_rounds_and_leave_out_self_play():
    ledger = Ledger(4)
    play(ledger, plan(ledger, "a", "b"), "hvcc", "vv")
    play(ledger, plan(ledger, "a", "a", "self_play"), "hhhh", "hhhh")
    a, b = (standings(ledger)[name] for name in "ab")
    assert (a.self_harm_rate, a.hit_rate, a.accuracy, a.status) == (1 / 4, 1 / 3, None, "unrated")
    assert (b.self_harm_rate, b.hit_rate, b.accuracy) == (1, None, 2 / 3)


def test_refusing_does_not_pass_for_skill():
    ledger = ledger_of([("a", "b", 0.5)])
    for attempt, (model, purpose) in enumerate([("b", "answer"), ("b", "grade"), ("judge", "validate")], 1):
        record(ledger, RoundSetAside(1, 1, 1, attempt, model, purpose, "blocked"))
    table = standings(ledger)
    assert [row.name for row in table.players] == ["a", "b"]
    b = table["b"]
    assert (b.set_aside, b.unanswered, b.accuracy, b.strict_accuracy) == (2, 1, 1, 2 / 3)


def test_the_table_follows_a_review():
    ledger = ledger_of([("a", "b", 1)])
    record(ledger, RoundReviewed(1, 1, 1, 1, 0.0, "strike", ""))
    a = standings(ledger)["a"]
    assert (a.elo, a.draws, a.hits, a.self_harms) == (1500, 1, 0, 1)


def test_a_note_says_when_groups_have_never_met():
    (note,) = standings(ledger_of([("a", "b", 1), ("c", "d", 0)]), label=str.upper).notes
    assert "never met" in note and "A, B; C, D" in note
    assert groups(["ab", "cd", "xy", "db"]) == [["c", "d", "a", "b"], ["x", "y"]]


def test_the_quick_form_does_not_import_numpy():
    code = (
        "import sys; from livingarena.engine.ratings.standings import standings;"
        "from tests.ratings.ledgers import ledger_of;"
        "standings(ledger_of([('a', 'b', 1)] * 6), intervals=False); print('numpy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=Path(__file__).parents[2])
    assert done.stdout.strip() == b"False"


def test_head_to_head_gives_both_sides():
    grid = head_to_head(ledger_of([("a", "b", 1), ("b", "a", 0), ("a", "a", 1), ("b", "a", 0.5)], "abc"))
    assert grid == {("a", "b"): Meeting(2, 1, 0, 4, (1, 2, 4)), ("b", "a"): Meeting(0, 1, 2, -4, (1, 2, 4))}
    assert grid["a", "b"].score == 5 / 6
