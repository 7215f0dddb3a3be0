"""The true ratings of a simulated field: Bradley-Terry under very many standard games, with mean 1500.

Matches are sampled in bulk from the models' traits and the judges' error rates, with no text. It leaves out
refusals, runaways, self-bias and misfiled dimensions. `python -m harness.truth` prints the demo's.
"""

import itertools
import math

import numpy as np

from livingarena.engine.providers.sim.answerer import edge
from livingarena.engine.providers.sim.family import HARDEST
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.rules.panel import majority
from livingarena.engine.rules.points import POINT, bonus_rounds, hit_worth
from livingarena.engine.subjects.paper import PAPER


def profile(arena, name):
    return Profile(arena.spec(name).model, arena.spec(name).traits)


def _chance_of_hit(asker, answerer):
    """Returns the chance of a hit on a sound question, by dimension and by whether the asker hit there
    before.
    """
    noise, weights = np.polynomial.hermite_e.hermegauss(41)
    noise *= math.hypot(answerer.traits.spread, answerer.traits.quirks)
    chance = np.zeros((len(PAPER.names), 2))
    for (row, dimension), pressed in itertools.product(enumerate(PAPER.names), (0, 1)):
        floor, part = divmod(asker.asking + pressed * asker.traits.pressing, 1)
        for level, share in ((floor, 1 - part), (floor + 1, part)):
            margin = edge(answerer, dimension, asker.sign_off) - min(level, HARDEST)
            chance[row, pressed] += share * np.average(1 / (1 + np.exp(margin + noise)), weights=weights)
    return chance


def _chance_of_misgrade(judges):
    wrong_votes = np.ones(1)
    for judge in judges:
        wrong_votes = np.convolve(wrong_votes, [1 - judge.misgrade, judge.misgrade])
    return wrong_votes[majority(len(judges)) :].sum()


def _pick(weights, rng):
    totals = weights.cumsum(1)
    return (totals > rng.random((len(totals), 1)) * totals[:, -1:]).argmax(1)


def sample_rounds(arena, asker, answerer, count, rng):
    """Yields, for each round, arrays over `count` matches: the dimension, whether valid, whether a hit, the
    net.
    """
    asker, answerer = profile(arena, asker), profile(arena, answerer)
    judges = [profile(arena, name).traits for name in arena.judges]
    sound = (1 - asker.self_harm) * math.prod(1 - judge.false_veto for judge in judges)
    missed = asker.self_harm * math.prod(judge.missed_flaw for judge in judges)
    modes = asker.harm_modes
    wrong_gold = missed * (modes.get("calculation", 0) + modes.get("contradiction", 0)) / sum(modes.values())
    stands, misgrade = sound + missed, _chance_of_misgrade(judges)
    wrong = (wrong_gold + (stands - wrong_gold) * _chance_of_hit(asker, answerer)) / max(stands, 1e-12)
    wrong = wrong * (1 - misgrade) + (1 - wrong) * misgrade

    habits = np.array([asker.habits.get(dimension, 0) for dimension in PAPER.names])
    only = np.eye(len(PAPER.names))
    elsewhere = np.array([others if others.any() else habits for others in habits * (1 - only)])
    worth = np.array([hit_worth(earlier, False) for earlier in range(arena.rounds)])
    rows, hits = np.arange(count), np.zeros((count, len(PAPER.names)), int)
    adapted = np.tile(habits, (count, 1)).astype(float)
    for number in range(1, arena.rounds + 1):
        bonus = number in bonus_rounds(arena.rounds)
        aim, urge = (hits, asker.targeting) if bonus else (adapted, asker.adaptation)
        aims = (rng.random(count) < urge) & aim.any(1)
        where = _pick(np.where(aims[:, None], aim, habits), rng)
        earlier = hits[rows, where]
        valid = rng.random(count) < stands
        hit = valid & (rng.random(count) < wrong[where, np.minimum(earlier, 1)])
        yield where, valid, hit, np.where(hit, POINT if bonus else worth[earlier], -POINT)
        hits[rows, where] += hit
        adapted[valid] = np.where(hit[:, None], only[where], elsewhere[where])[valid]


def sample_matches(arena, asker, answerer, count, rng):
    """Returns the asker's net points in each of `count` matches, in tenths."""
    return sum(net for *_, net in sample_rounds(arena, asker, answerer, count, rng))


def true_ratings(arena, matches=3000, seed=0):
    """Returns each player's true rating, from sampled matches that are each paired with every
    return match.
    """
    rng, size = np.random.default_rng(seed), len(arena.players)
    score = np.zeros((size, size))
    for (i, first), (j, second) in itertools.combinations(enumerate(arena.players), 2):
        one = sample_matches(arena, first, second, matches, rng)
        two = np.sort(sample_matches(arena, second, first, matches, rng))
        beaten = np.searchsorted(two, one, "left") + np.searchsorted(two, one, "right")
        # Half a game each way keeps an unbeaten player finite.
        score[i, j] = (beaten.mean() / 2 + 0.5) / (matches + 1)
        score[j, i] = 1 - score[i, j]
    logits, met = np.zeros(size), 1 - np.eye(size)
    for _ in range(50):
        expected = met / (1 + np.exp(logits - logits[:, None]))
        curvature = expected * expected.T
        logits += np.linalg.solve(np.diag(curvature.sum(1)) - curvature + 1 / size, (score - expected).sum(1))
    return dict(zip(arena.players, (1500 + logits * 400 / math.log(10)).tolist(), strict=True))


if __name__ == "__main__":
    for name, rating in sorted(true_ratings(demo_arena()).items(), key=lambda pair: -pair[1]):
        print(f"{name + ' (sim)':16}{rating:6.0f}")
