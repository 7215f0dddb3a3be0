"""A simulated model's traits with the defaults filled in, and the phrases that identify its text."""

import math
from collections.abc import Sequence
from typing import TypeVar

from livingarena.engine.config.traits import HarmMode, Traits
from livingarena.engine.providers.sim.chance import digest, stream, uniform
from livingarena.engine.rules.types import Dimension
from livingarena.engine.subjects.paper import PAPER

_Value = TypeVar("_Value")
_HARM_MODES: dict[HarmMode, float] = {
    "contradiction": 3,
    "calculation": 3,
    "version": 1.5,
    "ambiguity": 2,
    "other": 0.5,
}

SIGN_OFF = (
    (
        *("Take your time", "Work carefully", "Mind the details", "Check each step", "Think it through"),
        *("Go step by step", "Read it twice", "Do not rush", "Keep track as you go", "Be exact"),
        *("Work by hand", "Skip nothing", "Watch for traps", "Go slowly", "Be methodical", "Reason it out"),
    ),
    (", and", ", then", "; then", ", and then"),
    (" give", " state", " report", " write", " end with", " finish with", " close with", " commit to"),
    (" the", " your", " one", " a single"),
    (" answer.", " result.", " final answer.", " final result.", " exact answer.", " exact result."),
)
_OPENING = (
    ("", "Right. ", "OK. ", "Good question. ", "Sure. ", "Very well. ", "Interesting. ", "Here goes. "),
    ("Let me", "I will", "I'll", "Let's", "We can", "I'm going to"),
    (" work through", " go through", " take", " tackle", " approach", " unpack", " solve", " reason through"),
    (" this", " it", " the problem", " this one"),
    (" step by step.", " carefully.", " in order.", " slowly.", " piece by piece.", " from the start."),
)


class Profile:
    """A simulated model's traits. Any that the user did not set is drawn from the model's name."""

    def __init__(self, name: str, traits: Traits | None = None) -> None:
        self.name = name
        self.traits = traits = traits or Traits()
        self.lineage = traits.twin or name
        # Every draw is made, so that setting one trait never moves another.
        rng = stream("traits", self.lineage)
        talent = rng.random()
        weak_spots = dict(zip(rng.sample(list(PAPER.names), 2), (1.6, 0.8), strict=True))
        habits = {dimension: rng.uniform(0.5, 2) for dimension in PAPER.names}
        self.skill = _given(traits.skill, 1.2 + 2.8 * talent + rng.uniform(-0.3, 0.3))
        self.asking = _given(traits.asking, -0.8 + 2 * talent + rng.uniform(-0.4, 0.4))
        self.self_harm = _given(traits.self_harm, 0.36 - 0.26 * talent + rng.uniform(-0.04, 0.04))
        self.adaptation = _given(traits.adaptation, rng.uniform(0.1, 0.5))
        self.targeting = _given(traits.targeting, rng.uniform(0.3, 0.8))
        self.weak_spots = _given(traits.weak_spots, weak_spots)
        self.habits: dict[Dimension, float] = _given(traits.habits, habits)
        self.harm_modes = _given(traits.harm_modes, _HARM_MODES)
        self.sign_off = _phrase(name, SIGN_OFF)
        """The phrase with which each of the model's questions ends."""
        self.opening = _phrase(name, _OPENING)
        """The phrase with which each of the model's answers begins."""

    def weakness(self, dimension: Dimension) -> float:
        """How much skill the simulated model loses on questions in this dimension (topic).

        Unless its traits name weak spots, it is weak in about one in five of the dimensions that a user
        defines.
        """
        if self.traits.weak_spots is None and dimension not in PAPER.names:
            return 1.6 if uniform("weak", self.lineage, dimension) < 0.2 else 0.0
        return self.weak_spots.get(dimension, 0.0)

    def habits_among(self, dimensions: Sequence[Dimension]) -> dict[Dimension, float]:
        own = {name: weight for name, weight in self.habits.items() if name in dimensions}
        return own if any(own.values()) else dict.fromkeys(dimensions, 1.0)


def sigmoid(logits: float) -> float:
    return (1 + math.tanh(logits / 2)) / 2


def _given(trait: _Value | None, drawn: _Value) -> _Value:
    return drawn if trait is None else trait


def _phrase(name: str, parts: Sequence[Sequence[str]]) -> str:
    return "".join(choices[digest("style", name, at) % len(choices)] for at, choices in enumerate(parts))
