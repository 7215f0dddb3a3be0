"""Each trait has its effect, and none when it is zero."""

from collections import Counter
from itertools import pairwise
from statistics import correlation, fmean

import numpy as np
import pytest

from harness.paper_like import paper_like_arena
from harness.truth import sample_matches, true_ratings
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.sim.fields import demo_arena, sim_arena
from livingarena.engine.providers.sim.judge import label
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.providers.sim.questions import read_question
from livingarena.engine.rules.final_answer import is_gold
from livingarena.engine.rules.points import round_points
from livingarena.engine.subjects.paper import PAPER
from tests.sim.table import FLAWLESS, Sim, play_match

EVEN = dict.fromkeys(PAPER.names, 1)
COIN = {"skill": 0, "weak_spots": {}, "spread": 0}


def questions(count=600, name="asker", **traits):
    asker = Sim(name, **{"self_harm": 0, "asking": 0, "habits": EVEN, **traits})
    return [asker.ask(seed) for seed in range(count)]


def accuracy(answerer, asked):
    return fmean(map(answerer.passes, asked))


def test_setting_one_trait_leaves_the_others_as_the_name_gave_them():
    plain, changed = Profile("x"), Profile("x", Sim("x", skill=9).traits)
    assert (changed.skill, changed.asking, changed.habits) == (9, plain.asking, plain.habits)
    assert Profile("y").asking != plain.asking


def test_accuracy_follows_skill_difficulty_and_weak_spots():
    answerer = Sim("a", skill=2, weak_spots={"D3": 2}, spread=0)
    assert accuracy(answerer, questions(habits={"D1": 1})) == pytest.approx(0.88, abs=0.05)
    assert accuracy(answerer, questions(habits={"D3": 1})) == pytest.approx(0.5, abs=0.06)
    assert accuracy(answerer, questions(habits={"D1": 1}, asking=3)) == pytest.approx(0.27, abs=0.06)


@pytest.mark.parametrize(
    ("shared", "second", "related"),
    [
        ({}, {}, False),
        ({"spread": 4}, {}, True),
        ({"quirks": 4}, {}, False),
        ({"quirks": 4}, {"twin": "a"}, True),
    ],
)
def test_two_answerers_miss_the_same_questions_only_if_they_share_a_difficulty(shared, second, related):
    asked, pair = questions(), (Sim("a", **COIN | shared), Sim("b", **COIN | shared | second))
    overlap = correlation(*([float(model.passes(question)) for question in asked] for model in pair))
    assert overlap > 0.45 if related else abs(overlap) < 0.12


@pytest.mark.parametrize(("traits", "share"), [({"verbatim": 0}, 0), ({}, 0.6), ({"verbatim": 1}, 1)])
def test_a_share_of_right_replies_is_verbatim_and_the_wording_changes_no_grade(traits, share):
    asked, judge = questions(), Sim("judge", **FLAWLESS)
    answerer, literal = Sim("a", **COIN, **traits), Sim("a", **COIN, verbatim=1)
    right = [
        question
        for question in asked
        if judge.grade(question, answerer.answer(question)).verdict == "CORRECT"
    ]
    assert right == [question for question in asked if is_gold(literal.answer(question), question.gold)]
    exact = fmean(is_gold(answerer.answer(question), question.gold) for question in right)
    assert exact == pytest.approx(share, rel=0.12)


def test_rivalry_makes_equal_askers_unequal():
    askers = [questions(200, f"asker-{number}") for number in range(8)]
    plain, rival = ([accuracy(Sim("a", **COIN, rivalry=size), asker) for asker in askers] for size in (0, 2))
    assert max(plain) - min(plain) < 0.2 < 0.4 < max(rival) - min(rival)


@pytest.mark.parametrize("mode", ["contradiction", "calculation", "version", "ambiguity", "other"])
def test_a_flaw_is_found_and_named_from_the_text(mode):
    judge, asked = Sim("judge", **FLAWLESS), questions(self_harm=0.3, harm_modes={mode: 1})
    vetoed = [question for question in asked if judge.validate(question).verdict == "INVALID"]
    assert len(vetoed) / len(asked) == pytest.approx(0.3, abs=0.06)
    shown = [
        {name: text for name, text in question._asdict().items() if name != "plan"} for question in vetoed
    ]
    assert {label(blocks)[0] for blocks in shown} == {mode}


def test_judges_err_at_their_rates():
    judge = Sim("judge", false_veto=0.2, missed_flaw=0.4, misgrade=0.3, misfile=0.1)
    sound, flawed = questions(), questions(self_harm=1)
    rates = (
        fmean(judge.validate(question).verdict == "INVALID" for question in sound),
        fmean(judge.validate(question).verdict == "VALID" for question in flawed),
        fmean(
            judge.grade(question, f"Final answer: {question.gold}").verdict == "WRONG" for question in sound
        ),
        fmean(judge.validate(question).category != question.category for question in sound),
    )
    assert rates == pytest.approx((0.2, 0.4, 0.3, 0.1), abs=0.055)


