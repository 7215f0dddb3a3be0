"""Bounds on the difference of two accuracies that were measured on the same questions."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable


class Paired:
    """Takes, for each question, its match and the candidate's result minus the baseline's: 1, 0 or -1."""

    def __init__(self, changes: Iterable[tuple[Hashable, int]]) -> None:
        self.gained = self.lost = 0
        self._sizes: Counter[Hashable] = Counter()
        self._sums: Counter[Hashable] = Counter()
        for match, change in changes:
            self._sizes[match] += 1
            self._sums[match] += change
            self.gained += change > 0
            self.lost += change < 0
        self.n = self._sizes.total()

    @property
    def value(self) -> float | None:
        return (self.gained - self.lost) / self.n if self.n else None

    @property
    def design_effect(self) -> float:
        """How many times the variance grows because a match's questions are correlated."""
        mean, matches = self.value or 0.0, len(self._sizes)
        independent = (self.gained + self.lost - self.n * mean**2) * self.n / max(self.n - 1, 1)
        if matches < 2 or independent < 1e-9:
            return 1.0
        clustered = sum((self._sums[match] - size * mean) ** 2 for match, size in self._sizes.items())
        return clustered * matches / (matches - 1) / independent

    def low(self, z: float) -> float:
        return self._bound(z, -1.0)

    def high(self, z: float) -> float:
        return self._bound(z, 1.0)

    def side(self, z: float) -> int:
        """1 if `low` is above 0, -1 if `high` is below it, and else 0."""
        gap, differing = self.gained - self.lost, self.gained + self.lost
        sure = len(self._sizes) > 1 and gap**2 > self._limit(z) * differing
        return (gap > 0) - (gap < 0) if sure else 0

    def _limit(self, z: float) -> float:
        # Clustering may widen a bound, but never narrows it.
        return max(z**2, student(z, len(self._sizes) - 1) ** 2 * self.design_effect)

    def _bound(self, z: float, end: float) -> float:
        """Tango's score bound, which holds up when the models differ on few questions or on none."""
        if len(self._sizes) < 2 or self.value is None:
            return end
        limit = self._limit(z)
        inside, outside = self.value, end
        for _ in range(45):
            middle = (inside + outside) / 2
            if self.n * (self.value - middle) ** 2 <= limit * self._variance(middle):
                inside = middle
            else:
                outside = middle
        return outside

    def _variance(self, difference: float) -> float:
        """The variance of one question's change, at the likeliest rates that have this difference."""
        n, lost = self.n, self.lost
        linear = (2 * n - self.gained + lost) * difference - self.gained - lost
        root = math.sqrt(max(0.0, linear**2 + 8 * n * lost * difference * (1 - difference)))
        return (root - linear) / (2 * n) + difference * (1 - difference)


def student(z: float, freedom: int) -> float:
    """Student's t with the same tail as `z`, by Wallace's formula. With few matches it errs wide."""
    return math.sqrt(freedom * math.expm1((z * (8 * freedom + 3) / (8 * freedom + 1)) ** 2 / freedom))
