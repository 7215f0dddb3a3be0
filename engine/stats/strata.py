"""Weighting a stratified sample back to the whole from which it was drawn."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

_LEAST = 4
"""A group with fewer sampled members than this shares a cell with the other small groups of its stratum."""
Member = tuple[Hashable, Hashable]
"""A member's stratum, within which it was drawn at random, and its group, which only refines the weights."""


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
