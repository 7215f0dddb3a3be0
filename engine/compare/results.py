"""The records of a comparison.

A difference is the candidate's accuracy minus the baseline's, as a fraction.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from livingarena.engine.analysis.records import Estimate, Figure, plain
from livingarena.engine.analysis.weaknesses import WeaknessChecked
from livingarena.engine.rules.answer_costs import AnswerCosts
from livingarena.engine.rules.facts import question_id
from livingarena.engine.rules.types import Cause, Dimension, Grade, QuestionId, RoundKey, Scope

Conclusion = Literal["held", "regressed", "inconclusive"]
Side = Literal["baseline", "candidate"]


class Item(NamedTuple):
    """A validated question, as a comparison's plan lists it."""

    game: int
    match: int
    round: int
    attempt: int
    dimension: Dimension | None
    aimed_at: Side | None
    """Whether the question was aimed at a weak spot of the baseline or of the candidate, if of either.

    It was if its asker had already made that model miss in this dimension.
    """
    stratum: int = 0
    """The question's stratum in the stratified sampling.

    A question in stratum 0 stands only for itself, and for none that were not asked.
    """
    alone: bool = False
    """Whether the question is independent of the others in its match, as a row of the user's file is."""

    @property
    def id(self) -> QuestionId:
        return question_id(self.game, self.match, self.round, self.attempt)

    @property
    def cluster(self) -> tuple[int, ...]:
        """A key that is equal for questions whose results may be correlated."""
        return (self.game, self.match, self.round) if self.alone else (self.game, self.match)


class Pair(NamedTuple):
    """The two models' grades on one question."""

    item: Item
    baseline: Grade
    candidate: Grade
    again: tuple[tuple[Grade, Grade], ...] = ()
    """The baseline's and the candidate's grades in each try at the question after the first."""

    @property
    def samples(self) -> tuple[tuple[Grade, Grade], ...]:
        """The baseline's and the candidate's grades in every sample, with the first sample first."""
        return ((self.baseline, self.candidate), *self.again)

    @property
    def decided(self) -> list[tuple[Grade, Grade]]:
        """The samples in which both answers have a grade."""
        return [grades for grades in self.samples if "undecided" not in grades]

    @property
    def undecided(self) -> bool:
        """Whether no sample has a grade for both answers."""
        return "undecided" in (self.baseline, self.candidate) and not self.decided

    @property
    def has_gap(self) -> bool:
        """Whether any sample lacks a grade."""
        return len(self.decided) <= len(self.again) if self.again else self.undecided

    @property
    def change(self) -> float:
        """The candidate's result minus the baseline's, as a mean over the decided samples."""
        if self.again and (decided := self.decided):
            return sum(_CHANGES.get(grades, 0) for grades in decided) / len(decided)
        return _CHANGES.get((self.baseline, self.candidate), 0)

    def change_with_gaps(self, gap: int) -> float:
        """The candidate's result minus the baseline's, as a mean over all tries at the question.

        A try in which either answer has no grade counts as `gap`.
        """
        changes = [gap if "undecided" in grades else _CHANGES.get(grades, 0) for grades in self.samples]
        return sum(changes) / len(changes)


_MISSES: tuple[Grade, ...] = ("wrong", "no_answer", "undecided")
_CHANGES: dict[tuple[Grade, Grade], int] = {
    **{(miss, "correct"): 1 for miss in _MISSES},
    **{("correct", miss): -1 for miss in _MISSES},
}


class Look(NamedTuple):
    """A point at which a comparison works out its bounds. It is saved before its answers are asked for."""

    questions: int
    low_risk: float
    """The chance of a wrong lower bound that is allowed in this interim analysis and all earlier ones."""
    high_risk: float
    low_z: float
    high_z: float
    samples: int = 1
    """How many times each model answers each of the questions."""
    information: float = 0.0
    """The precision of the difference in accuracy that was expected at this interim analysis.

    Only its ratio to that of other looks has a meaning. It is 0 in a comparison whose looks were all fixed at
    its start, as in session format 2.
    """

    @property
    def extent(self) -> tuple[int, int]:
        """The number of questions, and of answers to each from each model, that this analysis covers.

        Two analyses of the same answers have the same extent.
        """
        return self.questions, self.samples


