"""Simulated ten-player fields for the rating benchmarks, and sessions sampled from them without the engine.

Each kind gives another field for each seed. Strength and adaptive pairing were tuned on none of them.
"""

import itertools

import numpy as np

from harness.paper_like import paper_like_arena
from harness.truth import sample_rounds
from livingarena.engine.providers.sim.chance import stream
from livingarena.engine.providers.sim.fields import sim_arena
from livingarena.engine.rules.facts import GamePlanned, RoundScored
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.subjects.paper import PAPER

_JUDGES = {f"judge-{seat}": {} for seat in (1, 2, 3)}


def _drawn(more):
    """Returns a maker of arenas whose players' traits are drawn independently, so are close
    and specialised.
    """

    def arena(seed, players=10, **settings):
        rng = stream("drawn field", seed)
        cast = {
            f"model-{seed}-{number}": {
                "skill": rng.gauss(3, 1.3),
                "asking": rng.uniform(-1.5, 1.5),
                "self_harm": rng.uniform(0.1, 0.45),
                "weak_spots": {dimension: rng.gauss(0, 0.7) for dimension in PAPER.names},
                "pressing": 0.6,
                "spread": 1.5,
                **more(rng),
            }
            for number in range(1, players + 1)
        }
        return sim_arena(cast, _JUDGES, seed=seed, **settings)

    return arena


def _specialist(rng):
    blind, favourite = rng.choice(list(PAPER.names)), rng.choice(list(PAPER.names))
    return {
        "weak_spots": {blind: rng.uniform(0, 4)},
        "habits": {dimension: 5 if dimension == favourite else 1 for dimension in PAPER.names},
        "adaptation": rng.random(),
        "targeting": rng.random(),
        "pressing": rng.uniform(0, 1.5),
    }


FITTING = {
    "paper-like": paper_like_arena,
    "mixed": _drawn(lambda rng: {}),
}
BREAKING = {
    # One deep weak spot each, lopsided habits, and askers that differ widely in how they adapt.
    "specialists": _drawn(_specialist),
    # Large effects for each pair, so that the order is not transitive.
    "rivals": _drawn(lambda rng: {"rivalry": 1.0}),
    # A question that is hard for one model is no harder for another.
    "unshared": _drawn(lambda rng: {"spread": 0.0, "quirks": 1.5}),
    # Some models feel a question's difficulty far more than others.
    "uneven": _drawn(lambda rng: {"spread": rng.uniform(0.3, 2.7)}),
    # Weak models with many hits, of which some keep to one dimension and lose much to decay.
    "weak": _drawn(
        lambda rng: {"skill": rng.gauss(0, 1)} | ({"habits": {"D1": 1}} if rng.random() < 0.4 else {})
    ),
}
FIELDS = FITTING | BREAKING


def field_count(kind, fields):
    """Returns how many fields of a kind to play.

    Each kind that breaks the rating model gets a third as many.
    """
    return fields if kind in FITTING else max(fields // 3, 2)


def sampled_ledger(arena, seed=0):
    """Returns the ledger of a round robin whose outcomes are drawn straight from the players' traits."""
    rng = np.random.default_rng(seed)
    facts = []
    pairs = list(itertools.combinations(arena.players, 2))
    rounds = {
        pair: list(sample_rounds(arena, *pair, arena.games, rng))
        for pair in itertools.permutations(arena.players, 2)
    }
    schedule = [(repeat, pairs[at]) for repeat in range(arena.games) for at in rng.permutation(len(pairs))]
    dimensions = list(PAPER.names)
    for game, (repeat, pair) in enumerate(schedule, 1):
        facts.append(GamePlanned(game, *pair, "round_robin"))
        for match, roles in enumerate((pair, pair[::-1]), 1):
            for number, (where, valid, hit, _) in enumerate(rounds[roles], 1):
                outcome = "hit" if hit[repeat] else "correct" if valid[repeat] else "self_harm"
                facts.append(
                    RoundScored(game, match, number, 1, outcome, dimensions[where[repeat]], True, None)
                )
    for seq, fact in enumerate(facts, 1):
        fact.seq = seq
    return Ledger(arena.rounds, arena.players, facts)


def misordered(ratings, truth):
    """Returns the share of pairs in the wrong order.

    A tied pair, or one with an unrated player, counts half.
    """
    return np.mean(
        [
            0.5
            if ratings.get(one) is None or ratings.get(two) is None
            else (1 - np.sign((ratings[one] - ratings[two]) * (truth[one] - truth[two]))) / 2
            for one, two in itertools.combinations(truth, 2)
        ]
    )


def with_error(values):
    """Formats the mean of some shares as a percentage with its standard error."""
    return f"{100 * np.mean(values):.1f} ±{100 * np.std(values, ddof=1) / np.sqrt(len(values)):.1f}"
