"""What a comparison can be expected to detect, by a normal approximation, before anything is asked."""

import math
from statistics import NormalDist
from typing import NamedTuple

from livingarena.engine.compare import MOST_SAMPLES
from livingarena.engine.compare.looks import USUAL_ACCURACY, working_margin
from livingarena.engine.rules.types import Scope
from livingarena.engine.stats.paired import student

POWER = 0.9
_Z = 1.85
"""The approximate critical z-value of the interim analysis at which most comparisons reach a verdict."""
_UNSHARED = 0.57
"""The share of a result's variance that the question's difficulty is assumed not to explain."""
_DECISIVE = 13
"""The precision, as margin² / variance, by which nearly every comparison has its verdict."""
_NORMAL = NormalDist()


class Power(NamedTuple):
    """What a comparison of a given size can be expected to show."""

    detectable_drop: float | None
    """The smallest drop that ends as `regressed` nine times in ten. None if no drop does."""
    chance_of_held: float
    """The chance of `held` for a candidate that is as good as the baseline."""


class Prospect(NamedTuple):
    """What is known of a comparison before it starts, from which its power is estimated."""

    margin: float
    scope: Scope = "similar"
    accuracy: float = USUAL_ACCURACY
    most_samples: int = MOST_SAMPLES

    def variance(self, drop: float, samples: int) -> float:
        """The variance of the candidate's result minus the baseline's on one question, over `samples` tries.

        A `drop` in accuracy is taken to be a loss of whole questions, on every try.
        """
        after = max(self.accuracy - drop, 0.0)
        differ = max(drop, _UNSHARED * (self.accuracy * (1 - self.accuracy) + after * (1 - after)) + drop**2)
        if self.scope == "these" and samples > 1:
            return (differ + drop / 2) / samples
        return max(differ / samples + drop * (1 - 1 / samples), 1e-9)

    def enough_questions(self) -> int:
        """How many questions it takes to reach the right verdict nine times in ten."""
        margin = working_margin(self.margin)
        return round(self.variance(margin, self.most_samples) * ((_Z + _NORMAL.inv_cdf(POWER)) / margin) ** 2)

    def samples(self, questions: int) -> int:
        """The most passes over `questions` questions that a verdict is expected to take."""
        margin = working_margin(self.margin)
        enough = (
            n
            for n in range(1, self.most_samples)
            if questions * margin**2 > _DECISIVE * self.variance(margin, n)
        )
        return next(enough, self.most_samples)

    def power(self, questions: int, clusters: int, samples: int) -> Power:
        """What `samples` passes over `questions` questions can be expected to show.

        The questions come from `clusters` groups, within which results may be correlated.
        """
        is_fixed = self.scope == "these" and samples > 1
        if not questions or (clusters < 2 and not is_fixed):
            return Power(None, 0.0)
        z = _Z if is_fixed else student(_Z, clusters - 1)

        def chance(drop: float, null: float) -> float:
            variance = self.variance(drop, samples)
            tested = max(variance, self.variance(null, samples))
            room = abs(drop - null) * math.sqrt(questions) - z * math.sqrt(tested)
            return _NORMAL.cdf(room / math.sqrt(max(variance - drop**2, 1e-9)))

        drops = (*(points / 1000 for points in range(1, 150)), *(points / 100 for points in range(15, 100)))
        found = (drop for drop in drops if self.margin < drop <= self.accuracy and chance(drop, 0.0) >= POWER)
        return Power(next(found, None), min(chance(0.0, self.margin), 0.95))


def likely_accuracy(correct: int, faced: int) -> float:
    """The accuracy to expect of a baseline that has been right on `correct` of `faced` questions."""
    return (correct + 30 * USUAL_ACCURACY) / (faced + 30)
