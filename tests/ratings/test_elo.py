import csv

import evalica
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livingarena.engine.ratings.elo import GameResult, elo, elo_change, elo_history
from livingarena.engine.ratings.resample import RESAMPLES, elo_intervals, generator
from livingarena.engine.rules.ledger import Ledger
from tests.data import public_data
from tests.ratings.ledgers import finish, ledger_of, plan, play

SCORES = {"left": 1.0, "tie": 0.5, "right": 0.0}
WINNERS = {1.0: evalica.Winner.X, 0.5: evalica.Winner.Draw, 0.0: evalica.Winner.Y}
any_games = st.lists(
    st.builds(
        lambda names, score: GameResult(*names[:2], score),
        st.permutations("abcde"),
        st.sampled_from([*WINNERS]),
    ),
    min_size=1,
    max_size=40,
)


def rows(name):
    with public_data("ratings", name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["food", "llmfao"])
def test_reproduces_the_published_tables(name):
    games = [GameResult(row["left"], row["right"], SCORES[row["winner"]]) for row in rows(f"{name}.csv")]
    golden = {r["item"]: float(r["score"]) for r in rows(f"{name}-golden.csv") if r["algorithm"] == "elo"}
    assert elo(games, k=4, start=1000) == pytest.approx(golden, abs=1e-9)


@given(any_games, st.sampled_from([4, 32]), st.sampled_from([0, 1500]))
def test_agrees_with_evalica(games, k, start):
    firsts, seconds, scores = zip(*games, strict=True)
    theirs = evalica.elo(firsts, seconds, [WINNERS[score] for score in scores], initial=start, k=k)
    assert elo(games, k=k, start=start) == pytest.approx(theirs.scores.to_dict(), abs=1e-9)


@given(any_games)
def test_points_are_conserved_and_seats_do_not_matter(games):
    ratings = elo(games)
    assert sum(ratings.values()) == pytest.approx(1500 * len(ratings))
    assert elo(GameResult(second, first, 1 - score) for first, second, score in games) == pytest.approx(
        ratings
    )


def test_order_matters_to_elo():
    win, loss = GameResult("a", "b", 1), GameResult("a", "b", 0)
    assert elo([win, loss])["a"] == pytest.approx(1498.53, abs=0.005)
    assert elo([loss, win])["a"] == pytest.approx(1501.47, abs=0.005)


@given(any_games)
def test_history_and_changes_add_up_to_the_rating(games):
    ledger = ledger_of(games)
    history = elo_history(ledger)
    assert {name: line[-1] for name, line in history.ratings.items()} == elo(games)
    for at, (number, game) in enumerate(zip(history.games, games, strict=True)):
        line = history.ratings[game.first]
        assert elo_change(ledger, number) == pytest.approx(line[at + 1] - line[at])


def test_self_play_and_unfinished_games_change_nothing():
    ledger = Ledger(2, "abc")
    finish(ledger, plan(ledger, "a", "a", "self_play"), 1)
    play(ledger, plan(ledger, "a", "c"), "hh", "c")
    finish(ledger, plan(ledger, "b", "a"), 0)
    assert [elo_change(ledger, number) for number in (1, 2, 3, 4)] == [None, None, -16, None]
    history = elo_history(ledger)
    assert (history.games, history.ratings) == ([3], {"a": [1500, 1516], "b": [1500, 1484]})


def test_intervals_are_those_of_resamples_rated_one_by_one():
    games = [
        GameResult("a", "b", 1),
        GameResult("b", "c", 0.5),
        GameResult("c", "a", 0),
        GameResult("b", "a", 1),
    ] * 3
    rng = generator(7)
    drawn = np.array([rng.integers(len(games), size=RESAMPLES) for _ in games]).T
    tables = [elo(games[at] for at in resample) for resample in drawn]
    for name, interval in elo_intervals(games, seed=7).items():
        expected = np.percentile([table.get(name, 1500) for table in tables], [2.5, 97.5])
        assert interval[:2] == pytest.approx(expected)
