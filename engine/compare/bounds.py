"""Estimates the difference in accuracy between two models, with confidence bounds.

The questions that were asked are weighted to represent the whole bank of questions.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean
from typing import NamedTuple

from livingarena.engine.analysis.records import Estimate
from livingarena.engine.compare.results import Item, Pair, Scores, Side
from livingarena.engine.rules.types import Scope
from livingarena.engine.stats.paired import Paired
from livingarena.engine.stats.repeated import FixedQuestions, SampledQuestions
from livingarena.engine.stats.strata import Member, cells

_ONE_SIDED_Z = 1.644854
Estimator = Paired | SampledQuestions | FixedQuestions


class Claim(NamedTuple):
    """What a comparison's confidence bounds cover: which questions, and whether replies can vary.

    The `scope` is either questions like those that were asked, or exactly those.
    """

    scope: Scope = "similar"
    deterministic: bool = False
    """Whether both models have been seen to give the same reply every time."""


_SIMILAR = Claim()


def _cells(pairs: Sequence[Pair], bank: Iterable[Item]) -> tuple[list[Hashable], dict[Hashable, int]]:
    def members(items: Iterable[Item]) -> Iterable[Member]:
        return ((item.stratum, item.dimension if item.stratum else None) for item in items)

    return cells(list(members(pair.item for pair in pairs)), members(bank))


def weights(pairs: Sequence[Pair], bank: Sequence[Item]) -> list[float]:
    """The sampling weight of each answered question: how many of the bank's questions it stands for."""
    own, sizes = _cells(pairs, bank)
    drawn = Counter(own)
    return [sizes[cell] / drawn[cell] for cell in own]


def noise(pairs: Sequence[Pair]) -> float:
    """The variance of one question's change that is due to the models' own randomness, from repeats."""
    spreads = []
    for samples in (pair.decided for pair in pairs):
        if (times := len(samples)) > 1:
            rights = (grades.count("correct") for grades in zip(*samples, strict=True))
            spreads.append(sum(right * (times - right) for right in rights) / (times * (times - 1)))
    return fmean(spreads or [0.0])


def estimator(pairs: Sequence[Pair], bank: Iterable[Item], gap: int, claim: Claim) -> Estimator:
    """Builds the estimator of the difference in accuracy that suits the answers and the claim's scope.

    Where either model's answer has no grade, the candidate's result minus the baseline's is taken to be
    `gap`.

    One answer to each question cannot tell the models' randomness from the luck of the questions. Under
    either scope it therefore gives the bounds for similar questions, which are the wider ones.
    """
    if not (pairs and pairs[0].again):
        changes = ((pair.item.cluster, gap if pair.undecided else round(pair.change)) for pair in pairs)
        return Paired(changes, *_cells(pairs, bank))
    means = [(pair.item.cluster, pair.change_with_gaps(gap)) for pair in pairs]
    if claim.scope == "similar":
        return SampledQuestions(means)
    samples = len(pairs[0].samples)
    return FixedQuestions([mean for _, mean in means], noise(pairs), samples, claim.deterministic)


def difference(
    pairs: Sequence[Pair],
    bank: Sequence[Item],
    low_z: float = _ONE_SIDED_Z,
    high_z: float = _ONE_SIDED_Z,
    claim: Claim = _SIMILAR,
) -> Estimate:
    """The candidate's accuracy minus the baseline's on the decided questions, with its bounds.

    Undecided samples count as losses in the lower bound, and as gains in the upper. Questions aimed at one
    model's weak spot flatter the other model, so a bound must also hold without them.
    """
    decided = sorted((pair for pair in pairs if not pair.undecided), key=lambda pair: pair.change)
    if not decided:
        return Estimate(None, None, None, 0)
    aimed, has_gaps = {item.aimed_at for item in bank}, any(pair.has_gap for pair in pairs)

    @cache
    def without(side: str, gap: int) -> Estimator:
        kept = [pair for pair in pairs if pair.item.aimed_at != side]
        return estimator(kept, (item for item in bank if item.aimed_at != side), gap, claim)

    def both(side: Side, gap: int) -> list[Estimator]:
        return [without(left_out, gap if has_gaps else 0) for left_out in {"", side if side in aimed else ""}]

    return Estimate(
        fmean([pair.change for pair in decided], weights(decided, _decided(pairs, bank)))
        if has_gaps
        else without("", 0).value,
        min(found.low(low_z) for found in both("baseline", -1)),
        max(found.high(high_z) for found in both("candidate", 1)),
        len(decided),
        rounds=lambda: [pair.item.id.key for pair in decided],
    )


def _decided(pairs: Sequence[Pair], bank: Sequence[Item]) -> Sequence[Item]:
    gaps = {pair.item for pair in pairs if pair.undecided}
    return [item for item in bank if item not in gaps] if gaps else bank


def scores(
    pairs: Sequence[Pair], bank: Sequence[Item], claim: Claim = _SIMILAR, z: float = _ONE_SIDED_Z
) -> Scores:
    """The two models' accuracies and their difference, on the `pairs` in which both have a grade.

    The pairs are weighted to represent all the questions in `bank`.
    """
    bank, pairs = _decided(pairs, bank), [pair for pair in pairs if not pair.undecided]
    shares = weights(pairs, bank)
    is_countable = len(set(shares)) < 2 and not any(pair.again for pair in pairs)

    def accuracy(side: int) -> Estimate:
        passes = [fmean([1 if grades[side] == "correct" else 0 for grades in pair.decided]) for pair in pairs]
        value = fmean(passes, shares) if passes else None
        return Estimate(value, None, None, len(passes), round(sum(passes)) if is_countable else None)

    return Scores(accuracy(0), accuracy(1), _with_thin_strata(pairs, bank, claim, z))


def _with_thin_strata(pairs: Sequence[Pair], bank: Sequence[Item], claim: Claim, z: float) -> Estimate:
    """The difference in accuracy, with bounds even if some sampling strata have too few answers.

    Each bound assumes the worst of those strata, so that the other strata can still show a drop.
    """
    drawn, sizes = Counter(pair.item.stratum for pair in pairs), Counter(item.stratum for item in bank)
    thin = {stratum for stratum, size in sizes.items() if drawn[stratum] < min(size, 2)}
    whole = difference(pairs, bank, z, z, claim)
    if not thin:
        return whole
    kept = [pair for pair in pairs if pair.item.stratum not in thin]
    rest = difference(kept, [item for item in bank if item.stratum not in thin], z, z, claim)
    if rest.low is None or rest.high is None:
        return whole
    share = sum(sizes[stratum] for stratum in thin) / len(bank)
    return replace(whole, low=(1 - share) * rest.low - share, high=(1 - share) * rest.high + share)
