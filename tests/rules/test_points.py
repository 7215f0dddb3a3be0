from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livingarena.engine.rules.facts import GamePlanned, RoundReviewed, RoundScored
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.panel import settled
from livingarena.engine.rules.points import bonus_rounds, round_dimension
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.subjects.paper import PAPER

steps = st.tuples(
    st.sampled_from(["hit", "hit", "correct", "self_harm"]), st.sampled_from(["D1", "D2", "D3"])
)
matches = st.lists(steps, min_size=10, max_size=10)
EASY = [("correct", "D1")] * 10


def game_facts(one, two):
    facts = [GamePlanned(1, "a", "b", "round_robin")]
    for match, rounds in enumerate((one, two), 1):
        facts += [RoundScored(1, match, at, 1, *step, True, None) for at, step in enumerate(rounds, 1)]
    for seq, fact in enumerate(facts, 1):
        fact.seq = seq
    return facts


def ledger_of(one, two=EASY):
    return Ledger(len(one), facts=game_facts(one, two))


def points(ledger):
    return [(scored.asker_tenths, scored.answerer_tenths) for scored in ledger.rounds]


def papers_net(rounds):
    """Computes the asker's points minus the answerer's directly from the rules, as a reference."""
    hits, net = Counter(), Fraction(0)
    for number, (outcome, dimension) in enumerate(rounds, 1):
        if outcome != "hit":
            net -= 1
            continue
        earlier = hits[dimension]
        net += 1 if number > 8 or earlier < 2 else Fraction(1, 2) if earlier == 2 else Fraction(1, 5)
        hits[dimension] += 1
    return net


def test_hits_decay_by_dimension_and_bonus_rounds_pay_in_full():
    played = [("hit", dimension) for dimension in ("D1", "D1", "D1", "D2", "D1", "D1")]
    played += [("self_harm", "D2"), ("correct", "D2"), ("hit", "D1"), ("hit", "D1")]
    worth = [(10, 0), (10, 0), (5, 0), (10, 0), (2, 0), (2, 0), (-10, 0), (0, 10), (10, 0), (10, 0)]
    assert points(ledger_of(played))[:10] == worth


def test_equal_nets_draw_though_floats_would_differ():
    one = [("hit", "D1")] * 6 + [("hit", "D2")] * 2 + [("correct", "D1")] * 2
    two = [("hit", "D2")] * 2 + [("hit", "D1")] * 6 + [("self_harm", "D1")] * 2
    assert ledger_of(one, two).games[1].score == 0.5


@pytest.mark.parametrize(("rounds", "bonus"), [(10, [9, 10]), (3, []), (5, [5]), (16, [14, 15, 16])])
def test_the_last_fifth_are_bonus_rounds(rounds, bonus):
    assert list(bonus_rounds(rounds)) == bonus


@given(matches, matches)
def test_a_game_goes_to_the_higher_net(one, two):
    net = papers_net(one) - papers_net(two)
    game = ledger_of(one, two).games[1]
    assert game.tenths[0] - game.tenths[1] == net * 10
    assert game.score == (0.5 if net == 0 else net > 0)
    assert ledger_of(two, one).games[1].score == 1 - game.score


@given(matches, st.integers(1, 10), st.sampled_from(["correct", "wrong", "strike"]))
def test_a_review_scores_as_if_played_so_and_can_be_undone(one, number, ruling):
    ruled = list(one)
    ruled[number - 1] = ({"wrong": "hit", "strike": "self_harm"}.get(ruling, ruling), one[number - 1][1])
    ledger = ledger_of(one)
    before = ledger.as_of()
    ledger.apply(RoundReviewed(1, 1, number, 1, 0.0, ruling, "", seq=50))
    assert points(ledger) == points(ledger_of(ruled))
    assert ledger.games[1].tenths == ledger_of(ruled).games[1].tenths
    assert ledger.round(RoundKey(1, 1, number)).played == one[number - 1][0]
    assert points(before) == points(ledger_of(one))
    ledger.apply(RoundReviewed(1, 1, number, 1, 0.0, "undo", "", seq=51))
    assert points(ledger) == points(before)


@given(matches, matches, st.integers(1, 21))
def test_a_ledger_as_it_stood_is_one_built_that_far(one, two, seq):
    past, built = ledger_of(one, two).as_of(seq), Ledger(10, facts=game_facts(one, two)[:seq])
    assert (past.rounds, past.games) == (built.rounds, built.games)
    assert bool(past.rated_games()) == (seq == 21)


@pytest.mark.parametrize(
    ("votes", "hits", "dimension"),
    [
        (["D3", "D2", "D3"], {"D2": 5}, "D3"),
        (["D4", "D2", "D3"], {"D4": 2, "D3": 1}, "D4"),
        (["D4", "D2", "D3"], {}, "D2"),
        ([None], {}, None),
    ],
)
def test_a_tied_dimension_goes_to_most_hits_then_the_lowest(votes, hits, dimension):
    assert round_dimension(PAPER, votes, hits) == dimension


@pytest.mark.parametrize("seats", [1, 3, 5])
@pytest.mark.parametrize(
    ("step", "yes", "no"), [("validate", "VALID", "INVALID"), ("grade", "CORRECT", "WRONG")]
)
def test_a_step_is_settled_just_when_no_missing_vote_could_change_it(seats, step, yes, no):
    needed = seats if step == "validate" else seats / 2
    for votes in product([yes, no, None], repeat=seats):
        fewest, most = votes.count(yes), seats - votes.count(no)
        assert settled(step, votes, seats) == (yes if fewest >= needed else no if most < needed else None)
