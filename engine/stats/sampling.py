"""Confidence intervals and significance tests on arrays of counts."""

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

RESAMPLES = 1000
FAMILY_RISK = 0.01
"""The chance of any false finding in one group of significance tests that are corrected together.

There are five such groups, so the chance is 5% in all.
"""
ENOUGH = 10
"""No claim is made from fewer cases than this on each side of a comparison."""
_Z = 1.959964


class Resampler:
    """A seeded bootstrap over whole matches. Data with the same number of matches get the same draws."""

    def __init__(self, seed: int, independent: bool = False) -> None:
        """Sets up a bootstrap whose draws depend on `seed`.

        If the questions are `independent`, their matches mean nothing, and a rate needs no resampling.
        """
        self._seed = seed % 2**64
        self._independent = independent
        self._weights: dict[int, Array] = {}

    def random(self, *place: int) -> np.random.Generator:
        """A random generator that depends only on the seed and on the numbers in `place`."""
        return np.random.default_rng([self._seed, *place])

    def totals(self, *counts: Array) -> Array:
        """Sums arrays that hold a count for each match, both as observed and in each bootstrap resample.

        The result has a row for each array: the observed total, then the total of each resample.
        """
        size = len(counts[0])
        if size not in self._weights:
            random = self.random(0, size)
            weights = np.ones((RESAMPLES + 1, size))
            # A hundred resamples are counted at once, each in its own range of bins.
            for block in weights[1:].reshape(RESAMPLES // 100, 100 * size):
                drawn = random.integers(max(size, 1), size=(100, size)) + size * np.arange(100)[:, None]
                block[:] = np.bincount(drawn.ravel(), minlength=100 * size)
            self._weights[size] = np.ascontiguousarray(weights.T)
        rows, by_match = np.array(counts, dtype=float), self._weights[size]
        # One dimension of many is in few matches, and the others add nothing to a total.
        if len(used := np.flatnonzero(rows.any(axis=0))) < size / 4:
            rows, by_match = rows[:, used], by_match[used]
        return np.asarray(rows @ by_match)

    def interval(self, counts: Array, sizes: Array) -> tuple[float, float] | None:
        """The 95% interval of a rate, from its `counts` and `sizes` by match. None with under two matches."""
        count, n = int(counts.sum()), int(sizes.sum())
        if self._independent and n > 1:
            return wilson(count, n)
        if np.count_nonzero(sizes) < 2:
            return None
        # Resamples of few matches, or of a rate near 0 or 1, barely vary, and would claim false certainty.
        low, high = wilson(count, n)
        if 0 < count < n and (drawn := percentiles(ratio(*self.totals(counts, sizes))[1:])):
            low, high = min(low, drawn[0]), max(high, drawn[1])
        return low, high


def ratio(top: Array, bottom: Array) -> Array:
    """Divides two arrays element by element, with NaN where the divisor is 0."""
    result: Array = top / np.where(bottom == 0, np.nan, bottom)
    return result


def nan_to_none(value: float) -> float | None:
    """Returns the value as a plain float, or None for NaN."""
    return None if math.isnan(value) else float(value)


def percentiles(draws: Array) -> tuple[float, float] | None:
    """The ends of the middle 95% of the draws, without any NaN. None if the draws do not vary."""
    draws = np.sort(draws[~np.isnan(draws)])
    if not len(draws):
        return None
    tail = int(0.025 * len(draws))
    low, high = float(draws[tail]), float(draws[-1 - tail])
    return (low, high) if high - low > 1e-12 else None


def wilson(count: int, n: int) -> tuple[float, float]:
    """Wilson's 95% interval for a rate of `count` in `n`."""
    centre = (count + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(count * (n - count) / n + _Z**2 / 4) / (n + _Z**2)
    return (centre - half if count else 0.0), (centre + half if count < n else 1.0)


def chance_of_as_many(yes: Array, inside: Array, strata: Array) -> float:
    """Fisher's exact test within strata: the chance of at least this many `yes` among the `inside` items."""
    total, marked, drawn = (np.bincount(strata, flags).astype(int) for flags in (None, yes, inside))
    log_factorial = np.concatenate([[0], np.log(np.arange(1, total.max(initial=0) + 1)).cumsum()])
    wanted = int((yes & inside).sum())
    masses = [np.ones(1)]
    for size, good, taken in zip(total.tolist(), marked.tolist(), drawn.tolist(), strict=True):
        least, most = max(0, good + taken - size), min(good, taken)
        wanted -= least
        if least < most:
            k = np.arange(least, most + 1)
            logs = -log_factorial[[k, good - k, taken - k, size - good - taken + k]].sum(0)
            mass = np.exp(logs - logs.max())
            masses.append(mass / mass.sum())
    return float(reduce(np.convolve, masses)[wanted:].sum())
