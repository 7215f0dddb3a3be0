"""Critical values for a test that looks at its results several times (Lan and DeMets)."""

import math
from collections.abc import Sequence

import numpy as np

from livingarena.engine.stats.sampling import Array

_POINTS = 160
_AXIS = np.linspace(-8, 8, 3201)
_TAILS = np.array([math.erfc(z / math.sqrt(2)) / 2 for z in _AXIS])


def critical_value(earlier: Sequence[tuple[float, float]], information: float, risk: float) -> float:
    """The critical z-value for one look (interim analysis) of a sequential test.

    `risk` is the chance of a false verdict at this look: that a random walk passes the value here, having
    passed none before. `information` is the look's statistical information. `earlier` holds the information
    and the critical value of each earlier look, with information rising.
    """
    sums, masses, before = np.zeros(1), np.ones(1), 0.0
    for reached, z in earlier:
        edges = np.linspace(-5, z, _POINTS) * math.sqrt(reached)
        masses = -np.diff(tail((edges[:, None] - sums) / math.sqrt(reached - before)) @ masses)
        sums, before = (edges[1:] + edges[:-1]) / 2, reached
    low, high = 0.0, 8.0
    for _ in range(20):
        middle = (low + high) / 2
        passed = masses @ tail((middle * math.sqrt(information) - sums) / math.sqrt(information - before))
        low, high = (middle, high) if passed > risk else (low, middle)
    return high


def tail(z: Array | float) -> Array:
    """The chance that a standard normal variable is above `z`. numpy has no such function."""
    return np.asarray(np.interp(z, _AXIS, _TAILS))
