"""Bounds on the difference of two accuracies, when both models answered each question several times."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from livingarena.engine.stats.paired import design_effect, squared_limit

_STEPS = 45


class SampledQuestions:
    """Bounds for questions like those that were asked, from each one's cluster and mean change.

    These are score bounds: a difference is tested with the variance of the likeliest distribution of changes
    that has that mean. That distribution may hold whole losses or gains that the sample happened to miss.
    With one answer from each model, the bounds are Tango's.
    """

    def __init__(self, changes: Sequence[tuple[Hashable, float]]) -> None:
        self._n = len(changes)
        self._counts = Counter(change for _, change in changes)
        self._clusters = len({cluster for cluster, _ in changes})
        mean = math.fsum(change for _, change in changes) / max(self._n, 1)
        self.value = mean if changes else None
        self._effect = design_effect([(cluster, change - mean) for cluster, change in changes])

    def low(self, z: float) -> float:
        """The lower bound on the difference, at the critical value `z`."""
        return self._bound(z, -1.0)

    def high(self, z: float) -> float:
        """The upper bound on the difference, at the critical value `z`."""
        return self._bound(z, 1.0)

    def variance(self, difference: float) -> float:
        """The variance that the estimate would have if the true difference were `difference`."""
        end = math.copysign(1.0, difference - (self.value or 0.0))
        _, spread = self._furthest(end, lambda mean, _: (difference - mean) * end >= 0)
        return spread * max(self._effect, 1.0) / self._n

    def _bound(self, z: float, end: float) -> float:
        if self._clusters < 2 or (value := self.value) is None:
            return end
        limit = squared_limit(z, self._clusters, self._effect)
        return self._furthest(end, lambda mean, spread: self._n * (value - mean) ** 2 <= limit * spread)[0]

    def _furthest(self, end: float, is_inside: Callable[[float, float], bool]) -> tuple[float, float]:
        """Reweights the questions' changes towards `end` for as long as `is_inside` accepts them.

        Returns the mean and variance of the reweighted changes at that limit, which is found by bisection.
        """
        inside, outside = 0.0, 2.0
        for _ in range(_STEPS):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_inside(*self._tilted(middle, end)) else (inside, middle)
        return self._tilted(outside, end)

    def _tilted(self, tilt: float, end: float) -> tuple[float, float]:
        """The mean and variance of the changes, reweighted as in empirical likelihood.

        A tilt of up to 1 reweights the changes that were seen. From 1 to 2, weight moves to `end` itself.
        """
        lean, unseen = min(tilt, 1 - 1e-12) * end, max(tilt - 1, 0.0)
        weights = {change: count / (1 - lean * change) for change, count in self._counts.items()}
        scale = (1 - unseen) / sum(weights.values())
        mean = scale * sum(weight * change for change, weight in weights.items()) + unseen * end
        square = scale * sum(weight * change**2 for change, weight in weights.items()) + unseen
        return mean, max(square - mean**2, 0.0)


class FixedQuestions:
    """Bounds for exactly the questions that were asked, so that only the models' own randomness is noise.

    `changes` holds each question's mean change, and `noise` the variance of one change about that mean.
    If the models are `deterministic`, the difference is known exactly.
    """

    def __init__(self, changes: Sequence[float], noise: float, samples: int, deterministic: bool) -> None:
        self._answers, self._noise, self._deterministic = len(changes) * samples, noise, deterministic
        # Rounded, so that a drop of exactly the margin is not put to one side of it by a float.
        self.value = round(math.fsum(changes) / len(changes), 12) if changes else None

    def low(self, z: float) -> float:
        """The lower bound on the difference, at the critical value `z`."""
        return -1.0 if self.value is None else max(self.value - self._reach(z), -1.0)

    def high(self, z: float) -> float:
        """The upper bound on the difference, at the critical value `z`."""
        return 1.0 if self.value is None else min(self.value + self._reach(z), 1.0)

    def variance(self, difference: float) -> float:
        """The variance that the estimate would have if the true difference were `difference`.

        The gap between `difference` and the estimate could come from rare slips that the answers did not
        show, and those have a variance of their own. Where there is much noise, the noise already holds part
        of it.
        """
        unseen = abs(difference - (self.value or 0.0))
        return max(unseen, self._noise + unseen / 2) / self._answers

    def _reach(self, z: float) -> float:
        """The distance from `value` at which a difference is `z` standard errors away."""
        if self._deterministic:
            return 0.0
        unit = z**2 / self._answers
        return max(unit, unit / 4 + math.sqrt(unit**2 / 16 + unit * self._noise))
