"""The regression verdict, from a comparison's saved plan and the two models' results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import NamedTuple

from livingarena.engine.analysis.records import Estimate
from livingarena.engine.compare import MOST_SAMPLES
from livingarena.engine.compare.bounds import Claim, difference, weights
from livingarena.engine.compare.results import Conclusion, Item, Look, Need, Pair
from livingarena.engine.compare.saved import ComparisonTerms, Design
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import Grade, QuestionId, Repeatable

Grades = Mapping[QuestionId, Grade]
HARDLY_EVER = 0.05
"""The accuracy at or below which a baseline is too poor for a comparison with it to show anything."""
_STEADY_REPEATS = 100
"""Models that have repeated this many replies each, word for word, are taken to be deterministic."""


class Sight(NamedTuple):
    """The outcome of one look (an interim analysis) in a comparison.

    It holds the difference in accuracy, and whether the comparison ends there with no verdict.
    """

    difference: Estimate
    futile: bool


@dataclass(frozen=True)
class PairedResults:
    """The two models' grades so far in a comparison, and what they show at each look (interim analysis)."""

    terms: ComparisonTerms
    design: Design
    baseline: Grades
    candidate: Grades
    struck: frozenset[QuestionId] = frozenset()
    """The questions that no longer count, since they were struck or withdrawn."""
    useless: str = ""
    """Why the baseline is too poor to compare with, as words to follow its name. Empty if it is not.

    Such a baseline rules out the verdict `held`. A candidate that does worse still has regressed.
    """
    repeats: tuple[tuple[Grades, Grades], ...] = ()
    """The baseline's and the candidate's grades in each pass over the questions after the first."""
    varies_at: float = inf
    """The first repeat pass over the questions, from 1, in which a model's reply differs from its first."""
    repeatable: Repeatable = "neither"
    results: Mapping[str, Mapping[QuestionId, Result]] = field(default_factory=dict)
    """By model, the results behind `baseline` and `candidate`, which say how each miss came about."""

    def grades(self, model: str, repeat: int) -> Grades:
        """A model's grades in its first sample, or in a further one. A sample that is not begun has none."""
        samples = ((self.baseline, self.candidate), *self.repeats)
        return samples[repeat][self.terms.models.index(model)] if repeat < len(samples) else {}

    def missing(self, questions: int, samples: int = 1) -> list[Need]:
        """The answers still needed for `samples` passes by both models over the first `questions`."""
        needs = []
        for repeat in range(samples):
            sides = [(model, self.grades(model, repeat)) for model in self.terms.models]
            needs += [
                Need(item, model, repeat)
                for key, item in self.design.keyed[:questions]
                for model, grades in sides
                if key not in grades and key not in self.struck
            ]
        return needs

    @cached_property
    def is_complete(self) -> bool:
        """Whether both models have answered every question."""
        keys = (key for key, _ in self.design.keyed if key not in self.struck)
        return all(key in self.baseline and key in self.candidate for key in keys)

    def answered(self, questions: int, samples: int = 1) -> list[Pair]:
        """Both models' grades on each of the first `questions` questions that both have answered.

        Each pair covers `samples` passes over the questions. The passes after the first must be complete.
        """
        if (questions, samples) not in self._answered:
            keyed = [
                (key, item)
                for key, item in self.design.keyed[:questions]
                if key in self.baseline and key in self.candidate and key not in self.struck
            ]
            again = [[(old[key], new[key]) for key, _ in keyed] for old, new in self.repeats[: samples - 1]]
            self._answered[questions, samples] = [
                Pair(item, self.baseline[key], self.candidate[key], tuple(further))
                for (key, item), *further in zip(keyed, *again, strict=True)
            ]
        return self._answered[questions, samples]

    @cached_property
    def _answered(self) -> dict[tuple[int, int], list[Pair]]:
        """A cache of what `answered` has returned, by its arguments."""
        return {}

    def pairs(self, questions: int, samples: int = 1) -> list[Pair]:
        """The two models' grades from `answered`, only for questions on which both have a usable grade."""
        return [pair for pair in self.answered(questions, samples) if not pair.undecided]

    def bank(self, questions: int) -> list[Item]:
        """The population from which the first `questions` questions were drawn, without struck ones."""
        bank = self.design.bank(questions)
        return [item for item in bank if item.id not in self.struck] if self.struck else bank

    def claim(self, samples: int) -> Claim:
        """The scope of the bounds, and whether both models count as deterministic after `samples` passes."""
        if samples == 1 or self.varies_at < samples:
            return Claim(self.terms.scope)
        repeated = len(self.bank(len(self.design.items))) * (samples - 1)
        return Claim(self.terms.scope, repeated >= _STEADY_REPEATS or samples == MOST_SAMPLES)

    def sight(self, look: Look) -> Sight | None:
        """Works out the outcome of an interim analysis. Returns None until its answers are all in."""
        if self.missing(*look.extent):
            return None
        pairs, bank = self.answered(*look.extent), self.bank(look.questions)
        found = difference(pairs, bank, look.low_z, look.high_z, self.claim(look.samples))
        holds_in_vain = bool(self.useless) and self._conclude(found) == "held"
        return Sight(found, holds_in_vain or self._is_futile(look.questions))

    @cached_property
    def _sights(self) -> list[Sight]:
        sights = []
        for look in self.design.looks:
            if not (sight := self.sight(look)):
                break
            sights.append(sight)
            if sight.futile or self._settles(sight.difference):
                break
        return sights

    @cached_property
    def looks(self) -> tuple[Estimate, ...]:
        """The difference in accuracy at each look (interim analysis) whose answers are all in.

        The looks stop at the first one that ends the comparison.
        """
        return tuple(sight.difference for sight in self._sights)

    @property
    def verdict(self) -> Conclusion:
        """The verdict at the latest interim analysis whose answers are all in."""
        return self._conclude(self.looks[-1]) if self.looks and not self.futile else "inconclusive"

    @property
    def futile(self) -> bool:
        """Whether the comparison ended with no verdict, as its baseline is useless or mostly ungraded."""
        return bool(self._sights) and self._sights[-1].futile

    @property
    def settled(self) -> bool:
        """Whether a look has ended the comparison, with a verdict or because none can be had."""
        return bool(self.looks) and (self._settles(self.looks[-1]) or self.futile)

    @property
    def next_look(self) -> Look | None:
        """The next planned interim analysis, which still needs answers.

        None once the comparison is settled.
        """
        left = self.design.looks[len(self.looks) :]
        return left[0] if left and not self.settled else None

    @property
    def used(self) -> int:
        """The number of questions behind the result.

        These are the questions of the latest complete look (interim analysis), or of the first look if none
        is complete.
        """
        return self.design.looks[max(len(self.looks) - 1, 0)].questions if self.design.looks else 0

    @property
    def samples(self) -> int:
        """The number of answers from each model to each question that are behind the result."""
        return self.design.looks[len(self.looks) - 1].samples if self.looks else 1

    def _is_futile(self, questions: int) -> bool:
        grades = [grade for grade in self.baseline.values() if grade in ("correct", "wrong")]
        if self.useless and grades.count("correct") <= HARDLY_EVER * len(grades):
            return True
        pairs = self.answered(questions)
        if not any(pair.undecided or pair.baseline == "no_answer" for pair in pairs):
            return False
        weighted = zip(pairs, weights(pairs, self.bank(questions)), strict=True)
        return sum(w if pair.undecided or pair.baseline == "no_answer" else -w for pair, w in weighted) > 0

    def _settles(self, figure: Estimate) -> bool:
        """Whether this difference ends the comparison.

        A drop that is certain but slight does not, since it may yet prove to be within the margin.
        """
        slight = (figure.value or 0) > -self.terms.margin / 2
        return self._conclude(figure) in (("held",) if slight else ("held", "regressed"))

    def _conclude(self, figure: Estimate) -> Conclusion:
        if figure.low is not None and figure.low > -self.terms.margin:
            return "held"
        return "regressed" if figure.high is not None and figure.high < 0 else "inconclusive"
