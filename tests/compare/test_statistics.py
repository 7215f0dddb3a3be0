import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.api import OLS
from statsmodels.stats.contingency_tables import mcnemar

from livingarena.engine.compare.evidence import ComparisonTerms, Design, PairedResults, difference
from livingarena.engine.compare.looks import RISK, _critical_values, plan_looks, power
from livingarena.engine.compare.results import Item, Look, Pair
from livingarena.engine.stats.paired import Paired, student


def paired(gained, lost, n):
    return Paired(enumerate([1] * gained + [-1] * lost + [0] * (n - gained - lost)))


def evidence(changes, margin=0.03, looks=None, per_match=1):
    items = tuple(Item(at // per_match, 1, at % per_match + 1, 1, "D1", None) for at in range(len(changes)))
    baseline, candidate = (
        {
            item.id: "wrong" if change == bad else "correct"
            for item, change in zip(items, changes, strict=True)
        }
        for bad in (1, -1)
    )
    design = Design(items, tuple(looks or plan_looks(margin, len(items))))
    return PairedResults(ComparisonTerms("old", "new", margin), design, baseline, candidate)


@pytest.mark.parametrize(("gained", "lost", "n"), [(20, 45, 600), (0, 7, 300), (9, 0, 200), (30, 30, 100)])
def test_a_bound_is_where_the_score_test_found_by_search_just_rejects(gained, lost, n):
    def score(delta):
        def unlikely(q):
            return -stats.multinomial.logpmf(
                [gained, lost, n - gained - lost], n, [q + delta, q, 1 - 2 * q - delta]
            )

        ends = (max(0, -delta) + 1e-12, (1 - delta) / 2 - 1e-12)
        q = optimize.minimize_scalar(unlikely, bounds=ends, options={"xatol": 1e-10}).x
        return (gained - lost - n * delta) / math.sqrt(n * (2 * q + delta * (1 - delta)))

    figure, t = paired(gained, lost, n), stats.t.isf(0.025, n - 1)
    assert (score(figure.low(1.96)), score(figure.high(1.96))) == pytest.approx((t, -t), abs=0.002)


def test_the_upper_bound_reaches_zero_where_mcnemars_test_does():
    z = math.sqrt(mcnemar([[5000, 45], [20, 500]], exact=False, correction=False).statistic)
    assert paired(20, 45, 5565).high(z) == pytest.approx(0, abs=1e-5)


def test_models_that_never_differ_still_get_bounds_with_width():
    assert -0.3 < paired(0, 0, 20).low(1.645) < -0.1 < -0.03 < paired(0, 0, 200).low(1.645) < 0
    assert paired(0, 30, 30).low(2) == -1 < paired(0, 30, 30).high(2) < -0.5


def test_one_match_gives_no_bounds():
    figure = Paired([("only", -1)] * 50)
    assert (figure.low(2), figure.high(2)) == (-1, 1)


def test_the_design_effect_agrees_with_cluster_robust_errors():
    rng = np.random.default_rng(0)
    matches = rng.integers(40, size=300)
    changes = np.where(rng.random(300) < 0.6, rng.integers(-1, 2, 40)[matches], 0)
    model = OLS(changes, np.ones(300))
    ratio = (model.fit(cov_type="cluster", cov_kwds={"groups": matches}).bse / model.fit().bse)[0] ** 2
    assert ratio > 2
    assert Paired(zip(matches.tolist(), changes.tolist(), strict=True)).design_effect == pytest.approx(
        ratio, 0.01
    )


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 500])
@pytest.mark.parametrize("z", [1.645, 2.5])
def test_student_is_close_to_scipy_and_never_much_narrower(z, freedom):
    ratio = student(z, freedom) / stats.t.isf(stats.norm.sf(z), freedom)
    assert 0.995 < ratio < (1.02 if freedom >= 5 else 2.5)


def test_critical_values_reproduce_pococks_constant():
    # Five equal looks at a one-sided 2.5% have the constant 2.413 (Pocock, 1977).
    sizes = np.arange(1, 6)
    walk = np.minimum.outer(sizes, sizes) / np.sqrt(np.outer(sizes, sizes))
    spent = [1 - stats.multivariate_normal(cov=walk[:k, :k], seed=0).cdf([2.413] * k) for k in sizes]
    assert spent[-1] == pytest.approx(0.025, abs=2e-4)
    assert _critical_values(sizes * 100, spent) == pytest.approx([2.413] * 5, abs=0.005)


@pytest.mark.parametrize("ends", [(40,), (2300,), (150, 160, 1500, 9000)])
def test_all_looks_together_stay_within_the_risk_however_often_questions_are_added(ends):
    looks = []
    for end in ends:
        looks += plan_looks(0.03, end, looks)
    sizes, low_risk, high_risk, low_z, high_z = np.array(looks).T
    assert (np.diff(sizes) > 0).all() and set(ends) <= set(sizes)
    steps = np.random.default_rng(0).normal(size=(200_000, len(sizes))) * np.sqrt(np.diff(sizes, prepend=0))
    for risk, z in ((low_risk, low_z), (high_risk, high_z)):
        assert (steps.cumsum(1) / np.sqrt(sizes) > z).any(1).mean() == pytest.approx(risk[-1], abs=0.0015)
        assert RISK / 2 <= risk[-1] < RISK


