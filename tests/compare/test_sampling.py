import numpy as np
import pytest

from harness.replay import Bank, Grading, drawn
from livingarena.engine.stats.paired import Paired
from livingarena.engine.stats.strata import cells


def test_a_whole_bank_gives_the_bounds_of_a_plain_sample():
    changes = list(enumerate([-1] * 30 + [0] * 400 + [1] * 20))
    members = [(change > 0, at % 3) for at, change in changes]
    plain, stratified = Paired(changes), Paired(changes, *cells(members, members))
    assert (stratified.low(2), stratified.high(2)) == pytest.approx((plain.low(2), plain.high(2)))


def test_a_stratum_that_was_not_sampled_allows_no_verdict():
    changes = [(at, 0) for at in range(500)]
    found = Paired(changes, *cells([(1, None)] * 500, [(1, None)] * 900 + [(2, None)] * 100))
    assert (found.low(2), found.high(2)) == (-1, 1)


def test_the_bounds_allow_for_the_luck_in_the_baselines_answers():
    """Two equal coins on a small bank, where that luck is half of the error."""
    rng, missed = np.random.default_rng(0), 0
    for _ in range(600):
        old, new = rng.integers(2, size=(2, 200)).tolist()
        sample = range(160)
        members = [(each, None) for each in old]
        found = Paired(((at, new[at] - old[at]) for at in sample), *cells(members[:160], members))
        missed += found.high(1.645) < 0
    assert 0.025 < missed / 600 < 0.075


def test_a_drop_among_the_easiest_questions_is_still_found():
    rng, groups = np.random.default_rng(0), np.repeat(["easy", "hard"], 1500)
    old = np.r_[np.ones(1500, int), rng.integers(2, size=1500)]
    new = old * (np.arange(3000) >= 150)
    assert {drawn(Bank(groups, old, new), Grading(0.8), rng)[0] for _ in range(5)} == {"regressed"}


def test_earlier_nights_make_a_verdict_cheaper():
    """The candidate's hard questions are not the baseline's, which only its earlier nights can show."""
    rng = np.random.default_rng(0)
    old = rng.integers(2, size=6000)
    chances = np.where(old ^ (rng.random(6000) < 0.2), 0.99, 0.01)
    *nights, new = (rng.random((5, 6000)) < chances).astype(int)
    bank = Bank(np.full(6000, ""), old, new)
    alone, helped = (drawn(bank, Grading(1, 1), rng, earlier=past, follow_up=False) for past in ((), nights))
    assert helped.calls < 0.7 * alone.calls
