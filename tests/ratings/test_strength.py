import itertools
import math
import random
from dataclasses import replace

import evalica
import numpy as np
import pytest

from harness.fields import FIELDS, sampled_ledger
from harness.truth import true_ratings
from livingarena.engine.ratings.evidence import evidence
from livingarena.engine.ratings.fit import Posterior, fit
from livingarena.engine.ratings.likelihood import DIFFICULTIES, VALID, Curve, derivatives, design
from livingarena.engine.ratings.projection import Projection, bradley_terry
from livingarena.engine.ratings.standings import standings
from livingarena.engine.ratings.strength import strengths
from livingarena.engine.rules.facts import AnswerGraded, QuestionLent, RoundReviewed, RoundScored
from livingarena.engine.rules.ledger import Ledger
from tests.ratings import ledgers
from tests.ratings.ledgers import plan, play, record


def ledger_from(games, origin="round_robin"):
    ledger = Ledger(len(games[0][2]))
    for first, second, one, two in games:
        play(ledger, plan(ledger, first, second, origin), one, two)
    return ledger


def random_games(seed, repeats=3):
    rng = random.Random(seed)
    return [
        (*pair, *("".join(rng.choices("hccv", k=6)) for _ in pair))
        for pair in list(itertools.combinations("abcd", 2)) * repeats
    ]


def lend(ledger, asker, answerer, result, outcome="hit", lent=True):
    for each in list(ledger.rounds):
        if each.asker == asker and each.answerer != answerer and each.outcome == outcome:
            if lent:
                record(ledger, QuestionLent(*each.key, 1, answerer))
            record(ledger, AnswerGraded(*each.key, 1, answerer, result))


def values(ledger):
    return {name: each.value for name, each in strengths(ledger).items()}


def test_bradley_terry_agrees_with_evalica():
    wins = np.random.default_rng(0).integers(1, 20, (5, 5))
    pairs = list(itertools.combinations(range(5), 2))
    scores = np.full((5, 5), 0.5)
    games = []
    for one, two in pairs:
        scores[one, two], scores[two, one] = wins[one, two] / 20, 1 - wins[one, two] / 20
        games += [(one, two)] * wins[one, two] + [(two, one)] * (20 - wins[one, two])
    theirs = evalica.bradley_terry(
        *zip(*games, strict=True), [evalica.Winner.X] * len(games), tolerance=1e-10
    )
    points = 400 * np.log10(theirs.scores.sort_index().to_numpy())
    assert bradley_terry(scores) == pytest.approx(points - points.mean(), abs=1e-3)


@pytest.mark.parametrize("kind", ["paper-like", "weak"])
def test_with_many_games_strength_finds_the_true_ratings(kind):
    arena = FIELDS[kind](1, 4, games=150)
    assert values(sampled_ledger(arena)) == pytest.approx(true_ratings(arena, matches=10_000), abs=40)


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    held = []
    for field in range(6):
        arena = FIELDS["mixed"](field, 5, games=3)
        truth = true_ratings(arena)
        for seed in range(8):
            found = strengths(sampled_ledger(arena, (field, seed)))
            held += [each.interval.low <= truth[name] <= each.interval.high for name, each in found.items()]
    assert 0.9 <= np.mean(held) <= 0.99


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_order_of_games_nor_seats_nor_names_matter(seed):
    games = random_games(seed)
    other = dict(zip("abcd", "zxyw", strict=True))
    turned = [(other[second], other[first], two, one) for first, second, one, two in reversed(games)]
    before, after = values(ledger_from(games)), values(ledger_from(turned))
    assert {other[name]: value for name, value in before.items()} == pytest.approx(after)
    assert np.mean(list(before.values())) == pytest.approx(1500)


@pytest.mark.parametrize("repeats", [1, 6, 60])
@pytest.mark.parametrize("two", ["c" * 10, "v" * 10])
def test_an_unbeaten_player_stays_finite(repeats, two):
    found = strengths(ledger_from([("a", "b", "h" * 10, two), ("b", "c", "h" * 10, two)] * repeats))
    assert 6000 > found["a"].value > found["b"].value > found["c"].value > -3000
    for each in found.values():
        assert -math.inf < each.interval.low <= each.value <= each.interval.high < math.inf


@pytest.mark.parametrize("letters", ["c", "v", "h", "hvc"])
def test_equals_are_level(letters):
    table = standings(ledger_from([("a", "b", letters, letters)] * 6, "adaptive"))
    for row in table.players:
        assert (row.strength, row.rank, row.tier) == (pytest.approx(1500), 1, 1)


