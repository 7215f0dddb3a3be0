"""When a comparison checks its bounds (a "look"), and its statistical power.

Each bound may be wrong 5% of the time over all looks together. That risk is spent on a schedule that is fixed
before any answer is seen (Lan and DeMets), so stopping at the first verdict is safe.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.results import Item, Look
from livingarena.engine.stats.paired import student
from livingarena.engine.stats.sampling import Array

RISK = 0.05
POWER = 0.9
LEAST_MARGIN = 0.01
"""With a smaller margin, no practical number of questions shows that an unchanged model held."""

_SCHEDULE = (
    (0, 0.0, 0.0),
    (50, 0.0001, 0.0005),
    (100, 0.0002, 0.001),
    (200, 0.0005, 0.002),
    (325, 0.001, 0.003),
    (475, 0.0015, 0.005),
    (650, 0.003, 0.008),
    (875, 0.005, 0.011),
    (1175, 0.041, 0.039),
    (1450, 0.043, 0.041),
    (1750, 0.045, 0.043),
)
"""At the default margin and the usual cost: questions, and the risk spent so far on each bound, lower first.

Most risk is spent at about 1,900 calls, where a verdict is likely. Past the end, the risk that is left
shrinks as 1 / questions.
"""
_JUDGED, _GRADERS = 0.2, 2.05
"""The share of right answers that are assumed to need the panel, and the calls that it then takes."""
_FEWEST = 20
_GROWTH = 1.3
USUAL_ACCURACY = 0.88
_UNSHARED = 0.57
"""The share of a result's variance that the question's difficulty is assumed not to explain."""
_TRIALS = 4000


class Power(NamedTuple):
    detectable_drop: float | None
    """The least drop that ends as `regressed` nine times in ten; None if there is none."""
    chance_of_held: float
    """For a candidate that is as good as the baseline."""


def enough_questions(margin: float) -> int:
    """How many it takes to call an unchanged model `held` at least nine times in ten."""
    return round(_SCHEDULE[-1][0] * _stretch(margin))


def calls_for_answer(chance: float) -> float:
    """With its grading, if it has this chance of being right."""
    return 1 + _GRADERS * (1 - chance * (1 - _JUDGED))


def plan_looks(margin: float, questions: int, earlier: Sequence[Look] = (), cost: float = 0.0) -> list[Look]:
    """The looks that follow `earlier`, up to a last one at `questions`. Dearer answers bring them sooner.

    The bounds take the information to grow as the questions do. In a stratified sample it grows more slowly,
    since the bank's own luck is in every look, so they err wide.
    """
    stretch = _stretch(margin) * (calls_for_answer(USUAL_ACCURACY) / cost if cost else 1)
    start = earlier[-1] if earlier else Look(0, 0.0, 0.0, math.inf, math.inf)
    marks = [round(row[0] * stretch) for row in _SCHEDULE]
    while marks[1] > 3 * _FEWEST:
        marks.insert(1, marks[1] // 2)
    while marks[-1] < questions:
        marks.append(round(marks[-1] * _GROWTH))
    sizes = [each for each in marks if max(start.questions, _FEWEST) < each < questions] + [questions]

    all_sizes = [*(look.questions for look in earlier), *sizes]
    risks, widths = [], []
    for side in (1, 2):
        share = (RISK - start[side]) / _unspent(start.questions / stretch, side)
        left = [share * _unspent(size / stretch, side) for size in sizes]
        # The questions end here. Half of what is left is kept, in case more are written.
        left[-1] /= 2
        risks.append([RISK - each for each in left])
        spent = [*(look[side] for look in earlier), *risks[-1]]
        widths.append(_critical_values(all_sizes, spent)[len(earlier) :])
    return list(map(Look, sizes, *risks, *widths))


def power(items: Sequence[Item], looks: Sequence[Look], margin: float, correct: int, faced: int) -> Power:
    """By simulating the looks, for a baseline that has been right on `correct` of `faced` questions."""
    if not looks:
        return Power(None, 0.0)
    accuracy = (correct + 30 * USUAL_ACCURACY) / (faced + 30)
    sizes, _, _, low_z, high_z = np.array(looks).T
    rng = np.random.default_rng(0)
    steps = rng.normal(size=(_TRIALS, len(sizes))) * np.sqrt(np.diff(sizes, prepend=0))
    walks = steps.cumsum(1) / sizes
    matches = [len({item.cluster for item in items[: look.questions]}) for look in looks]
    noise = rng.normal(size=(_TRIALS, 1))
    low_z, high_z = (_widened(z, matches, noise) for z in (low_z, high_z))

    def chances(drop: float) -> tuple[float, float]:
        after = max(accuracy - drop, 0.0)
        differ = max(drop, _UNSHARED * (accuracy * (1 - accuracy) + after * (1 - after)) + drop**2)
        seen = walks * math.sqrt(differ - drop**2) - drop
        held = seen - low_z * np.sqrt(max(differ, margin) / sizes) > -margin
        regressed = ~held & (seen + high_z * np.sqrt(differ / sizes) < 0)
        first = (np.arange(_TRIALS), (held | regressed).argmax(1))
        return float(held[first].mean()), float(regressed[first].mean())

    drops = (*(each / 1000 for each in range(1, 150)), *(each / 100 for each in range(15, 100)))
    found = (drop for drop in drops if margin < drop <= accuracy and chances(drop)[1] >= POWER)
    return Power(next(found, None), chances(0.0)[0])


def _widened(z: Array, matches: Sequence[int], noise: Array) -> Array:
    """`z` widened for clustering, with a row for each trial. `noise` is the error in the design effect."""
    freedom = np.maximum(np.array(matches) - 1, 1)
    # The measured design effect is a chi-square over its freedom, here by Wilson and Hilferty's formula.
    effect = np.maximum(1 - 2 / (9 * freedom) + noise * np.sqrt(2 / (9 * freedom)), 0) ** 3
    wide = np.maximum(z, np.array(list(map(student, z, freedom))) * np.sqrt(effect))
    return np.where(np.array(matches) > 1, wide, np.inf)


def _stretch(margin: float) -> float:
    """The questions needed go as 1 / margin². Beyond these margins that would give too many, or too few."""
    return (DEFAULT_MARGIN / min(max(margin, LEAST_MARGIN), 0.12)) ** 2


def _unspent(questions: float, side: int) -> float:
    marks, spent = ([row[column] for row in _SCHEDULE] for column in (0, side))
    return (RISK - float(np.interp(questions, marks, spent))) * marks[-1] / max(questions, marks[-1])


def _critical_values(sizes: Sequence[int], spent: Sequence[float]) -> list[float]:
    """For each look, the z that a random walk first passes there with the risk given to that look."""
    values = []
    sums, masses, before = np.zeros(1), np.ones(1), 0
    for size, risk in zip(sizes, np.diff(spent, prepend=0), strict=True):
        step, scale = math.sqrt(size - before), math.sqrt(size)
        low, high = 0.0, 8.0
        for _ in range(24):
            middle = (low + high) / 2
            passed = masses @ _tail((middle * scale - sums) / step)
            low, high = (middle, high) if passed > risk else (low, middle)
        values.append(high)
        edges = np.linspace(-6, high, 301) * scale
        masses = -np.diff(_tail((edges[:, None] - sums) / step) @ masses)
        sums, before = (edges[1:] + edges[:-1]) / 2, size
    return values


_AXIS = np.linspace(-8, 8, 3201)
_TAILS = np.array([math.erfc(each / math.sqrt(2)) / 2 for each in _AXIS])


def _tail(z: Array) -> Array:
    """The upper tail of the normal distribution, which numpy lacks."""
    return np.asarray(np.interp(z, _AXIS, _TAILS))
