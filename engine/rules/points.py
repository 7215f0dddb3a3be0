"""Computes points, in whole tenths, since floats would turn draws into wins."""

from collections import Counter
from collections.abc import Iterable, Mapping

from livingarena.engine.rules.types import Dimension, Outcome
from livingarena.engine.subjects.subject import Subject

POINT = 10
_DECAY = (10, 10, 5, 2)


def bonus_rounds(rounds: int) -> range:
    return range(rounds - rounds // 5 + 1, rounds + 1)


def hit_worth(earlier_hits: int, bonus: bool) -> int:
    """Returns the tenths of a point that a hit earns, after `earlier_hits` in the same
    dimension and match.
    """
    return POINT if bonus else _DECAY[min(earlier_hits, len(_DECAY) - 1)]


def round_points(outcome: Outcome, earlier_hits: int, bonus: bool) -> tuple[int, int]:
    """Returns the asker's and the answerer's points for a round, in tenths."""
    if outcome == "hit":
        return hit_worth(earlier_hits, bonus), 0
    return (0, POINT) if outcome == "correct" else (-POINT, 0)


def round_dimension(
    subject: Subject, categories: Iterable[Dimension | None], hits: Mapping[Dimension | None, int]
) -> Dimension | None:
    """Returns the dimension that most judges named.

    A tie goes to the one with most hits so far, so that a split panel cannot avoid the decay of points.
    """
    votes = Counter(category for category in categories if category)
    return min(
        votes, key=lambda name: (-votes[name], -hits.get(name, 0), subject.names.index(name)), default=None
    )
