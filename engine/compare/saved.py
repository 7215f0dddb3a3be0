"""A comparison as the session holds it: its settings, answer samples, questions and interim analyses."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import NamedTuple

from livingarena.engine.compare.results import Item, Look
from livingarena.engine.rules.facts import ComparisonPlanned
from livingarena.engine.rules.types import Dimension, QuestionId, Repeatable, Scope


class ComparisonTerms(NamedTuple):
    """The settings of a comparison that the user chooses."""

    baseline: str
    candidate: str
    margin: float
    scope: Scope = "similar"

    @property
    def models(self) -> tuple[str, str]:
        """The names of the baseline and the candidate."""
        return self.baseline, self.candidate


@dataclass(frozen=True)
class Design:
    """A comparison's questions in the order in which they are asked, and its planned interim analyses."""

    items: tuple[Item, ...] = ()
    looks: tuple[Look, ...] = ()

    @cached_property
    def keyed(self) -> list[tuple[QuestionId, Item]]:
        """Each question with its id, in order."""
        return [(item.id, item) for item in self.items]

    def bank(self, questions: int) -> list[Item]:
        """The population of questions from which the first `questions` questions were drawn."""
        return [item for at, item in enumerate(self.items) if item.stratum or at < questions]

    def __add__(self, more: "Design") -> "Design":
        return Design(self.items + more.items, self.looks + more.looks)

    @classmethod
    def read(cls, fact: ComparisonPlanned) -> "Design":
        """Reads the questions and the looks that one saved plan adds."""
        return cls(
            tuple(Item(*row) for row in json.loads(fact.questions)),
            tuple(Look(*row) for row in json.loads(fact.looks)),
        )


@dataclass(frozen=True)
class SavedComparison:
    """One comparison's settings, samples and plans, as the session has saved them."""

    number: int
    terms: ComparisonTerms
    baseline_sample: int
    candidate_sample: int
    panel: int
    """The panel whose grades the comparison uses, for both models."""
    check_sample: int | None = None
    unchecked: str = ""
    repeatable: Repeatable = "neither"
    repeats: tuple[tuple[int, int], ...] = ()
    topics: tuple[Dimension, ...] = ()
    verified: bool = False
    """Whether the saved results behind the verdict have passed their last check.

    `ComparisonPlanned` explains the fields from `check_sample` to this one.
    """
    planned: tuple[ComparisonPlanned, ...] = ()
    ended: float = inf
    """The sequence number of the fact that ended this comparison."""
    at: float = 0.0
    begun: float = inf
    """The sequence number of the comparison's first plan."""

    @property
    def last_seq(self) -> int | None:
        """The sequence number of the fact that ended the comparison, or None if it has not ended."""
        return None if self.ended == inf else int(self.ended)

    @property
    def samples(self) -> dict[str, int]:
        """The number of each model's first sample in the comparison, by the model's name."""
        return {self.terms.baseline: self.baseline_sample, self.terms.candidate: self.candidate_sample}

    @property
    def basis(self) -> tuple[int, int, int]:
        """What the verdict rests on: the numbers of each model's first sample of answers, and of the panel.

        When one of them changes, the verdict is worked out anew.
        """
        return self.baseline_sample, self.candidate_sample, self.panel

    def on(self, baseline_sample: int, candidate_sample: int, panel: int) -> "SavedComparison":
        """Returns a copy of the comparison that uses these samples of answers and this panel of judges.

        Whatever depended on a replaced sample or panel, such as repeat passes and verification, is reset.
        """
        now = replace(self, baseline_sample=baseline_sample, candidate_sample=candidate_sample, panel=panel)
        if now.basis == self.basis:
            return self
        return replace(
            now,
            check_sample=self.check_sample if baseline_sample == self.baseline_sample else None,
            repeats=self.repeats if now.samples == self.samples else (),
            topics=(),
            verified=False,
        )

    def sample(self, model: str, repeat: int) -> int:
        """The number of a model's first sample in the comparison, or of a further one."""
        return self.repeats[repeat - 1][self.terms.models.index(model)] if repeat else self.samples[model]

    @cached_property
    def design(self) -> Design:
        """The questions and looks of all the plans.

        They are read on first use, since they hold the whole bank.
        """
        design, basis = Design(), None
        for fact in self.planned:
            if basis != (basis := (fact.baseline_sample, fact.candidate_sample, fact.panel)):
                # Looks that were placed by the precision of outdated results are planned again.
                design = Design(design.items, tuple(look for look in design.looks if not look.information))
            design += Design.read(fact)
        return design

    def with_plan(self, fact: ComparisonPlanned) -> "SavedComparison":
        """Returns the comparison with one more saved plan, whose samples and panel now apply."""
        return replace(
            self,
            baseline_sample=fact.baseline_sample,
            candidate_sample=fact.candidate_sample,
            panel=fact.panel,
            check_sample=fact.check_sample,
            unchecked=fact.unchecked,
            repeatable=fact.repeatable,
            repeats=tuple(map(tuple, json.loads(fact.repeats))),
            topics=tuple(json.loads(fact.topics)),
            verified=fact.verified,
            planned=(*self.planned, fact),
            at=fact.at if fact.candidate_sample != self.candidate_sample else self.at,
            begun=min(self.begun, fact.seq),
        )

    def fact(self, more: Design, at: float) -> ComparisonPlanned:
        """The fact that saves the comparison's present state, with `more` questions or looks."""
        return ComparisonPlanned(
            number=self.number,
            at=at,
            baseline=self.terms.baseline,
            baseline_sample=self.baseline_sample,
            candidate=self.terms.candidate,
            candidate_sample=self.candidate_sample,
            margin=self.terms.margin,
            questions=json.dumps(more.items),
            looks=json.dumps(more.looks),
            panel=self.panel,
            check_sample=self.check_sample,
            unchecked=self.unchecked,
            scope=self.terms.scope,
            repeatable=self.repeatable,
            repeats=json.dumps(self.repeats),
            topics=json.dumps(self.topics),
            verified=self.verified,
        )
