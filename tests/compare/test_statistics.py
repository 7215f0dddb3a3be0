import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.api import OLS
from statsmodels.stats.contingency_tables import mcnemar

from harness.replay import with_looks
from livingarena.engine.compare import looks as planning
from livingarena.engine.compare.bounds import difference
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.looks import RISK, Spread
from livingarena.engine.compare.power import Prospect
from livingarena.engine.compare.results import Item, Look, Need, Pair
from livingarena.engine.compare.saved import ComparisonTerms, Design
from livingarena.engine.stats.paired import Paired, sign_test, student
from livingarena.engine.stats.repeated import FixedQuestions, SampledQuestions
from livingarena.engine.stats.sequential import critical_value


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
    found = PairedResults(
        ComparisonTerms("old", "new", margin), Design(items, tuple(looks or ())), baseline, candidate
    )
    return found if looks else with_looks(found)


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
    earlier = []
    for size, risk in zip(sizes, np.diff(spent, prepend=0), strict=True):
        earlier.append((size, critical_value(earlier, size, risk)))
    assert [z for _, z in earlier] == pytest.approx([2.413] * 5, abs=0.005)


@pytest.mark.parametrize(("questions", "samples"), [(40, 1), (200, 3), (200, 5), (2300, 1), (9000, 1)])
def test_all_looks_together_spend_the_risk_and_no_more(questions, samples):
    looks = [planning.first_look(0.03, questions)]
    while (last := looks[-1]).questions < questions:
        spread = Spread(0.2 / last.questions, 0.2 / questions, 0)
        looks.append(planning.look_at_more_questions(looks, 0.03, questions, spread))
    while (last := looks[-1]).samples < samples:
        now, then = ((0.03 + 0.17 / times) / questions for times in (last.samples, last.samples + 1))
        looks.append(planning.look_at_another_sample(looks, 0.03, Spread(now, now, 0), then))
    if not planning.is_last(last):
        looks[-1] = planning.closing_look(looks)
    precision = np.array([1 / (0.03 + 0.17 / look.samples) * look.questions for look in looks])
    steps = np.random.default_rng(0).normal(size=(200_000, len(looks))) * np.sqrt(
        np.diff(precision, prepend=0)
    )
    for z in ([look.low_z for look in looks], [look.high_z for look in looks]):
        assert (steps.cumsum(1) / np.sqrt(precision) > z).any(1).mean() == pytest.approx(RISK, abs=0.002)


def test_noisier_models_are_asked_more_questions_for_the_same_precision():
    quiet, noisy = (evidence(([1, -1] + [0] * zeros) * (8000 // (zeros + 2))) for zeros in (18, 4))
    assert quiet.verdict == noisy.verdict == "held" and 2.5 < noisy.used / quiet.used < 4


def test_less_risk_of_a_false_alarm_is_spent_while_a_saved_baselines_luck_is_much_of_the_noise():
    first = [Look(1000, 0.001, 0.001, 3.1, 3.1)]
    steady, lucky = (
        planning.look_at_more_questions(first, 0.03, 1200, Spread(1.1e-4, 1e-4, noise)) for noise in (0, 1e-4)
    )
    assert lucky.low_risk == steady.low_risk == steady.high_risk > 2.5 * lucky.high_risk


@pytest.mark.parametrize(("gained", "lost", "n"), [(20, 45, 600), (0, 7, 300), (9, 0, 200), (0, 0, 50)])
def test_the_bounds_for_repeats_are_tangos_when_no_repeat_differs(gained, lost, n):
    once = paired(gained, lost, n)
    repeated = SampledQuestions(list(enumerate([1] * gained + [-1] * lost + [0] * (n - gained - lost))))
    assert (repeated.low(2), repeated.high(2)) == pytest.approx((once.low(2), once.high(2)), abs=1e-6)


@pytest.mark.parametrize("whole_questions", [True, False])
def test_the_bounds_for_repeats_hold_their_error_rate(whole_questions):
    rng, missed = np.random.default_rng(0), Counter()
    for _ in range(600):
        chances = rng.beta(0.3, 0.2, 150)
        kept = rng.random(150) > 0.05 if whole_questions else 0.95
        old, new = (rng.binomial(5, rates) / 5 for rates in (chances, chances * kept))
        changes, noise = (new - old).tolist(), np.mean(old * (1 - old) + new * (1 - new)) * 5 / 4
        for scope, found, truth in (
            ("similar", SampledQuestions(list(enumerate(changes))), -0.03),
            ("these", FixedQuestions(changes, noise, 5, False), np.mean(chances * kept - chances)),
        ):
            missed.update(
                {(scope, "low"): found.low(1.645) > truth, (scope, "high"): found.high(1.645) < truth}
            )
    assert all(0.015 < times / 600 < 0.065 for times in missed.values()), missed


def test_the_sign_test_agrees_with_scipy():
    assert sign_test(3, 14) == pytest.approx(stats.binom.cdf(3, 17, 0.5))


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
    found = evidence(([0] * 49 + [-1]) * 20, margin=0.05, looks=[Look(1000, 0.05, 0.05, 1.9, 1.9)])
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
    assert (found.verdict, found.looks, found.missing(200)) == ("inconclusive", (), [Need(late, "new")])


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
    rng = np.random.default_rng(0)

    def trial():
        by_match = rng.choice([-1, 0, 1], 50, p=[0.1, 0.8, 0.1])
        return evidence(by_match.repeat(8).tolist(), per_match=8).verdict

    assert Counter(trial() for _ in range(300))["regressed"] <= 18


def test_the_drop_said_to_be_detectable_is_detected_about_nine_times_in_ten():
    rng, prospect = np.random.default_rng(0), Prospect(0.03, most_samples=1)
    drop = prospect.power(300, 300, 1).detectable_drop
    hard = rng.normal(0, 2.5, 50_000)
    old, new = (
        optimize.brentq(lambda skill, goal=goal: stats.logistic.cdf(skill - hard).mean() - goal, 0, 9)
        for goal in (0.88, 0.88 - drop)
    )

    def trial():
        faced = rng.choice(hard, 300)
        before, after = (rng.logistic(size=300) < skill - faced for skill in (old, new))
        return evidence((after.astype(int) - before).tolist()).verdict

    assert 0.84 < Counter(trial() for _ in range(150))["regressed"] / 150 < 0.97
    assert prospect.power(3, 3, 1).detectable_drop is prospect.power(0, 0, 1).detectable_drop is None


def test_the_predicted_power_holds_when_the_questions_come_from_few_matches():
    rng, drop = np.random.default_rng(0), Prospect(0.03, accuracy=0.996).power(80, 8, 1).detectable_drop
    trials = ((-(rng.random(80) < drop).astype(int)).tolist() for _ in range(200))
    found = Counter(evidence(each, per_match=10).verdict for each in trials)
    assert found["regressed"] / 200 > 0.85


@pytest.mark.parametrize(("changes", "verdict"), [([0] * 800, "held"), ([-1] * 40 + [0] * 760, "regressed")])
def test_a_verdict_must_survive_its_gaps(changes, verdict):
    whole = evidence(changes[::-1], looks=[Look(800, 0.05, 0.05, 1.645, 1.645)])

    def with_gaps(count):
        gaps = {item.id: "undecided" for item in whole.design.items[:count]}
        return replace(whole, candidate={**whole.candidate, **gaps})

    assert [with_gaps(count).verdict for count in (0, 3, 40)] == [verdict, verdict, "inconclusive"]
