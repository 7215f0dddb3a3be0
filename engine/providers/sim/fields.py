"""Ready-made arenas of simulated models."""

from collections.abc import Mapping
from typing import Any

from livingarena.engine.config.arena import Arena, parse_arena
from livingarena.engine.subjects.paper import PAPER

TraitsByName = Mapping[str, Mapping[str, Any]]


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
    return {name: 3 if name in favourites else 1 for name in PAPER.names}


_DEMO_PLAYERS: TraitsByName = {
    "owl": _player(4.6, 1.3, 0.07, 0.6, weak_spots={"D2": 2.2}, habits=_fond_of("D6"), self_bias=0.4),
    "fox": _player(3.3, 1.2, 0.14, 0.95, weak_spots={"D3": 2.6}, habits=_fond_of()),
    "octopus": _player(3.7, 0.4, 0.17, 0.5, weak_spots={"D4": 3.2}, habits=_fond_of("D1", "D2")),
    "elephant": _player(2.8, -0.4, 0.12, 0.2, weak_spots={"D6": 2.8, "D4": -2}, habits=_fond_of("D4")),
    "parrot": _player(1.9, 0.0, 0.33, 0.4, weak_spots={"D1": 2.6, "D5": -2}, habits=_fond_of("D5")),
    "goldfish": _player(0.9, -0.9, 0.40, 0.0, weak_spots={"D5": 1.5}, habits=_fond_of(), refusal=0.015),
}
_DEMO_JUDGES: TraitsByName = {
    "heron": {"false_veto": 0.03, "missed_flaw": 0.05, "misgrade": 0.01},
    "badger": {"false_veto": 0.005, "missed_flaw": 0.22, "misgrade": 0.02},
}


def sim_arena(players: TraitsByName, judges: TraitsByName, **settings: Any) -> Arena:
    """Builds an arena whose players and judges are simulated models, each given by name with its traits.

    A judge that also plays takes its traits from `players`.
    """
    models = {
        name: {"provider": "sim", "model": name, "traits": dict(traits)}
        for name, traits in {**judges, **players}.items()
    }
    return parse_arena({"players": list(players), "judges": list(judges), "models": models, **settings})


def demo_arena(latency: float = 0.0, **settings: Any) -> Arena:
    """Builds the demo's arena of six simulated players and three judges.

    One of the judges also plays, and favours itself.
    """

    def with_latency(models: TraitsByName) -> TraitsByName:
        return {name: {**traits, "latency": latency} for name, traits in models.items()}

    judges = with_latency({**_DEMO_JUDGES, "owl": {}})
    return sim_arena(with_latency(_DEMO_PLAYERS), judges, **{"games": 4, "self_play": True, **settings})