@pytest.mark.parametrize(
    ("pattern", "verdict"),
    [
        ([0] * 99 + [-1], "held"),
        ([0] * 8 + [-1] * 2, "regressed"),
        ([0] * 5 + [1] * 2, "held"),
        ([-1, 1] * 24 + [-1, 0], "inconclusive"),
    ],
)
def test_the_verdict_follows_the_bounds(pattern, verdict):
    found = evidence((pattern * 300)[:1500])
    assert (found.verdict, found.next_look) == (verdict, None)


def test_a_sure_drop_within_the_margin_is_held():
    found = evidence(([0] * 49 + [-1]) * 20, margin=0.05, looks=plan_looks(0.05, 1000)[-1:])
    assert found.looks[-1].high < 0
    assert found.verdict == "held"


def test_answers_after_the_verdict_do_not_change_it():
    found = evidence([-1] * 50 + [1] * 2000)
    assert (found.verdict, found.used, len(found.looks)) == ("regressed", 50, 1)


def test_a_look_waits_for_every_answer_before_it():
    whole = evidence([-1] * 200)
    late = whole.design.items[7]
    found = PairedResults(whole.terms, whole.design, whole.baseline, whole.candidate.copy())
    del found.candidate[late.id]
    assert (found.verdict, found.looks, found.missing(200)) == ("inconclusive", (), [(late, "new")])


def test_questions_aimed_at_a_model_cannot_carry_the_verdict_for_the_other():
    def measured(aimed_at, results):
        fair = [Pair(Item(at, 1, 1, 1, "D1", None), "correct", "correct") for at in range(50)]
        pairs = fair + [Pair(Item(at, 2, 1, 1, "D1", aimed_at), *results) for at in range(20)]
        return difference(pairs, [pair.item for pair in pairs])

    assert measured("baseline", ("wrong", "correct")).low < -0.03
    assert measured(None, ("wrong", "correct")).low > 0
    assert measured("candidate", ("correct", "wrong")).high > 0
    assert measured("baseline", ("correct", "wrong")).high < 0


def test_false_alarms_stay_rare_when_a_matchs_questions_go_together():
    rng, looks = np.random.default_rng(0), plan_looks(0.03, 400)

    def trial():
        by_match = rng.choice([-1, 0, 1], 50, p=[0.1, 0.8, 0.1])
        return evidence(by_match.repeat(8).tolist(), looks=looks, per_match=8).verdict

    assert Counter(trial() for _ in range(120))["regressed"] <= 6


def test_the_drop_said_to_be_detectable_is_detected_about_nine_times_in_ten():
    rng, looks = np.random.default_rng(0), plan_looks(0.03, 300)
    drop = power(evidence([0] * 300).design.items, looks, 0.03, 880, 1000).detectable_drop
    hard = rng.normal(0, 2.5, 50_000)
    old, new = (
        optimize.brentq(lambda skill, goal=goal: stats.logistic.cdf(skill - hard).mean() - goal, 0, 9)
        for goal in (0.88, 0.88 - drop)
    )

    def trial():
        faced = rng.choice(hard, 300)
        before, after = (rng.logistic(size=300) < skill - faced for skill in (old, new))
        return evidence((after.astype(int) - before).tolist(), looks=looks).verdict

    assert 0.84 < Counter(trial() for _ in range(150))["regressed"] / 150 < 0.96
    few = evidence([0] * 3).design
    assert power(few.items, few.looks, 0.03, 0, 0).detectable_drop is None
    assert power([], [], 0.03, 0, 0).detectable_drop is None


def test_the_promise_holds_when_the_questions_come_from_few_matches():
    rng, design = np.random.default_rng(0), evidence([0] * 80, per_match=10).design
    drop = power(design.items, design.looks, 0.03, 1000, 1000).detectable_drop
    trials = ((-(rng.random(80) < drop).astype(int)).tolist() for _ in range(200))
    found = Counter(evidence(each, looks=design.looks, per_match=10).verdict for each in trials)
    assert found["regressed"] / 200 > 0.85


@pytest.mark.parametrize(("changes", "verdict"), [([0] * 800, "held"), ([-1] * 40 + [0] * 760, "regressed")])
def test_a_verdict_must_survive_its_gaps(changes, verdict):
    whole = evidence(changes[::-1], looks=[Look(800, 0.05, 0.05, 1.645, 1.645)])

    def with_gaps(count):
        gaps = {item.id: "undecided" for item in whole.design.items[:count]}
        return replace(whole, candidate={**whole.candidate, **gaps})

    assert [with_gaps(count).verdict for count in (0, 3, 40)] == [verdict, verdict, "inconclusive"]
