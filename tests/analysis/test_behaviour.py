"""Whether askers adapt, checked against plain counts and permuted outcomes."""

import itertools
from collections import Counter

import pytest

from harness.drawn import Field, tournament
from livingarena.engine.analysis.behaviour import SIDES
from livingarena.engine.analysis.insights import insights
from livingarena.engine.subjects.paper import PAPER
from tests.analysis.ledgers import counts, ledger_of


def plainly(matches):
    """Each analysis's two lists of cases, by the definitions and with no arrays."""
    cases = {key: ([], []) for key in SIDES}
    habits = {match.asker: Counter() for match in matches}
    for match in matches:
        habits[match.asker].update(
            r.dimension for r in match.rounds if r.played != "self_harm" and not r.bonus
        )
    for match in matches:
        valid = [scored for scored in match.rounds if scored.played != "self_harm"]
        for one, two in itertools.pairwise(valid):
            if two.key.round == one.key.round + 1 and not two.bonus:
                cases["exploit_after_hit"][one.played != "hit"].append(one.dimension == two.dimension)
        for at, scored in enumerate(valid):
            after = any(r.played == "hit" and r.dimension == scored.dimension for r in valid[:at])
            cases["sustained_probing"][not after].append(scored.played == "hit")
        if not match.finished:
            continue
        found = {scored.dimension for scored in valid if scored.played == "hit" and not scored.bonus}
        bonus = [scored for scored in valid if scored.bonus]
        for name in PAPER.names:
            cases["bonus_targeting"][name not in found].append(any(r.dimension == name for r in bonus))
        for scored in bonus:
            cases["bonus_payoff"][scored.dimension not in found].append(scored.played == "hit")
            if found:
                habit = habits[match.asker]
                cases["bonus_against_habit"][0].append(scored.dimension in found)
                cases["bonus_against_habit"][1].append(sum(habit[name] for name in found) / habit.total())
    return cases


def test_every_figure_agrees_with_a_plain_count_pooled_and_for_each_asker():
    ledger = tournament(Field(players=4, games=6, staying=0.3), 5)[0].as_of(745)
    matches = list(ledger.matches())
    assert any(match.rounds and not match.finished for match in matches)
    found = insights(ledger)
    for asker in (None, *ledger.players):
        for key, sides in plainly([match for match in matches if asker in (None, match.asker)]).items():
            contrast = getattr(found, key).by_asker[asker] if asker else getattr(found, key)
            for figure, cases in zip((contrast.first, contrast.second), sides, strict=True):
                assert (figure.n, figure.value) == (len(cases), pytest.approx(sum(cases) / len(cases)))


def test_a_veto_or_a_bonus_round_breaks_a_pair_of_consecutive_rounds():
    exploit = insights(ledger_of(("a", "b", "h1 h1 v1 h1 c2 c2 c3 h3 h3 h3"))).exploit_after_hit
    assert (counts(exploit.first), counts(exploit.second)) == ((1, 2), (2, 3))
    assert exploit.first.rounds() == [(1, 1, 2), (1, 1, 5)]


def test_the_baseline_permutes_only_within_asker_answerer_and_dimension():
    fixed = insights(ledger_of(("a", "b", "h1 h1 c2"), ("a", "c", "c1 c1 h2"), ("c", "b", "c1 h2 h2")))
    assert fixed.sustained_probing.excess.value == 0
    # Of the orders of two hits and a correct answer, 3 of the 5 rounds after a first hit are hits.
    mixed = insights(ledger_of(("a", "b", "c1 h1 h1"))).sustained_probing
    assert (mixed.first.value, mixed.permuted_first) == (1, pytest.approx(0.6, abs=0.04))


def test_askers_that_never_adapt_look_strategic_but_nothing_is_claimed():
    for seed in range(4):
        found = insights(*tournament(Field(), seed))
        assert found.sustained_probing.gap.low > 0
        for pooled in (getattr(found, key) for key in SIDES):
            assert pooled.enough
            assert not any(contrast.effect for contrast in (pooled, *pooled.by_asker.values()))
        assert found.figure("sustained_probing").sentence.startswith("No effect is shown")


def test_staying_after_a_hit_is_found_and_is_not_taken_for_a_change_in_the_hit_rate():
    found = insights(*tournament(Field(staying=0.8), 1))
    assert found.exploit_after_hit.effect == "above"
    assert "exploit_after_hit" in [finding.figure for finding in found.findings]
    assert found.sustained_probing.excess.value < 0
    assert found.sustained_probing.effect is None


def test_a_few_matches_are_too_little_to_tell():
    found = insights(ledger_of(*[("a", "b", "h1 h1 h1 h1 h1 c1 c2 c3 c4 c5")] * 4))
    assert not found.exploit_after_hit.enough
    assert found.figure("exploit_after_hit").sentence.startswith("Too little data")