class Need(NamedTuple):
    """An answer that a comparison still needs."""

    item: Item
    model: str
    repeat: int = 0
    """0 for the model's first sample in the comparison, 1 for its second, and so on."""


@dataclass(frozen=True, slots=True)
class Scores:
    """The two models' accuracies on some questions, and their difference."""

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
    """Whether the candidate gave no reply that could be graded."""
    id: str
    """The id in the user's file, or else the name of the question's round."""
    question: str
    gold: str
    baseline_reply: str
    candidate_reply: str
    source: str = ""
    """Where the question came from: a file, with its line, page or heading."""
    confirmed: bool = False
    """Whether the loss came back when the question was asked again. If False, it was not asked again."""
    declined: bool | None = None
    """Whether the candidate declined to answer."""
    cause: Cause | None = None

    @property
    def how(self) -> str:
        """How the candidate missed, in a few words."""
        missed = "no answer" if self.no_answer else "declined" if self.declined else "wrong"
        return f"{missed} ({self.cause})" if self.cause else missed

    @property
    def key(self) -> RoundKey:
        return RoundKey(self.game, self.match, self.round)


@dataclass(frozen=True, slots=True)
class Comparison:
    """The result of comparing a candidate with a baseline. Its strings are plain text, partly a model's."""

    number: int
    """The comparison's position among the session's comparisons, from 1."""
    at: float = field(compare=False)
    baseline: str
    candidate: str
    margin: float
    scope: Scope
    verdict: Conclusion
    finished: bool
    """False if the comparison stopped early. Running it again then resumes it."""
    difference: Estimate
    """The difference at the last look, with one-sided 95% bounds. It has none before the first look."""
    baseline_accuracy: Estimate
    candidate_accuracy: Estimate
    dimensions: Mapping[Dimension, Scores]
    """The two models' accuracies and their difference in each dimension.

    These bounds are corrected neither for early stopping nor for the number of dimensions.
    """
    looks: tuple[Estimate, ...]
    """The difference in accuracy at each interim analysis so far."""
    samples: int
    """How many times each model answered each question for the verdict."""
    collapsed: tuple[Dimension, ...]
    """The dimensions in which the candidate lost at least half of the baseline's accuracy, beyond chance."""
    available: int
    """The number of questions that the comparison may use."""
    undecided: int
    """The number of questions with no grade.

    The lower bound counts them against the candidate, and the upper bound in its favour.
    """
    gained: int
    """The number of questions that only the candidate passed."""
    lost: tuple[Loss, ...]
    can_confirm: bool = field(metadata={"json": False})
    """Whether the comparison was able to ask its candidate again."""
    title: str
    sentence: str
    notes: tuple[str, ...]
    """Sentences to show with the verdict."""
    figure: Figure = field(repr=False, metadata={"json": False})
    """The scores by dimension, and overall, as a table."""
    pairs: tuple[Pair, ...] = field(repr=False, metadata={"json": False})
    """Each question that was decided for both models in their first samples, in schedule order."""
    review_note: str = field(default="", metadata={"json": False})
    """What a person's reviews did to the result, which is also the first of the `notes`, or ""."""
    costs: Mapping[Side, AnswerCosts] | None = field(default=None, compare=False)
    """Each model's cost and speed on the `pairs`. None unless `with_costs` has added them."""
    weaknesses: tuple[WeaknessChecked, ...] = ()
    """Whether the candidate still has each weakness that a hunt confirmed. The notes say the same."""

    @property
    def state(self) -> Conclusion | Literal["unfinished"]:
        """The verdict, or "unfinished" if the comparison stopped early."""
        return self.verdict if self.finished else "unfinished"

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))
