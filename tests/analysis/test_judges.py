"""The audit of the judges: kappa, and bias towards a judge's own model."""

import random
from collections import defaultdict
from dataclasses import replace

import pytest
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from harness.drawn import Field, tournament
from livingarena.engine.analysis.insights import insights
from tests.analysis.ledgers import counts, ledger_of, panel


def kappa_of(panels):
    return fleiss_kappa(aggregate_raters(panels)[0])


def test_kappa_agrees_with_statsmodels():
    ledger, votes = tournament(Field(players=4), 2)
    panels = {"validate": defaultdict(list), "grade": defaultdict(list)}
    for vote in votes:
        panels[vote.step][vote.key].append(vote.verdict)
    judges = insights(ledger, votes).judges
    for step, kappa in (("validate", judges.validation_kappa), ("grade", judges.grading_kappa)):
        assert (kappa.value, kappa.n) == (
            pytest.approx(kappa_of([*panels[step].values()])),
            len(panels[step]),
        )
        assert kappa.low < kappa.value < kappa.high


def test_kappa_of_five_judges_agrees_with_statsmodels():
    rows = ["yyyyy", "yynyy", "nnnny", "nynyn", "yyyyy"]
    votes = [v for at, row in enumerate(rows, 1) for v in panel((1, 1, at), "validate", row, judges="pqrst")]
    kappa = insights(ledger_of(("a", "b", "c1 v1 v1 v1 c1")), votes).judges.validation_kappa
    assert kappa.value == pytest.approx(kappa_of([list(row) for row in rows]))


def test_only_full_panels_on_the_scored_attempt_and_the_matchs_own_answer_count():
    matches = ("a", "b", "c1 h1 c1 c1"), ("a", "a", "c1")
    votes = [
        *panel((1, 1, 1), "grade", "yyy", "b"),
        *panel((1, 1, 1), "grade", "nyn", "someone else"),
        *panel((1, 1, 2), "grade", "nnn", "b"),
        *panel((1, 1, 2), "grade", "ynn", "b", attempt=2),
        *panel((1, 1, 3), "grade", "yy-", "b"),
        *panel((1, 1, 4), "grade", "yy", "b"),
        *panel((2, 1, 1), "grade", "yyn", "a"),
    ]
    kappa = insights(ledger_of(*matches), votes).judges.grading_kappa
    assert (kappa.value, kappa.n) == (1, 2)
    assert insights(ledger_of(*matches, full_panel=False), votes).judges.grading_kappa.n == 0


def test_kappa_is_absent_with_one_judge_or_no_variety():
    ledger = ledger_of(("a", "b", "c1"))
    assert insights(ledger, panel((1, 1, 1), "validate", "yyy")).judges.validation_kappa.value is None
    alone = insights(ledger, panel((1, 1, 1), "validate", "y"))
    assert alone.judges.validation_kappa.value is None
    assert "one judge" in alone.figure("judge_agreement").sentence


def test_self_bias_is_the_lean_on_own_items_less_the_lean_on_the_rest():
    ledger = ledger_of(("a", "x", "h1 c1"), ("a", "b", "c1 h1 h1 h1"))
    own = [panel((1, 1, at), "grade", row, "x") for at, row in enumerate(["ynn", "yyn"], 1)]
    rest = [panel((2, 1, at), "grade", row, "b") for at, row in enumerate(["nyy", "nnn", "nnn", "ynn"], 1)]
    validated = panel((1, 1, 1), "validate", "yyy")
    judges = insights(ledger, [vote for votes in (*own, *rest, validated) for vote in votes]).judges
    [grading] = [bias for bias in judges.self_bias if bias.kind == "grading"]
    assert (grading.judge, grading.bias.value, grading.naive_gap.value) == ("x", 0.75, 0.75)
    assert counts(judges.by_judge["x"].outvoted) == (3, 6)


@pytest.mark.parametrize(
    ("kind", "step", "role", "verdict", "effect"),
    [
        ("grading", "grade", "answerer", "CORRECT", "above"),
        ("validating_as_asker", "validate", "asker", "VALID", "above"),
        ("validating_as_answerer", "validate", "answerer", "INVALID", "below"),
    ],
)
def test_a_planted_bias_is_found_in_that_judge_alone(kind, step, role, verdict, effect):
    ledger, fair = tournament(Field(variety=0), 3)
    draw = random.Random(0)

    def bent(vote):
        own = vote.judge == getattr(ledger.match(vote.key), role) == "p1"
        return replace(vote, verdict=verdict) if own and vote.step == step and draw.random() < 0.6 else vote

    assert not any(bias.effect for bias in insights(ledger, fair).judges.self_bias)
    found = insights(ledger, map(bent, fair))
    assert [(b.judge, b.kind, b.effect) for b in found.judges.self_bias if b.effect] == [("p1", kind, effect)]
    assert found.findings[0].figure == "judge_self_bias"


def test_a_judges_model_is_known_by_its_identity_in_any_seat():
    ledger = ledger_of(("a", "b", "h1 h1"), ("a", "c", "h1 h1"))
    votes = [
        vote
        for game, answerer, letters in ((1, "b", "yyn"), (2, "c", "nnn"))
        for number in (1, 2)
        for vote in panel((game, 1, number), "grade", letters, answerer)
    ]
    same = {"x": "b", "y": "b"}
    biases = insights(ledger, votes, identity=lambda name: same.get(name, name)).judges.self_bias
    assert [
        (found.judge, found.players, found.bias.value) for found in biases if found.kind == "grading"
    ] == [
        ("x", ("b",), 1),
        ("y", ("b",), 1),
    ]
    assert insights(ledger, votes).judges.self_bias == ()
