"""Whether one group of questions is missed more often than another."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

LEAST_GAP = 0.1
"""The smallest difference in miss rate between two groups of questions that counts as a weakness.

No real system misses every sort of question equally often.
"""

_EDGES = np.linspace(0, 1 - LEAST_GAP, 181)[:, None].clip(1e-9, 1 - LEAST_GAP - 1e-9)
_FLOORS, _CEILINGS = _EDGES[:-1], _EDGES[1:] + LEAST_GAP
_HIGHER = _CEILINGS + (1 - _CEILINGS) * np.array([0.25, 0.5, 0.75, 0.95])
_LOWER = _FLOORS * np.array([1, 0.75, 0.5, 0.25, 0.05])

_BASES = np.linspace(0.01, 0.99, 50)[:, None]
_WEAK = _BASES + (1 - _BASES) * np.array([0.35, 0.55, 0.75, 0.9, 0.98])


class Misses(NamedTuple):
    """How many questions of a group were missed."""

    missed: int = 0
    asked: int = 0

    @classmethod
    def of(cls, missed: Iterable[bool]) -> "Misses":
        outcomes = list(missed)
        return cls(outcomes.count(True), len(outcomes))

    @property
    def rate(self) -> float:
        return self.missed / self.asked if self.asked else 0.0

    def plus(self, other: "Misses") -> "Misses":
        return Misses(self.missed + other.missed, self.asked + other.asked)

    def minus(self, other: "Misses") -> "Misses":
        return Misses(self.missed - other.missed, self.asked - other.asked)


@lru_cache(4096)
def log_evidence(inside: Misses, outside: Misses) -> float:
    """The evidence, as a log e-value, that one group of questions is missed more often than the rest.

    The null hypothesis is that the miss rate `inside` the group is at most `LEAST_GAP` above that `outside`.

    If that holds, the e-value ever reaches 1 / risk with a chance of at most that risk, however the questions
    are shared between the groups and whenever one stops to look (Ville's inequality).

    The rate outside is unknown. For each narrow band of it, one bet says that inside is above the band plus
    the gap, and another that outside is below the band. Neither is favourable in the true band, so the
    smallest product of their winnings is an e-value.
    """
    above = _log_mean(_log_likelihood(inside, _HIGHER) - _log_likelihood(inside, _CEILINGS))
    below = _log_mean(_log_likelihood(outside, _LOWER) - _log_likelihood(outside, _FLOORS))
    return float((above + below).min())


@lru_cache(16384)
def log_bayes_factor(inside: Misses, outside: Misses) -> float:
    """The log Bayes factor for a much higher miss rate `inside` a group of questions than `outside` it.

    It is measured against one common rate for both.
    """
    rest = _log_likelihood(outside, _BASES)[:, 0]
    apart = _log_mean(_log_likelihood(inside, _WEAK)) + rest
    together = _log_likelihood(inside, _BASES)[:, 0] + rest
    return float(_log_mean(apart) - _log_mean(together))


def _log_likelihood(counts: Misses, rates: _Floats) -> _Floats:
    logs: _Floats = counts.missed * np.log(rates) + (counts.asked - counts.missed) * np.log1p(-rates)
    return logs


def _log_mean(logs: _Floats) -> _Floats:
    """The log of the mean along the last axis, of numbers that are given by their logs."""
    mean: _Floats = np.logaddexp.reduce(logs, axis=-1) - np.log(logs.shape[-1])
    return mean
