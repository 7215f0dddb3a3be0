"""The regression verdict, from a comparison's saved plan and the two models' results."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from livingarena.engine.analysis.records import Estimate
from livingarena.engine.compare.results import Conclusion, Item, Look, Result, Scores
from livingarena.engine.rules.facts import ComparisonPlanned
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.stats.paired import Paired

_ONE_SIDED_Z = 1.644854


class ComparisonTerms(NamedTuple):
    """What the user asks of a comparison."""

    baseline: str
    candidate: str
    margin: float


class Pair(NamedTuple):
    item: Item
    baseline: Result
    candidate: Result

    @property
    def undecided(self) -> bool:
        return "undecided" in (self.baseline, self.candidate)

    @property
    def change(self) -> int:
        return (self.candidate == "correct") - (self.baseline == "correct")


@dataclass(frozen=True)
class Design:
    """The questions in their order, and the looks."""

    items: tuple[Item, ...] = ()
    looks: tuple[Look, ...] = ()

    @cached_property
    def keyed(self) -> list[tuple[QuestionId, Item]]:
        return [(item.id, item) for item in self.items]

    def __add__(self, more: "Design") -> "Design":
        return Design(self.items + more.items, self.looks + more.looks)

    @classmethod
    def read(cls, fact: ComparisonPlanned) -> "Design":
        return cls(
            tuple(map(Item._make, json.loads(fact.questions))), tuple(map(Look._make, json.loads(fact.looks)))
        )


@dataclass(frozen=True)
class SavedComparison:
    """One comparison of a session."""

    number: int
    terms: ComparisonTerms
    generations: tuple[int, int]
    """Those of the baseline's and of the candidate's answers."""
    design: Design = Design()
    ended: bool = False

    def fact(self, more: Design, at: float) -> ComparisonPlanned:
        return ComparisonPlanned(
            number=self.number,
            at=at,
            baseline=self.terms.baseline,
            baseline_generation=self.generations[0],
            candidate=self.terms.candidate,
            candidate_generation=self.generations[1],
            margin=self.terms.margin,
            questions=json.dumps(more.items),
            looks=json.dumps(more.looks),
        )


@dataclass(frozen=True)
class PairedResults:
    terms: ComparisonTerms
    design: Design
    baseline: Mapping[QuestionId, Result]
    candidate: Mapping[QuestionId, Result]
    struck: frozenset[QuestionId] = frozenset()

    def missing(self, questions: int) -> list[tuple[Item, str]]:
        """The answers still needed among the first so many questions, each with its model."""
        sides = ((self.terms.baseline, self.baseline), (self.terms.candidate, self.candidate))
        return [
            (item, model)
            for key, item in self.design.keyed[:questions]
            for model, results in sides
            if key not in results and key not in self.struck
        ]

    def answered(self, questions: int) -> list[Pair]:
        return [
            Pair(item, self.baseline[key], self.candidate[key])
            for key, item in self.design.keyed[:questions]
            if key in self.baseline and key in self.candidate and key not in self.struck
        ]

    def pairs(self, questions: int) -> list[Pair]:
        """Those that were decided for both models."""
        return [pair for pair in self.answered(questions) if not pair.undecided]

    @cached_property
    def looks(self) -> tuple[Estimate, ...]:
        """The difference at each look whose answers are all in, up to the first that settles it."""
        seen: list[Estimate] = []
        for look in self.design.looks:
            if self.missing(look.questions):
                break
            seen.append(difference(self.answered(look.questions), look.low_z, look.high_z))
            if self._settles(seen[-1]) or self._is_futile(look.questions):
                break
        return tuple(seen)

    @property
    def verdict(self) -> Conclusion:
        return self._conclude(self.looks[-1]) if self.looks and not self.futile else "inconclusive"

    @property
    def futile(self) -> bool:
        """Whether most questions have no answer from the baseline, or no grade, so that none can tell."""
        return bool(self.looks) and self._is_futile(self.used)

    @property
    def settled(self) -> bool:
        return bool(self.looks) and (self._settles(self.looks[-1]) or self.futile)

    @property
    def next_look(self) -> Look | None:
        """None once it is settled, or no question is left."""
        left = self.design.looks[len(self.looks) :]
        return left[0] if left and not self.settled else None

    @property
    def used(self) -> int:
        """How many of the questions the result is about: up to the last look, or else the first."""
        return self.design.looks[max(len(self.looks) - 1, 0)].questions if self.design.looks else 0

    def _is_futile(self, questions: int) -> bool:
        pairs = self.answered(questions)
        return 2 * sum(pair.undecided or pair.baseline == "no_answer" for pair in pairs) > len(pairs)

    def _settles(self, figure: Estimate) -> bool:
        """A drop that is sure but slight is no reason to stop: it may yet prove to be within the margin."""
        slight = (figure.value or 0) > -self.terms.margin / 2
        return self._conclude(figure) in (("held",) if slight else ("held", "regressed"))

    def _conclude(self, figure: Estimate) -> Conclusion:
        if figure.low is not None and figure.low > -self.terms.margin:
            return "held"
        return "regressed" if figure.high is not None and figure.high < 0 else "inconclusive"


def difference(pairs: Sequence[Pair], low_z: float = _ONE_SIDED_Z, high_z: float = _ONE_SIDED_Z) -> Estimate:
    """The value is of the decided questions. Each bound counts the undecided ones against itself.

    Questions aimed at one model's weak spot flatter the other, so a bound must also hold without them.
    """

    def paired(gap: int, without: str = "") -> Paired:
        kept = (pair for pair in pairs if pair.item.aimed_at != without)
        return Paired((pair.item.cluster, gap if pair.undecided else pair.change) for pair in kept)

    decided = sorted((pair for pair in pairs if not pair.undecided), key=lambda pair: pair.change)
    if not decided:
        return Estimate(None, None, None, 0)
    return Estimate(
        sum(pair.change for pair in decided) / len(decided),
        min(paired(-1).low(low_z), paired(-1, "baseline").low(low_z)),
        max(paired(1).high(high_z), paired(1, "candidate").high(high_z)),
        len(decided),
        rounds=lambda: [pair.item.id.key for pair in decided],
    )


def scores(pairs: Sequence[Pair]) -> Scores:
    def accuracy(results: list[Result]) -> Estimate:
        count = results.count("correct")
        return Estimate(count / len(results) if results else None, None, None, len(results), count)

    return Scores(
        accuracy([pair.baseline for pair in pairs]),
        accuracy([pair.candidate for pair in pairs]),
        difference(pairs),
    )
