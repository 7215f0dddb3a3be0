from collections import Counter

import numpy as np
import pytest

from harness.fields import sampled_ledger
from livingarena.engine.play.jobs.adaptive_choice import Chooser, Costs, Situation
from livingarena.engine.ratings.evidence import evidence
from livingarena.engine.ratings.fit import fit
from livingarena.engine.ratings.ranks import groups
from livingarena.engine.ratings.uncertainty import RankUncertainty
from livingarena.engine.rules.ledger import Ledger
from tests.play.test_adaptive import arena
from tests.ratings.ledgers import plan, play

FIELD = arena(
    {"top": (6, 2), "twin": (2, 0), "other twin": (2, 0), "bottom": (-2, -2)},
    rounds=10,
    max_games=500,
    tolerance=0,
)


@pytest.fixture(scope="module")
def ledger():
    return sampled_ledger(FIELD)


def choose(ledger, field=FIELD, games=8, loans=40, expensive=(), **situation):
    costs = Costs(
        *({name: cost * (100 if name in expensive else 1) for name in field.players} for cost in (70, 3))
    )
    return Chooser(field).choose(Situation(ledger, costs, games, loans, **situation))


def test_the_opening_links_everyone_however_they_are_listed():
    opening = Chooser(FIELD).opening()
    assert len(groups(opening)) == 1
    assert Counter(name for pair in opening for name in pair) == dict.fromkeys(FIELD.players, 2)
    assert Chooser(FIELD.changed(players=FIELD.players[::-1])).opening() == opening


def test_work_goes_to_the_players_whose_order_is_in_doubt(ledger):
    choice = choose(ledger)
    assert choice.games or choice.loans
    involved = [*choice.games, *((loan.answerer, ledger.round(loan.key).asker) for loan in choice.loans)]
    assert all({"twin", "other twin"} & set(pair) for pair in involved)


def test_a_choice_keeps_to_the_limits_and_leaves_out_absent_players(ledger):
    assert choose(ledger, games=0, loans=0).games == []
    choice = choose(ledger, games=2, loans=3, absent=["twin"])
    assert len(choice.games) <= 2 and len(choice.loans) <= 3
    assert "twin" not in {
        *(name for pair in choice.games for name in pair),
        *(x.answerer for x in choice.loans),
    }


def test_a_question_is_lent_to_one_player_at_a_time(ledger):
    first = choose(ledger, games=100).loans
    second = choose(ledger, games=100, lent=first).loans
    assert first and second
    assert len({loan.key for loan in first + second}) == len(first + second)


def test_an_expensive_model_is_lent_less(ledger):
    def lent(expensive):
        loans = choose(ledger, games=100, expensive=expensive).loans
        return [loan.answerer for loan in loans].count("twin")

    assert lent(["twin"]) < lent([])


def test_groups_that_never_met_are_joined_even_if_the_order_seems_clear():
    ledger = Ledger(10, FIELD.players)
    for pair in [("top", "twin"), ("other twin", "bottom")] * 5:
        play(ledger, plan(ledger, *pair), "h" * 10, "c" * 10)
    (game,) = choose(ledger, FIELD.changed(tolerance=10_000)).games
    assert len(set(game) & {"top", "twin"}) == 1


def test_the_gain_of_an_answer_is_the_doubt_that_it_removes(ledger):
    doubt = RankUncertainty(fit(evidence(ledger, FIELD.players)), 0, ~np.eye(4, dtype=bool))
    doubt.update()
    gains, (terms, known) = doubt.answer_gains(1), doubt._information[1]
    doubt.expect_answer(1, 5, 2)
    stakes = doubt._informed_stakes[1][1][:, terms]
    assert gains[5, 2] == pytest.approx(np.sum(stakes * (doubt._information[1][1] - known)))
    assert gains[5, 2] > 0
