"""Intervals, tiers, and the groups of players that games connect."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Interval(NamedTuple):
    """95% intervals for a player's rating and for its rank."""

    low: float
    high: float
    rank_low: int
    rank_high: int

    @property
    def ranks(self) -> tuple[int, int]:
        """The best and the worst rank in the interval."""
        return self.rank_low, self.rank_high


def tiers(ranks: Mapping[str, tuple[int, int]]) -> dict[str, int]:
    """Returns each player's tier, given the rank intervals in the table's order.

    A new tier starts at the first player whose rank interval does not overlap that of the current tier's
    leader.
    """
    numbers: dict[str, int] = {}
    tier = reach = 0
    for name, (low, high) in ranks.items():
        if low > reach:
            tier, reach = tier + 1, high
        numbers[name] = tier
    return numbers


def groups(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """Returns the sets of players that are linked by a chain of `pairs`, largest first."""
    group: dict[str, list[str]] = {}
    for first, second in pairs:
        one, two = group.setdefault(first, [first]), group.setdefault(second, [second])
        if one is not two:
            one.extend(two)
            group.update(dict.fromkeys(two, one))
    return sorted((members for name, members in group.items() if members[0] == name), key=len, reverse=True)