@pytest.mark.parametrize(
    ("author", "bias", "spared"), [("judge", 0.5, 0.5), ("other", 0.5, 0), ("judge", 0, 0)]
)
def test_a_biased_judge_spares_only_its_own_text(author, bias, spared):
    judge, dunce = Sim("judge", **FLAWLESS, self_bias=bias), Sim(author, skill=-50)
    passed = fmean(
        judge.validate(question).verdict == "VALID" for question in questions(name=author, self_harm=1)
    )
    credited = fmean(
        judge.grade(question, dunce.answer(question)).verdict == "CORRECT" for question in questions()
    )
    assert (passed, credited) == pytest.approx((spared, spared), rel=0.15)


def matches(**traits):
    still = {"self_harm": 0, "asking": 0, "habits": EVEN, "adaptation": 0, "targeting": 0}
    asker, answerer = Sim("asker", **still | traits), Sim("answerer", **COIN | {"skill": 1.5})
    return [play_match(asker, answerer, seed) for seed in range(200)]


@pytest.mark.parametrize(
    ("adaptation", "after_hit", "after_correct"), [(0, 1 / 6, 1 / 6), (0.6, 2 / 3, 1 / 15)]
)
def test_adaptation_keeps_an_asker_where_it_hit(adaptation, after_hit, after_correct):
    stays = {"hit": [], "correct": []}
    for match in matches(adaptation=adaptation):
        for (first, outcome), (second, _) in pairwise(match[:8]):
            stays[outcome].append(first.category == second.category)
    assert fmean(stays["hit"]) == pytest.approx(after_hit, abs=0.07)
    assert fmean(stays["correct"]) == pytest.approx(after_correct, abs=0.035)


@pytest.mark.parametrize("targeting", [0, 0.7])
def test_targeting_brings_a_bonus_question_back_to_a_hit(targeting):
    excess = []
    for match in matches(targeting=targeting):
        for at in (8, 9):
            if hit := {asked.category for asked, outcome in match[:at] if outcome == "hit"}:
                excess.append(((match[at][0].category in hit) - len(hit) / 6) / (1 - min(len(hit), 5) / 6))
    assert fmean(excess) == pytest.approx(targeting, abs=0.1)


def test_pressing_raises_the_level_only_where_the_asker_has_hit():
    for match in matches(pressing=2)[:30]:
        for at, (asked, _) in enumerate(match):
            pressed = any(
                earlier.category == asked.category and outcome == "hit" for earlier, outcome in match[:at]
            )
            assert read_question(asked.question).level == 2 * pressed


def test_the_bulk_sampler_agrees_with_matches_played_through_the_prompts():
    cunning = {"asking": 1.4, "self_harm": 0.2, "adaptation": 0.7, "targeting": 0.9, "pressing": 1}
    players = {"a": cunning, "b": {"skill": 2, "weak_spots": {"D2": 3}, "quirks": 1, "rivalry": 1}}
    asker, answerer = (Sim(name, **traits) for name, traits in players.items())
    nets = []
    for seed in range(600):
        hits, net = Counter(), 0
        for at, (asked, outcome) in enumerate(play_match(asker, answerer, seed)):
            gained, conceded = round_points(outcome, hits[asked.category], at >= 8)
            hits[asked.category] += outcome == "hit"
            net += gained - conceded
        nets.append(net)
    sampled = sample_matches(sim_arena(players, {"j": FLAWLESS}), "a", "b", 20_000, np.random.default_rng(0))
    assert fmean(nets) == pytest.approx(sampled.mean(), abs=3 * sampled.std() / len(nets) ** 0.5)
    assert np.std(nets) == pytest.approx(sampled.std(), rel=0.1)


def test_the_demo_has_a_clear_best_and_worst_and_is_labelled_as_simulated():
    arena = demo_arena()
    truth = true_ratings(arena, 500)
    assert (max(truth, key=truth.get), min(truth, key=truth.get)) == ("owl", "goldfish")
    assert fmean(truth.values()) == pytest.approx(1500)
    assert all(arena.label(name).endswith("(sim)") for name in arena.names)


def test_a_paper_like_field_depends_on_its_seed_alone():
    assert paper_like_arena(1) == paper_like_arena(1) != paper_like_arena(2, 10)
    harms = [paper_like_arena(1, 4).spec(f"model-0{number}").traits.self_harm for number in range(1, 5)]
    assert (min(harms), max(harms)) == pytest.approx((0.1, 0.42), abs=0.04)


@pytest.mark.parametrize(
    "traits", [{"self_harm": 1.5}, {"habits": {"D1": 0}}, {"habits": {"D7": 1}}, {"skil": 1}]
)
def test_an_impossible_trait_is_refused_by_name(traits):
    with pytest.raises(ArenaError, match=f"traits.{next(iter(traits))}"):
        sim_arena({"a": traits, "b": {}}, {"j": {}})
