import math

import numpy as np
import pytest

from livingarena.engine.stats.gaps import LEAST_GAP, Misses, log_bayes_factor, log_evidence

RISK = 0.05


def ever_confirmed(inside_rate, outside_rate, runs, looks=15):
    """The share of runs that reach the bar at any look, when questions go to whichever side helps most."""
    rng, confirmed = np.random.default_rng(0), 0
    for _ in range(runs):
        inside = outside = Misses()
        for _ in range(looks):
            more = 6 if inside.rate > outside.rate else 2
            inside = inside.plus(Misses(int(rng.binomial(more, inside_rate)), more))
            outside = outside.plus(Misses(int(rng.binomial(8 - more, outside_rate)), 8 - more))
            if log_evidence(inside, outside) >= -math.log(RISK):
                confirmed += 1
                break
    return confirmed / runs


@pytest.mark.parametrize("rate", [0.0, 0.1, 0.45, 0.85])
def test_the_largest_gap_that_is_no_weakness_is_seldom_confirmed_however_often_one_looks(rate):
    assert ever_confirmed(rate + LEAST_GAP, rate, runs=200) <= RISK


def test_a_large_gap_is_confirmed():
    assert ever_confirmed(0.8, 0.15, runs=60) >= 0.95


@pytest.mark.parametrize(("inside", "outside"), [((30, 30), (0, 0)), ((30, 30), (30, 30)), ((0, 0), (0, 50))])
def test_misses_show_nothing_without_controls_that_do_better(inside, outside):
    assert log_evidence(Misses(*inside), Misses(*outside)) < -math.log(RISK)


def test_the_bayes_factor_follows_the_gap():
    rest = Misses(10, 100)
    assert log_bayes_factor(Misses(), rest) == pytest.approx(0, abs=1e-9)
    assert log_bayes_factor(Misses(1, 10), rest) < -2
    assert log_bayes_factor(Misses(9, 10), rest) > 8
