"""When a comparison next works out its bounds (a "look"), and how wide they are there.

Each bound may be wrong at most 5% of the time over all looks together. That risk is spent as the precision
grows (Lan and DeMets). Precision is counted as margin² / variance, so a test with one look needs about 9
to be right nine times in ten. A look is placed by the variance so far, before its answers are asked for.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livingarena.engine.compare import MOST_SAMPLES
from livingarena.engine.compare.results import Look
from livingarena.engine.stats.sequential import critical_value

RISK = 0.047
"""The chance that each of a comparison's two confidence bounds is wrong, over all interim analyses.

It is kept under 5% because the bounds rest on a normal approximation.
"""
LEAST_MARGIN = 0.01
"""With a smaller margin, no practical number of questions shows that an unchanged model held."""
USUAL_ACCURACY = 0.88

_MARKS = (1.0, 2.5, 4.5, 6.5, 8.0, 9.5, 11.0, 12.5, 14.5)
_SPENT = (0.015, 0.035, 0.1, 0.3, 0.6, 0.84, 0.95, 0.985, 0.995)
"""The share of the allowed error rate that is spent by each target of precision in `_MARKS`.

Interim analyses are aimed at those targets.
"""
_AMPLE = 1.0
"""The value of questions × margin² below which an interim analysis spends less of the allowed error rate.

That is about 1,100 questions at a margin of 3 points. The variance of a small sample is uncertain, and more
questions cost little there.
"""
_LEAST_SHARE = 0.005
_SHARE_A_SAMPLE = 0.07
"""The share of the allowed error rate that each complete pass over the questions may spend.

Without it a small bank of questions, which never reaches much precision, could spend very little.
"""
_FIRST, _FEWEST = 50, 20
_LEAST_GROWTH, _MOST_GROWTH = 1.08, 2.5
_LUCK = ((0.0, 0.1, 0.25, 0.5), (1.0, 0.95, 0.55, 0.25))
"""A curve that limits the risk of a false `regressed` when the baseline's saved answers may be lucky.

The first row is the share of the variance that comes from the luck of those answers, and the second is the
share of the risk that may then be spent. Every nightly comparison shares that luck, so a lucky baseline would
otherwise raise false alarms night after night.
"""
_JUDGED, _GRADERS = 0.2, 2.05
"""The share of right answers that are assumed to need the panel, and the calls that it then takes."""


class Spread(NamedTuple):
    """The estimated variance of the difference in accuracy at one interim analysis, with its parts."""

    variance: float
    """The variance of the difference in accuracy, given the answers so far."""
    of_bank: float
    """The variance of the difference if every question were answered as often as those asked so far."""
    noise: float
    """The variance of the difference due to the models' randomness, in one pass over all questions."""


def calls_for_answer(chance: float) -> float:
    """The expected calls for an answer and its grading, if the answer has this chance of being right."""
    return 1 + _GRADERS * (1 - chance * (1 - _JUDGED))


def working_margin(margin: float) -> float:
    """The margin, kept within the range in which it gives a sensible number of questions."""
    return min(max(margin, LEAST_MARGIN), 0.12)


def is_last(look: Look) -> bool:
    """Whether an interim analysis uses up the allowed error rate, so that no other can follow it."""
    return look.low_risk >= RISK


def first_look(margin: float, questions: int) -> Look:
    """Plans a comparison's first interim analysis.

    The variance is not yet known, so only a very large difference stops the comparison there.
    """
    size = min(questions, _FIRST if margin < 0.08 else _FEWEST)
    return _look((), size, 1, size, _LEAST_SHARE * 2)


def look_at_more_questions(earlier: Sequence[Look], margin: float, questions: int, spread: Spread) -> Look:
    """Plans the next interim analysis, on more questions than the last.

    It takes as many as should reach the next target of precision, or else all `questions`.
    """
    last, unit = earlier[-1], working_margin(margin) ** 2
    # As questions are drawn, the variance falls with 1 / questions, down to that of the whole bank.
    of_bank = min(spread.of_bank, spread.variance)
    slope = (spread.variance - of_bank) / (1 / last.questions - 1 / questions)
    least = _LEAST_GROWTH * unit / spread.variance
    mark = next((mark for mark in _MARKS if mark > least), least * 1.2)
    wanted = 1 / (1 / questions + (unit / mark - of_bank) / slope) if unit / mark > of_bank else math.inf
    size = math.ceil(min(max(wanted, last.questions + _FEWEST), last.questions * _MOST_GROWTH))
    size = questions if size * _LEAST_GROWTH > questions else size
    variance = of_bank + slope * (1 / size - 1 / questions)
    share = min(_share(unit / variance), (size * unit / _AMPLE) ** 2)
    share = max(share, _SHARE_A_SAMPLE if size == questions else 0.0)
    information = _information(last) * spread.variance / variance
    return _look(earlier, size, 1, information, share, spread.noise / 2 / variance)


def look_at_another_sample(earlier: Sequence[Look], margin: float, spread: Spread, variance: float) -> Look:
    """Plans the interim analysis that follows one more pass over every question.

    `variance` is the variance of the difference that is expected then.
    """
    last = earlier[-1]
    samples = last.samples + 1
    share = max(_share(working_margin(margin) ** 2 / variance), _SHARE_A_SAMPLE * samples)
    information = _information(last) * spread.variance / variance
    # Only the baseline's first sample is shared with other comparisons.
    luck = spread.noise / 2 / samples**2 / variance
    return _look(earlier, last.questions, samples, information, 1 if samples == MOST_SAMPLES else share, luck)


def closing_look(earlier: Sequence[Look]) -> Look:
    """Plans the latest interim analysis again as the final one, for when no more answers can help.

    It spends all that is left of the allowed error rate.
    """
    *before, last = earlier
    return _look(before, *last.extent, _information(last), 1.0)


def _share(precision: float) -> float:
    """The share of the allowed error rate that is spent once this precision (margin² / variance) is reached.

    Some is always left, even past the last target of precision.
    """
    if precision > _MARKS[-1]:
        return 1 - (1 - _SPENT[-1]) * _MARKS[-1] / precision
    return float(np.interp(precision, (0, *_MARKS), (0, *_SPENT)))


def _information(look: Look) -> float:
    return look.information or look.questions


def _look(
    earlier: Sequence[Look], questions: int, samples: int, information: float, share: float, luck: float = 0.0
) -> Look:
    """Builds an interim analysis by which `share` of the allowed error rate has been spent in all.

    Each analysis gets a little of the error rate for itself, whatever the `share`.
    """
    last = earlier[-1] if earlier else Look(0, 0.0, 0.0, math.inf, math.inf)
    information = max(information, _information(last) * 1.02)

    def bound(spent: float, share: float, zs: list[float]) -> tuple[float, float]:
        risk = max(RISK * share, spent + max(RISK - spent, 0.0) * _LEAST_SHARE)
        passed = list(zip(map(_information, earlier), zs, strict=True))
        return risk, critical_value(passed, information, risk - spent)

    low_risk, low_z = bound(last.low_risk, share, [look.low_z for look in earlier])
    high_share = min(share, float(np.interp(luck, *_LUCK)))
    high_risk, high_z = bound(last.high_risk, high_share, [look.high_z for look in earlier])
    return Look(questions, low_risk, high_risk, low_z, high_z, samples, information)
