"""A family of questions: how to write one, and how to read and solve it again from its text alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Literal, NamedTuple

from livingarena.engine.rules.types import Dimension

HARDEST = 3
"""Levels run from minus this to this."""
_SLOT = re.compile("«[a-z]+»")

Slots = tuple[list[str], *tuple[str, ...]]
"""A list, whose length sets the level, and then any other values of the template."""


class Solution(NamedTuple):
    answer: str
    working: str


@dataclass(frozen=True)
class Family:
    dimension: Dimension
    topic: str
    template: str
    """It has one `«items»`. Its other slots follow the list in `Slots`, in the order in which they stand."""
    draw: Callable[[Random, int], Slots]
    solve: Callable[..., Solution]
    separator: str = ", "
    usual: int = 6
    """The length of the list at level 0."""
    pin: str = ""
    """A sentence without which the question has no single answer."""
    unpinned: Literal["ambiguity", "version"] = "ambiguity"
    doubt: str = ""
    """What is left open without the pin."""

    def write(self, slots: Slots) -> str:
        others = iter(slots[1:])
        items = self.separator.join(slots[0])
        return _SLOT.sub(lambda slot: items if slot[0] == "«items»" else next(others), self.template)

    def read(self, text: str) -> Slots | None:
        if not (found := self._pattern.fullmatch(text)):
            return None
        values = found.groupdict()
        items = values.pop("items").split(self.separator)
        return (items, *values.values()) if abs(len(items) - self.usual) <= HARDEST else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        def group(slot: re.Match[str]) -> str:
            name = slot[0][1:-1]
            return f"(?P<{name}>.+)" if name == "items" else rf"(?P<{name}>\w{{1,12}})"

        return re.compile(_SLOT.sub(group, re.escape(self.template)), re.DOTALL)


def numbers(rng: Random, count: int, low: int, high: int) -> list[str]:
    return [str(each) for each in rng.choices(range(low, high + 1), k=count)]


def chain(steps: Sequence[object]) -> str:
    return " → ".join(map(str, steps))


def listed(values: Sequence[object]) -> str:
    return ", ".join(map(str, values))
