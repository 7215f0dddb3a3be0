"""The rates of each player, and their intervals."""

import json

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from harness.drawn import Field, tournament
from livingarena.engine.analysis.insights import insights
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import RoundLabelled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.stats.sampling import chance_of_as_many, wilson
from tests.analysis.ledgers import counts, ledger_of, review


@pytest.fixture(scope="module")
def played():
    return tournament(Field(players=4), 0)


def test_rates_count_what_the_rules_say_and_leave_out_self_play():
    found = insights(ledger_of(("a", "b", "h1 c1 v2 c3"), ("a", "a", "c1 c1 h2 v2")))
    a, b = found.players["a"], found.players["b"]
    assert [counts(rate) for rate in (a.self_harm_rate, a.hit_rate, b.accuracy)] == [(1, 4), (1, 3), (2, 3)]
    assert counts(a.self_play_accuracy) == (2, 3)
    assert counts(b.dimensions["D1"].accuracy) == (1, 2)
    assert counts(a.dimensions["D1"].share_asked) == (2, 3)
    assert a.accuracy.value is None
    assert b.dimensions["D2"].accuracy.value is None
    assert found.rounds == 4


def test_rates_are_those_of_the_standings(played):
    found = insights(*played)
    for row in standings(played[0], intervals=False).players:
        for rate in ("self_harm_rate", "hit_rate", "accuracy"):
            assert getattr(found.players[row.name], rate).value == getattr(row, rate)


def test_rates_and_pages_follow_reviews_but_behaviour_does_not():
    ledger = ledger_of(("a", "b", "h1 h1 c1 c2"))
    before = insights(ledger)
    review(ledger, (1, 1, 1), "strike")
    review(ledger, (1, 1, 2), "correct")
    review(ledger, (1, 1, 4), "wrong")
    after = insights(ledger)
    assert counts(after.players["a"].self_harm_rate) == (1, 4)
    assert after.pages["a"].vetoed == ((1, 1, 1),)
    assert after.pages["b"].missed == ((1, 1, 4),)
    assert after.exploit_after_hit == before.exploit_after_hit
    assert after.sustained_probing == before.sustained_probing


def test_intervals_resample_whole_matches():
    def width(*patterns):
        rate = insights(ledger_of(*(("a", "b", pattern) for pattern in patterns * 20))).pooled.hit_rate
        assert rate.value == 0.5
        return rate.high - rate.low

    assert width("h1 " * 10, "c1 " * 10) == pytest.approx(2 * 1.96 * 0.5 / 40**0.5, rel=0.12)
    assert width("h1 c1 " * 5, "c1 h1 " * 5) < 0.1


def test_a_perfect_score_is_not_certain_and_one_match_gives_no_interval():
    two = insights(ledger_of(*[("a", "b", "c1 c1")] * 2)).pooled.accuracy
    assert (two.value, two.high) == (1, 1)
    assert two.low == pytest.approx(0.51, abs=0.01)
    assert insights(ledger_of(("a", "b", "c1 h1"))).pooled.accuracy.low is None


@pytest.mark.parametrize(("count", "n"), [(0, 7), (3, 11), (40, 40)])
def test_wilson_agrees_with_statsmodels(count, n):
    assert wilson(count, n) == pytest.approx(proportion_confint(count, n, method="wilson"), abs=1e-6)


def test_the_exact_test_agrees_with_scipy_and_sees_through_a_confounder():
    yes, inside = np.arange(60) % 30 < 12, np.arange(60) < 17
    expected = stats.hypergeom.sf((yes & inside).sum() - 1, 60, yes.sum(), 17)
    assert chance_of_as_many(yes, inside, np.zeros(60, int)) == pytest.approx(expected)
    assert chance_of_as_many(yes, inside, yes.astype(int)) == 1


def test_a_strong_askers_favourite_dimension_is_no_weak_spot():
    strong, mild = ("s", "b", "h1 h1 h1 h1 c1 " * 2), ("m", "b", "c2 " * 9 + "h2")
    assert not insights(ledger_of(*[strong, mild] * 10)).players["b"].dimensions["D1"].weak
    found = insights(ledger_of(*[("s", "b", "h1 h1 h1 c1 c2 c2 c2 c2 c2 h2")] * 10))
    assert found.players["b"].dimensions["D1"].weak
    [weakness] = found.pages["b"].weaknesses
    assert (weakness.dimension, len(weakness.found_by["s"])) == ("D1", 30)


def test_a_cell_lists_its_rounds_with_vetoes_and_hits_first():
    found = insights(ledger_of(("a", "b", "c1 v1 h2 h1")))
    [row, _] = found.figure("dimension_accuracy").rows
    assert row.player == "b"
    assert row.cells[0].estimate.rounds() == [(1, 1, 4), (1, 1, 1)]


def test_every_cell_with_data_has_rounds_behind_it(played):
    cells = [cell for figure in insights(*played).figures for row in figure.rows for cell in row.cells]
    assert len(cells) > 150
    for cell in cells:
        keys = cell.estimate.rounds()
        assert all(played[0].round(key) for key in keys)
        assert keys or not cell.estimate.count


@pytest.mark.parametrize("length", [1, 4, 10])
def test_with_no_data_values_are_absent_and_nothing_is_claimed(length):
    found = insights(Ledger(length, ["a", "b"]))
    data = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert data["judges"]["validation_kappa"] == {"value": None, "low": None, "high": None, "n": 0}
    assert data["exploit_after_hit"]["after_hit"]["value"] is None
    assert not found.findings
    assert not any(figure.rows for figure in found.figures)
    assert all(f.sentence.startswith("Too little data") for f in found.figures if f.id != "self_play")


def test_the_seed_alone_decides_the_intervals(played):
    assert insights(*played, seed=-3) == insights(*played, seed=-3)
    assert insights(*played, seed=1).judges.grading_kappa != insights(*played, seed=2).judges.grading_kappa


def test_a_replay_ignores_the_votes_of_later_rounds(played):
    ledger, votes = played
    past = ledger.as_of(200)
    assert insights(past, votes) == insights(past, [vote for vote in votes if past.round(vote.key)])


def test_sentences_name_models_by_their_labels(played):
    found = insights(*played, label=lambda name: f"<{name[1:]}>")
    words = [f.sentence for f in found.figures] + [row.label for f in found.figures for row in f.rows]
    words += [finding.text for finding in found.findings] + [page.sentence for page in found.pages.values()]
    assert "<1>" in " ".join(words)
    assert not any(name in " ".join(words) for name in played[0].players)


def test_label_shares_use_the_latest_label_of_the_scored_attempt():
    def mode(number, label, attempt=1):
        return RoundLabelled(1, 1, number, attempt, "self_harm_mode", "reader", label)

    labels = [mode(1, "other"), mode(1, "ambiguity"), mode(2, "calculation"), mode(3, "other", attempt=2)]
    modes = insights(ledger_of(("a", "b", "v1 v1 v1 c1")), labels=labels).self_harm_modes
    assert (modes.labelled, modes.eligible, modes.models) == (2, 3, ("reader",))
    assert [counts(modes.shares[mode]) for mode in ("ambiguity", "other")] == [(1, 2), (0, 2)]
