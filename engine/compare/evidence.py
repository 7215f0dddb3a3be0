"""The regression verdict, from a comparison's saved plan and the two models' results."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import inf
from statistics import fmean
from typing import NamedTuple

from livingarena.engine.analysis.records import Estimate
from livingarena.engine.compare.results import Conclusion, Item, Look, Pair, Scores, Side
from livingarena.engine.rules.facts import ComparisonPlanned
from livingarena.engine.rules.types import Grade, QuestionId
from livingarena.engine.stats.paired import Paired
from livingarena.engine.stats.strata import Member, cells

_ONE_SIDED_Z = 1.644854


class ComparisonTerms(NamedTuple):
    """What the user asks of a comparison."""

    baseline: str
    candidate: str
    margin: float

    @property
    def models(self) -> tuple[str, str]:
        return self.baseline, self.candidate


@dataclass(frozen=True)
class Design:
    """The questions in their order, and the looks."""

    items: tuple[Item, ...] = ()
    looks: tuple[Look, ...] = ()

    @cached_property
    def keyed(self) -> list[tuple[QuestionId, Item]]:
        return [(item.id, item) for item in self.items]

    def bank(self, questions: int) -> list[Item]:
        """What the first so many questions stand for."""
        return [item for at, item in enumerate(self.items) if item.stratum or at < questions]

    def __add__(self, more: "Design") -> "Design":
        return Design(self.items + more.items, self.looks + more.looks)

    @classmethod
    def read(cls, fact: ComparisonPlanned) -> "Design":
        return cls(
            tuple(Item(*each) for each in json.loads(fact.questions)),
            tuple(map(Look._make, json.loads(fact.looks))),
        )


@dataclass(frozen=True)
class SavedComparison:
    """One comparison of a session."""

    number: int
    terms: ComparisonTerms
    baseline_sample: int
    candidate_sample: int
    panel: int
    """The panel whose grades the comparison uses, for both models."""
    check_sample: int | None = None
    unchecked: str = ""
    """With `check_sample`, as in `ComparisonPlanned`."""
    planned: tuple[ComparisonPlanned, ...] = ()
    ended: float = inf
    """The sequence number of the fact that ended this comparison."""
    at: float = 0.0
    begun: float = inf
    """The sequence number of the comparison's first plan."""

    @property
    def last_seq(self) -> int | None:
        """The last fact that bears on the comparison. None while it has not ended."""
        return None if self.ended == inf else int(self.ended)

    @property
    def samples(self) -> dict[str, int]:
        """The sample of each of the two models, by its name."""
        return {self.terms.baseline: self.baseline_sample, self.terms.candidate: self.candidate_sample}

    @cached_property
    def design(self) -> Design:
        """Read on first use, since a session may have months of comparisons, each with the whole bank."""
        return sum(map(Design.read, self.planned), Design())

    def with_plan(self, fact: ComparisonPlanned) -> "SavedComparison":
        """The comparison with one more plan, whose samples and panel hold from there on."""
        return replace(
            self,
            baseline_sample=fact.baseline_sample,
            candidate_sample=fact.candidate_sample,
            panel=fact.panel,
            check_sample=fact.check_sample,
            unchecked=fact.unchecked,
            planned=(*self.planned, fact),
            at=fact.at if fact.candidate_sample != self.candidate_sample else self.at,
            begun=min(self.begun, fact.seq),
        )

    def fact(self, more: Design, at: float) -> ComparisonPlanned:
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
        )


@dataclass(frozen=True)
class PairedResults:
    terms: ComparisonTerms
    design: Design
    baseline: Mapping[QuestionId, Grade]
    candidate: Mapping[QuestionId, Grade]
    struck: frozenset[QuestionId] = frozenset()
    """The questions that no longer count."""
    useless: str = ""
    """Why the baseline shows nothing, if it does not, in words that follow its name."""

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

    def bank(self, questions: int) -> list[Item]:
        return [item for item in self.design.bank(questions) if not (self.struck and item.id in self.struck)]

    @cached_property
    def looks(self) -> tuple[Estimate, ...]:
        """The difference at each look whose answers are all in, up to the first that settles it."""
        seen: list[Estimate] = []
        for look in self.design.looks:
            if self.missing(look.questions):
                break
            seen.append(
                difference(self.answered(look.questions), self.bank(look.questions), look.low_z, look.high_z)
            )
            if self._settles(seen[-1]) or self._is_futile(look.questions):
                break
        return tuple(seen)

    @property
    def verdict(self) -> Conclusion:
        return self._conclude(self.looks[-1]) if self.looks and not self.futile else "inconclusive"

    @property
    def futile(self) -> bool:
        """Whether nothing can be shown: the baseline is useless, or mostly has no answer or no grade."""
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
        if self.useless:
            return True
        pairs = self.answered(questions)
        if not any(pair.undecided or pair.baseline == "no_answer" for pair in pairs):
            return False
        weighted = zip(pairs, weights(pairs, self.bank(questions)), strict=True)
        return sum(w if pair.undecided or pair.baseline == "no_answer" else -w for pair, w in weighted) > 0

    def _settles(self, figure: Estimate) -> bool:
        """A drop that is sure but slight is no reason to stop: it may yet prove to be within the margin."""
        slight = (figure.value or 0) > -self.terms.margin / 2
        return self._conclude(figure) in (("held",) if slight else ("held", "regressed"))

    def _conclude(self, figure: Estimate) -> Conclusion:
        if figure.low is not None and figure.low > -self.terms.margin:
            return "held"
        return "regressed" if figure.high is not None and figure.high < 0 else "inconclusive"


