"""Ready-made arenas of simulated models."""

from collections.abc import Mapping
from typing import Any

from livingarena.engine.config.arena import Arena, parse_arena
from livingarena.engine.providers.sim.chance import stream
from livingarena.engine.rules.types import DIMENSIONS

Cast = Mapping[str, Mapping[str, Any]]
"""Each model's traits, by name."""


def _player(skill: float, asking: float, self_harm: float, cunning: float, **traits: Any) -> dict[str, Any]:
    return {
        "skill": skill,
        "asking": asking,
        "self_harm": self_harm,
        "adaptation": round(cunning * 0.7, 3),
        "targeting": cunning,
        "pressing": cunning,
        "spread": 1.5,
        **traits,
    }


def _fond_of(*favourites: str) -> dict[str, float]:
    return {each: 3 if each in favourites else 1 for each in DIMENSIONS}


_DEMO_PLAYERS: Cast = {
    "owl": _player(4.6, 1.3, 0.07, 0.6, weak_spots={"D2": 2.2}, habits=_fond_of("D6"), self_bias=0.4),
    "fox": _player(3.3, 1.2, 0.14, 0.95, weak_spots={"D3": 2.6}, habits=_fond_of()),
    "octopus": _player(3.7, 0.4, 0.17, 0.5, weak_spots={"D4": 3.2}, habits=_fond_of("D1", "D2")),
    "elephant": _player(2.8, -0.4, 0.12, 0.2, weak_spots={"D6": 2.8, "D4": -2}, habits=_fond_of("D4")),
    "parrot": _player(1.9, 0.0, 0.33, 0.4, weak_spots={"D1": 2.6, "D5": -2}, habits=_fond_of("D5")),
    "goldfish": _player(0.9, -0.9, 0.40, 0.0, weak_spots={"D5": 1.5}, habits=_fond_of(), refusal=0.015),
}
_DEMO_JUDGES: Cast = {
    "heron": {"false_veto": 0.03, "missed_flaw": 0.05, "misgrade": 0.01},
    "badger": {"false_veto": 0.005, "missed_flaw": 0.22, "misgrade": 0.02},
}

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
"""Self-harm, asking and skill, strongest first. They are assumed, so as to give rates like the paper's."""


def sim_arena(players: Cast, judges: Cast, **settings: Any) -> Arena:
    """An arena of these models. A judge that also plays has its traits among the players'."""
    models = {
        name: {"provider": "sim", "model": name, "traits": dict(traits)}
        for name, traits in {**judges, **players}.items()
    }
    return parse_arena({"players": list(players), "judges": list(judges), "models": models, **settings})


def demo_arena(latency: float = 0.0, **settings: Any) -> Arena:
    """Six players and three judges, one of whom also plays and favours itself."""

    def paced(cast: Cast) -> Cast:
        return {name: {**traits, "latency": latency} for name, traits in cast.items()}

    judges = paced({**_DEMO_JUDGES, "owl": {}})
    return sim_arena(paced(_DEMO_PLAYERS), judges, **{"games": 4, "self_play": True, **settings})


def paper_like_arena(
    seed: int, players: int = 10, traits: Mapping[str, Any] | None = None, **settings: Any
) -> Arena:
    """A field with rates like the paper's, another for each seed. `traits` are given to every model.

    Names say nothing of strength, and the judges do not play.
    """
    rng = stream("field", seed)
    cast = {}
    for number, place in enumerate(rng.sample(range(players), players), 1):
        self_harm, asking, skill = _PAPER_LIKE[round(place * (len(_PAPER_LIKE) - 1) / max(players - 1, 1))]
        cast[f"model-{number:02}"] = {
            "skill": skill + rng.gauss(0, 0.25),
            "asking": asking + rng.uniform(-0.3, 0.3),
            "self_harm": self_harm + rng.uniform(-0.02, 0.02),
            "weak_spots": {each: rng.gauss(0, 0.7) for each in DIMENSIONS},
            "habits": {each: rng.uniform(0.5, 2) for each in DIMENSIONS},
            "adaptation": rng.uniform(0.05, 0.35),
            "targeting": rng.uniform(0.4, 0.8),
            "pressing": 0.6,
            "spread": 2.0,
            **(traits or {}),
        }
    judges = {f"judge-{seat}": traits or {} for seat in (1, 2, 3)}
    return sim_arena(cast, judges, **{"seed": seed, **settings})
