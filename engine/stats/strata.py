"""Weighting a stratified sample back to the whole from which it was drawn."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

_LEAST = 4
"""A group with a smaller sample shares a cell with the other such groups of its stratum."""
Member = tuple[Hashable, Hashable]
"""A stratum, within which the draw was random, and a group that is only used afterwards."""


def cells(sample: Sequence[Member], whole: Iterable[Member]) -> tuple[list[Hashable], dict[Hashable, int]]:
    """Each sampled member's cell, and the size of each cell in the whole. No result bears on the cells."""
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
