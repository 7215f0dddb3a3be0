"""Weighting a stratified sample back to the whole from which it was drawn."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

_LEAST = 4
"""The fewest sampled members that a group needs to be weighted on its own.

The smaller groups of a stratum are pooled, and share one weight.
"""
Member = tuple[Hashable, Hashable]
"""One member of a population, given as its (stratum, group).

Members are drawn at random within a stratum. The group only refines the weights.
"""


def cells(sample: Sequence[Member], whole: Iterable[Member]) -> tuple[list[Hashable], dict[Hashable, int]]:
    """Divides a population into cells for weighting. Returns each sampled member's cell, and each cell's
    size.

    The cells depend only on how many members were drawn, and never on their results.
    """
    sizes, drawn = Counter(whole), Counter(sample)
    own = {member for member, count in drawn.items() if count >= _LEAST}
    left_out, left_drawn = Counter[Hashable](), Counter[Hashable]()
    for member in sizes.keys() - own:
        left_out[member[0]] += sizes[member]
        left_drawn[member[0]] += drawn[member]
    for member in sorted(own, key=lambda member: (drawn[member], repr(member))):
        if left_out[member[0]] and left_drawn[member[0]] < 2:
            left_drawn[member[0]] += drawn[member]
            own.remove(member)

    def cell(member: Member) -> Hashable:
        return member if member in own else member[:1]

    totals = Counter[Hashable]()
    for member, size in sizes.items():
        totals[cell(member)] += size
    return list(map(cell, sample)), totals