def test_the_parts_tell_an_asker_from_an_answerer():
    hits = {"asker": 2, "answerer": 0, "plain": 0, "other": 0}
    games = [
        (
            one,
            two,
            *(
                ("h" * (2 + hits[a] - 2 * (b == "answerer"))).ljust(8, "c")
                for a, b in ((one, two), (two, one))
            ),
        )
        for one, two in itertools.combinations(hits, 2)
    ]
    table = standings(ledger_from(games * 6))
    asker, answerer = table["asker"], table["answerer"]
    assert asker.strength_asking > 100 > 0 > asker.strength_answering
    assert answerer.strength_answering > 100 > 0 > answerer.strength_asking
    assert asker.strength_asking + asker.strength_answering == pytest.approx(asker.strength - 1500)


def test_a_note_says_when_a_gap_is_too_wide_to_measure():
    (note,) = standings(ledger_from([("a", "b", "h" * 10, "c" * 10)] * 6)).notes
    assert note.startswith("b would almost never draw with a")


def test_with_two_players_the_parts_are_unknown():
    row = standings(ledger_from([("a", "b", "hhcc", "cccc")]))["a"]
    assert row.strength > 1500
    assert (row.strength_asking, row.strength_answering) == (None, None)


def test_hits_that_decay_are_worth_less():
    ledger = Ledger(10)
    for _ in range(10):
        game = plan(ledger, "varied", "narrow")
        play(ledger, game, "hhhhhccccc", "")
        for number in range(1, 11):
            record(
                ledger, RoundScored(game, 2, number, 1, "hit" if number <= 5 else "correct", "D1", True, None)
            )
    assert values(ledger)["varied"] > 1530


def test_strength_follows_reviews_and_forgets_answers_to_a_struck_question():
    games = [("a", "b", "hhcc", "hccc"), ("b", "c", "hccc", "cccc")]
    ledger = ledger_from(games)
    ledgers.lend(ledger, (1, 1, 1), "c", "wrong")
    record(ledger, RoundReviewed(1, 1, 1, 1, 0.0, "strike", ""))
    record(ledger, RoundReviewed(1, 2, 2, 1, 0.0, "wrong", ""))
    assert values(ledger) == pytest.approx(values(ledger_from([("a", "b", "vhcc", "hhcc"), games[1]])))


def test_self_play_and_unfinished_games_do_not_count():
    ledger = ledger_from(random_games(0))
    before = values(ledger)
    play(ledger, plan(ledger, "a", "a", "self_play"), "hhhhhh", "hhhhhh")
    play(ledger, plan(ledger, "a", "b"), "hhhhhh", "v")
    assert values(ledger) == before


def test_borrowed_answers_move_strength_but_never_elo_or_rates():
    ledger = ledger_from(random_games(0))
    before = standings(ledger)
    lend(ledger, "a", "b", "wrong", lent=False)
    lend(ledger, "a", "b", "undecided")
    assert standings(ledger) == before
    lend(ledger, "a", "c", "correct")
    lend(ledger, "a", "d", "wrong")
    after = standings(ledger)
    assert after["c"].strength - after["d"].strength > before["c"].strength - before["d"].strength + 30
    assert [(row.elo, row.accuracy) for row in after.players] == [
        (row.elo, row.accuracy) for row in before.players
    ]


def test_being_lent_only_hard_questions_costs_a_player_nothing():
    """Four equals miss exactly the hard questions, and one of them is lent every question that hit."""
    rng = random.Random(0)
    ledger = ledger_from(
        [
            (*pair, *("".join(rng.sample("hhcccccc", 8)) for _ in pair))
            for pair in list(itertools.combinations("abcd", 2)) * 10
        ]
    )
    for asker in "abc":
        lend(ledger, asker, "d", "wrong")
    found = strengths(ledger)["d"]
    assert found.interval.low < 1500 < found.interval.high


@pytest.mark.parametrize("origin", ["adaptive", "added"])
def test_an_uneven_schedule_is_ranked_by_strength(origin):
    # `lucky` only ever meets the weakest player, and so has the best Elo.
    ledger = ledger_from([("best", "good", "hhhc", "hhcc"), ("good", "best", "hhcc", "hhcc")] * 3)
    for _ in range(6):
        play(ledger, plan(ledger, "lucky", "worst", origin), "hccc", "cccc")
    play(ledger, plan(ledger, "good", "worst", origin), "hhhh", "cccc")
    play(ledger, plan(ledger, "good", "lucky", origin), "hhhc", "cccc")
    table = standings(ledger, rank_by="elo")
    assert (table.ranked_by, table.players[0].name, table.players[0].rank_low) == ("strength", "best", 1)
    assert max(table.players, key=lambda row: row.elo).name == "lucky"
    assert "Ranked by strength" in table.notes[0]


def test_groups_that_never_met_get_wide_intervals():
    games = [("a", "b", "hhcc", "hccc"), ("c", "d", "hccc", "cccc")] * 20
    apart = strengths(ledger_from(games))["a"].interval
    joined = strengths(ledger_from(games + [("a", "c", "hccc", "hccc"), ("b", "d", "hccc", "hccc")] * 10))[
        "a"
    ]
    assert apart.high - apart.low > 1.5 * (joined.interval.high - joined.interval.low)


