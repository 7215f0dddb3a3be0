"""The intervals of a probe's table, in which answerers are ranked by accuracy on the same questions."""

from collections import Counter
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

from livingarena.engine.ratings.ranks import Interval
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.stats.paired import Paired
from livingarena.engine.ui_priority import give_way

_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)


class AccuracyIntervals(NamedTuple):
    """The 95% intervals of one answerer in a probe."""

    accuracy: Interval
    difference: tuple[float, float] | None
    """The interval of this answerer's accuracy minus the leader's. It is None for the leader."""


def accuracy_intervals(
    ledger: Ledger, probe: ProbeResults, leader: str, seed: int
) -> dict[str, AccuracyIntervals]:
    """Returns each answerer's intervals, or nothing until the questions come from two matches."""
    import numpy as np

    from livingarena.engine.stats.sampling import Resampler

    clusters = [question.cluster for question in probe.questions]
    right = {name: [result.correct for result in own.values()] for name, own in probe.results.items()}

    def paired(one: str, other: str) -> Paired:
        give_way()
        return Paired(zip(clusters, map(int.__sub__, right[one], right[other]), strict=True))

    # A rank rests on a comparison with each of the others, and the risk is shared among those.
    z = NormalDist().inv_cdf(1 - _TAIL / max(len(right) - 1, 1))
    above: Counter[str] = Counter()
    below: Counter[str] = Counter()
    for pair in combinations(right, 2):
        if side := paired(*pair).side(z):
            better, worse = pair if side > 0 else reversed(pair)
            above[worse] += 1
            below[better] += 1

    # The analyses resample the same rows, so that they give the same interval.
    rows = {block[:]: row for row, block in enumerate(ledger.blocks())}
    at = np.array([rows[question.key.match_key] for question in probe.questions], dtype=int)
    resampler = Resampler(seed, ledger.independent)
    found = {}
    for name, results in right.items():
        counts, sizes = (np.bincount(at, weights, len(rows)) for weights in (results, None))
        if ends := resampler.interval(counts, sizes):
            gap = paired(name, leader)
            found[name] = AccuracyIntervals(
                Interval(*ends, 1 + above[name], len(right) - below[name]),
                None if name == leader else (gap.low(_Z), gap.high(_Z)),
            )
    return found
