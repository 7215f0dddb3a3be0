"""Bounds on the difference of two accuracies that were measured on the same questions."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence


class Paired:
    """Bounds on a difference of accuracies, from one answer of each model to each question.

    `changes` holds each question's cluster, and the candidate's result minus the baseline's: 1, 0 or -1. For
    a stratified sample of a bank, `cells` holds each question's cell, and `sizes` each cell's size in the
    bank. The bank is itself treated as a sample of similar questions, which allows for luck in the results
    that formed the cells (double sampling). The bounds are those of a plain sample with the same precision.
    """

    def __init__(
        self,
        changes: Iterable[tuple[Hashable, int]],
        cells: Sequence[Hashable] = (),
        sizes: Mapping[Hashable, int] | None = None,
    ) -> None:
        changes = list(changes)
        self.n = len(changes)
        by_cell = defaultdict(list)
        for cell, member in zip(cells or [None] * self.n, changes, strict=True):
            by_cell[cell].append(member)
        sizes = sizes or {None: self.n}
        bank = sum(sizes[cell] for cell in by_cell)
        self._clusters = len({cluster for cluster, _ in changes})
        self._spans_bank = all(len(by_cell.get(cell, ())) >= min(size, 2) for cell, size in sizes.items())
        counts = {cell: Counter(change for _, change in own) for cell, own in by_cell.items()}
        weights = {cell: sizes[cell] / len(own) for cell, own in by_cell.items()}
        gained, lost = (sum(weights[cell] * counts[cell][side] for cell in counts) for side in (1, -1))
        self.value = (gained - lost) / bank if bank else None
        mean = self.value or 0.0

        unsampled, errors = 0.0, []
        for cell, own in by_cell.items():
            weight, centre = weights[cell], (counts[cell][1] - counts[cell][-1]) / len(own)
            spread = (counts[cell][1] + counts[cell][-1] - len(own) * centre**2) / max(len(own) - 1, 1)
            unsampled += sizes[cell] * (weight - 1) * spread
            errors += [(cluster, weight * (change - centre) + centre - mean) for cluster, change in own]
        self.design_effect = design_effect(errors)
        # One more change at the usual weight, so that a sample with none still gives a size.
        usual = sum(sizes[cell] * weight for cell, weight in weights.items()) / (bank or 1)
        total = gained + lost - bank * mean**2
        share = (total + usual) / (total + unsampled + usual**2) if bank else 0.0
        self._size, self.gained, self.lost = bank * share, gained * share, lost * share

    def low(self, z: float) -> float:
        """The lower bound on the difference, at the critical value `z`."""
        return self._bound(z, -1.0)

    def high(self, z: float) -> float:
        """The upper bound on the difference, at the critical value `z`."""
        return self._bound(z, 1.0)

    def variance(self, difference: float) -> float:
        """The variance that the estimate would have if the true difference were `difference`."""
        return self._variance(difference) * max(self.design_effect, 1.0) / self._size

    def side(self, z: float) -> int:
        """Returns 1 if the lower bound at `z` is above 0, -1 if the upper is below 0, and otherwise 0."""
        gap, differing = self.gained - self.lost, self.gained + self.lost
        if self._clusters < 2 or gap**2 <= self._limit(z) * differing:
            return 0
        return 1 if gap > 0 else -1

    def _limit(self, z: float) -> float:
        return squared_limit(z, self._clusters, self.design_effect)

    def _bound(self, z: float, end: float) -> float:
        """Tango's score bound, which holds up when the models differ on few questions or on none."""
        if self._clusters < 2 or self.value is None or not self._spans_bank:
            return end
        limit = self._limit(z)
        inside, outside = self.value, end
        for _ in range(45):
            middle = (inside + outside) / 2
            if self._size * (self.value - middle) ** 2 <= limit * self._variance(middle):
                inside = middle
            else:
                outside = middle
        return outside

    def _variance(self, difference: float) -> float:
        """The variance of one question's change, at the likeliest rates that have this difference."""
        n, lost = self._size, self.lost
        linear = (2 * n - self.gained + lost) * difference - self.gained - lost
        root = math.sqrt(max(0.0, linear**2 + 8 * n * lost * difference * (1 - difference)))
        return (root - linear) / (2 * n) + difference * (1 - difference)


def design_effect(errors: Sequence[tuple[Hashable, float]]) -> float:
    """How many times the variance of a mean grows because the errors of one cluster are correlated."""
    totals = defaultdict[Hashable, float](float)
    for cluster, error in errors:
        totals[cluster] += error
    squares = sum(error**2 for _, error in errors)
    if len(totals) < 2 or squares <= 1e-9:
        return 1.0
    clustered = sum(total**2 for total in totals.values()) * len(totals) / (len(totals) - 1)
    return clustered / (squares * len(errors) / (len(errors) - 1))


def squared_limit(z: float, clusters: int, effect: float) -> float:
    """The square of the critical value `z`, widened for few `clusters` and for their design `effect`."""
    return max(z**2, student(z, clusters - 1) ** 2 * effect)


def sign_test(fewer: int, more: int) -> float:
    """The chance that a fair coin shows one given side at most `fewer` times in `fewer + more` throws."""
    throws = fewer + more
    return float(sum(math.comb(throws, times) for times in range(fewer + 1)) / 2**throws)


def student(z: float, freedom: int) -> float:
    """The value of Student's t that has the same tail as the normal value `z`.

    This is Wallace's formula, which is a little too large with few degrees of `freedom`.
    """
    return math.sqrt(freedom * math.expm1((z * (8 * freedom + 3) / (8 * freedom + 1)) ** 2 / freedom))