@pytest.fixture
def fitted():
    ledger = ledger_from(random_games(1))
    lend(ledger, "a", "c", "correct")
    lend(ledger, "a", "d", "wrong")
    return fit(evidence(ledger, "abcd"))


def test_slopes_agree_with_the_likelihood_written_plainly(fitted):
    asked, terms, curve = fitted.evidence.asked[0], fitted.terms[0], Curve(1.2)
    rows = design(asked.answerer, asked.circumstances, 4)

    def plain(terms, curve=curve):
        valid = 1 / (1 + math.exp(-terms[VALID]))
        total = len(asked.keys) * math.log(valid) + (asked.rounds - len(asked.keys)) * math.log(1 - valid)
        for question in range(len(asked.keys)):
            chances = np.exp(-(DIFFICULTIES**2) / 2)
            for at in np.flatnonzero(asked.question == question):
                miss = 1 / (1 + np.exp(-curve.stretch * rows[at] @ terms - curve.spread * DIFFICULTIES))
                chances *= miss if asked.missed[at] else 1 - miss
            total += math.log(chances.sum())
        return total

    found = derivatives(asked, terms, curve)
    nudges = np.eye(len(terms))[found.information.terms] * 1e-5
    assert found.gradient == pytest.approx(
        [(plain(terms + e) - plain(terms - e)) / 2e-5 for e in nudges], abs=1e-5
    )
    widening = (plain(terms, Curve(1.20001)) - plain(terms, Curve(1.19999))) / 2e-5
    assert found.spread_gradient == pytest.approx(widening, abs=1e-5)
    bends = [(found.gradient - derivatives(asked, terms + e, curve).gradient) / 1e-5 for e in nudges]
    assert found.information.block == pytest.approx(np.array(bends), abs=0.3)


def test_the_posterior_agrees_with_one_dense_matrix(fitted):
    size, width = fitted.terms.shape
    every_term = np.eye(size * width).reshape(size, width, -1)

    def dense(information):
        of_asker = Posterior(fitted.prior, information).covariances(every_term.__getitem__)
        return np.vstack([of_asker(asker) for asker in range(size)])

    prior = dense([each._replace(block=0 * each.block) for each in fitted.information])
    seen = np.zeros((size * width, size * width))
    for asker, (terms, block) in enumerate(fitted.information):
        assert len(terms) < width
        seen[np.ix_(terms + width * asker, terms + width * asker)] = block
    expected = np.linalg.solve(np.eye(len(prior)) + prior @ seen, prior)
    assert dense(fitted.information) == pytest.approx(expected, abs=1e-9)
    own = Posterior(fitted.prior, fitted.information).variances()
    assert own.diagonal.ravel() == pytest.approx(np.diag(expected), abs=1e-9)
    assert own.columns[0] == pytest.approx(expected[:width, VALID + width + 1 : width], abs=1e-9)


def test_loadings_say_how_the_ratings_move(fitted):
    nudge = np.random.default_rng(0).normal(0, 0.02, fitted.terms.shape)
    up, down = (Projection(replace(fitted, terms=fitted.terms + side * nudge)).ratings for side in (1, -1))
    loadings = list(map(Projection(fitted).loadings(), range(4)))
    assert np.tensordot(nudge, loadings) == pytest.approx((up - down) / 2, abs=0.05)


def thin_field():
    """100 players with four games each. Difficulty has a spread of 3, and each hit is lent three times."""
    rng, ledger = random.Random(0), Ledger(10)
    skill = {f"p{number}": rng.gauss(3, 1.2) for number in range(100)}
    names, hardness = list(skill), {}

    def misses(name, question):
        difficulty = hardness.setdefault(question, rng.gauss(0, 3))
        return rng.random() < 1 / (1 + math.exp(skill[name] - difficulty))

    for at, by in itertools.product(range(100), (1, 7)):
        game = plan(ledger, *(pair := (names[at], names[at - by])), "adaptive")
        letters = (
            "".join("ch"[misses(pair[2 - match], (game, match, n))] for n in range(1, 11)) for match in (1, 2)
        )
        play(ledger, game, *letters)
    for each in [each for each in ledger.rounds if each.outcome == "hit"]:
        for name in rng.sample([name for name in names if name not in (each.asker, each.answerer)], 3):
            result = "wrong" if misses(name, tuple(each.key)) else "correct"
            ledgers.lend(ledger, each.key, name, result)
    return evidence(ledger, names)


def test_the_spread_of_difficulty_does_not_run_away_in_a_large_thin_field():
    assert 2.3 < fit(thin_field()).curve.spread < 3.5


def test_a_fit_gives_up_after_one_step_once_it_is_stopped():
    asked = []
    fit(thin_field(), stopped=lambda: asked.append(1) or True)
    assert asked == [1]
