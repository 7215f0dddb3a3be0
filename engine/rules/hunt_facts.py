"""The facts that only a hunt saves. Its questions are saved as games, like any others."""

from dataclasses import dataclass

from livingarena.engine.rules.facts import Fact


@dataclass(slots=True)
class HuntBegun(Fact):
    """The start of a hunt for the weaknesses of one version of a model."""

    at: float
    number: int
    """The hunt's number in the session, from 1."""
    model: str
    sample: int


@dataclass(slots=True)
class PatternsDescribed(Fact):
    """The patterns that a model saw in the failures of a hunt's model."""

    hunt: int
    describer: str
    patterns: str
    """A JSON list of sentences, which may be empty."""


@dataclass(slots=True)
class GameAimed(Fact):
    """What the one question of a hunt's game is to test. It is committed together with the game's plan."""

    game: int
    aim: str
    """The `Aim`, as JSON."""
