"""What a comparison of two models gives. Differences are the candidate less the baseline, as fractions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from livingarena.engine.analysis.records import Estimate, Figure, plain
from livingarena.engine.rules.types import Dimension, Grade, QuestionId, RoundKey

Conclusion = Literal["held", "regressed", "inconclusive"]
Side = Literal["baseline", "candidate"]


class Item(NamedTuple):
    """A validated question."""

    game: int
    match: int
    round: int
    attempt: int
    dimension: Dimension | None
    aimed_at: Side | None
    """Set if its asker had already hit that model in this dimension and match."""
    stratum: int = 0
    """Above 0, it stands for those of its stratum that are not asked. At 0 it stands for itself."""
    alone: bool = False
    """Whether it is independent of the others in its match, as a row of the user's file is."""

    @property
    def id(self) -> QuestionId:
        return QuestionId(RoundKey(self.game, self.match, self.round), self.attempt)

    @property
    def cluster(self) -> tuple[int, ...]:
        return self[:3] if self.alone else self[:2]


class Pair(NamedTuple):
    item: Item
    baseline: Grade
    candidate: Grade

    @property
    def undecided(self) -> bool:
        return "undecided" in (self.baseline, self.candidate)

    @property
    def change(self) -> int:
        return (self.candidate == "correct") - (self.baseline == "correct")


class Look(NamedTuple):
    questions: int
    low_risk: float
    """Spent on the lower bound, in this look and those before it."""
    high_risk: float
    low_z: float
    high_z: float


@dataclass(frozen=True, slots=True)
class Scores:
    baseline: Estimate
    candidate: Estimate
    difference: Estimate


@dataclass(frozen=True, slots=True)
class Loss:
    """A question that the baseline passed and the candidate failed."""

    game: int
    match: int
    round: int
    attempt: int
    dimension: Dimension | None
    no_answer: bool
    """The candidate gave nothing to grade."""
    question: str
    gold: str
    baseline_reply: str
    candidate_reply: str
    source: str = ""
    """With documents: its file, and its page or heading."""

    @property
    def key(self) -> RoundKey:
        return RoundKey(self.game, self.match, self.round)


@dataclass(frozen=True, slots=True)
class Comparison:
    """Every string is plain text, and some of it is a model's."""

    number: int
    """From 1, among the session's comparisons."""
    at: float = field(compare=False)
    baseline: str
    candidate: str
    margin: float
    verdict: Conclusion
    finished: bool
    """False if it stopped before it was settled, with questions left. Running it again goes on."""
    difference: Estimate
    """With one-sided 95% bounds, as of the last look; before the first look it has none."""
    baseline_accuracy: Estimate
    candidate_accuracy: Estimate
    dimensions: Mapping[Dimension, Scores]
    """A guide to where to look: these bounds allow neither for early stopping nor for their number."""
    looks: tuple[Estimate, ...]
    """The difference at each look so far."""
    available: int
    """Questions that it may use."""
    undecided: int
    """Questions that could not be decided. Each bound counts them against itself."""
    gained: int
    """Questions that only the candidate passed."""
    lost: tuple[Loss, ...]
    title: str
    sentence: str
    notes: tuple[str, ...]
    """To be shown with the verdict."""
    figure: Figure = field(repr=False, metadata={"json": False})
    """The scores by dimension, and overall, as a table."""
    pairs: tuple[Pair, ...] = field(repr=False, metadata={"json": False})
    """Each question that was decided for both models, in schedule order."""

    @property
    def state(self) -> Conclusion | Literal["unfinished"]:
        """What lists show, since a verdict so far is no verdict."""
        return self.verdict if self.finished else "unfinished"

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))