def _cells(pairs: Sequence[Pair], bank: Iterable[Item]) -> tuple[list[Hashable], dict[Hashable, int]]:
    def member(item: Item) -> Member:
        return item.stratum, item.dimension if item.stratum else None

    return cells([member(pair.item) for pair in pairs], map(member, bank))


def weights(pairs: Sequence[Pair], bank: Sequence[Item]) -> list[float]:
    """How many of the bank's questions each stands for."""
    own, sizes = _cells(pairs, bank)
    drawn = Counter(own)
    return [sizes[cell] / drawn[cell] for cell in own]


def difference(
    pairs: Sequence[Pair], bank: Sequence[Item], low_z: float = _ONE_SIDED_Z, high_z: float = _ONE_SIDED_Z
) -> Estimate:
    """The value is of the decided questions. Each bound counts the undecided ones against itself.

    Questions aimed at one model's weak spot flatter the other, so a bound must also hold without them.
    """
    decided = sorted((pair for pair in pairs if not pair.undecided), key=lambda pair: pair.change)
    if not decided:
        return Estimate(None, None, None, 0)
    aimed, gaps = {item.aimed_at for item in bank}, len(decided) < len(pairs)

    @cache
    def paired(gap: int, without: str) -> Paired:
        kept = [pair for pair in pairs if pair.item.aimed_at != without]
        changes = ((pair.item.cluster, gap if pair.undecided else pair.change) for pair in kept)
        return Paired(changes, *_cells(kept, (item for item in bank if item.aimed_at != without)))

    def both(gap: int, side: Side) -> Iterator[Paired]:
        return (paired(gap * gaps, without) for without in {"", side if side in aimed else ""})

    return Estimate(
        fmean([pair.change for pair in decided], weights(decided, _decided(pairs, bank)))
        if gaps
        else paired(0, "").value,
        min(each.low(low_z) for each in both(-1, "baseline")),
        max(each.high(high_z) for each in both(1, "candidate")),
        len(decided),
        rounds=lambda: [pair.item.id.key for pair in decided],
    )


def _decided(pairs: Sequence[Pair], bank: Sequence[Item]) -> Sequence[Item]:
    gaps = {pair.item for pair in pairs if pair.undecided}
    return [item for item in bank if item not in gaps] if gaps else bank


def scores(pairs: Sequence[Pair], bank: Sequence[Item]) -> Scores:
    """Of the decided `pairs`, weighted back to the bank."""
    bank, pairs = _decided(pairs, bank), [pair for pair in pairs if not pair.undecided]
    shares = weights(pairs, bank)

    def accuracy(results: list[Grade]) -> Estimate:
        value = fmean([each == "correct" for each in results], shares) if results else None
        return Estimate(
            value, None, None, len(results), results.count("correct") if len(set(shares)) < 2 else None
        )

    return Scores(
        accuracy([pair.baseline for pair in pairs]),
        accuracy([pair.candidate for pair in pairs]),
        _with_thin_strata(pairs, bank),
    )


def _with_thin_strata(pairs: Sequence[Pair], bank: Sequence[Item]) -> Estimate:
    """A stratum with too few answers for a bound counts at its worst, so the rest can still show a drop."""
    drawn, sizes = Counter(pair.item.stratum for pair in pairs), Counter(item.stratum for item in bank)
    thin = {stratum for stratum, size in sizes.items() if drawn[stratum] < min(size, 2)}
    whole = difference(pairs, bank)
    if not thin:
        return whole
    kept = [pair for pair in pairs if pair.item.stratum not in thin]
    rest = difference(kept, [item for item in bank if item.stratum not in thin])
    if rest.low is None or rest.high is None:
        return whole
    share = sum(sizes[stratum] for stratum in thin) / len(bank)
    return replace(whole, low=(1 - share) * rest.low - share, high=(1 - share) * rest.high + share)
