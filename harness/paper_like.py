"""Simulated sets of players whose rates of self-harm, hits and accuracy are like the paper's."""

from collections.abc import Mapping
from typing import Any

from livingarena.engine.config.arena import Arena
from livingarena.engine.providers.sim.chance import stream
from livingarena.engine.providers.sim.fields import sim_arena
from livingarena.engine.subjects.paper import PAPER

_PAPER_LIKE = (
    (0.09, 1.6, 6.6),
    (0.15, 1.2, 5.6),
    (0.11, 1.2, 5.3),
    (0.20, 0.3, 4.2),
    (0.22, 0.3, 4.0),
    (0.30, -1.0, 3.5),
    (0.33, -1.2, 3.3),
    (0.36, -1.3, 3.1),
    (0.28, -1.0, 2.0),
    (0.41, -0.7, 1.4),
)
"""Each player's self-harm, asking and skill, strongest first. They are assumed, to give the paper's rates."""


def paper_like_arena(
    seed: int, players: int = 10, traits: Mapping[str, Any] | None = None, **settings: Any
) -> Arena:
    """Returns an arena with rates like the paper's, which differs for each seed.

    `traits` are given to every model. Names say nothing of strength, and the judges do not play.
    """
    rng = stream("field", seed)
    cast = {}
    for number, place in enumerate(rng.sample(range(players), players), 1):
        self_harm, asking, skill = _PAPER_LIKE[round(place * (len(_PAPER_LIKE) - 1) / max(players - 1, 1))]
        cast[f"model-{number:02}"] = {
            "skill": skill + rng.gauss(0, 0.25),
            "asking": asking + rng.uniform(-0.3, 0.3),
            "self_harm": self_harm + rng.uniform(-0.02, 0.02),
            "weak_spots": {dimension: rng.gauss(0, 0.7) for dimension in PAPER.names},
            "habits": {dimension: rng.uniform(0.5, 2) for dimension in PAPER.names},
            "adaptation": rng.uniform(0.05, 0.35),
            "targeting": rng.uniform(0.4, 0.8),
            "pressing": 0.6,
            "spread": 2.0,
            **(traits or {}),
        }
    judges = {f"judge-{seat}": traits or {} for seat in (1, 2, 3)}
    return sim_arena(cast, judges, **{"seed": seed, **settings})
