"""A family of questions: how to write one, and how to read and solve it again from its text alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Literal, NamedTuple

from livingarena.engine.rules.types import Dimension

HARDEST = 3
"""The highest level of difficulty. The lowest is its negative."""
_SLOT = re.compile("«[a-z]+»")

Slots = tuple[list[str], *tuple[str, ...]]
"""The values of a question: a list, whose length sets the level, and then any others of the template."""


class Solution(NamedTuple):
    """An answer, and the working that leads to it."""

    answer: str
    working: str


@dataclass(frozen=True)
class Family:
    """A template for questions, with the functions that draw its values and solve it."""

    dimension: Dimension
    topic: str
    template: str
    """The question's text, with one `«items»` and any other slots in the order of `Slots`."""
    draw: Callable[[Random, int], Slots]
    solve: Callable[..., Solution]
    separator: str = ", "
    usual: int = 6
    """The length of the list at level 0."""
    pin: str = ""
    """A sentence without which the question has no single answer."""
    unpinned: Literal["ambiguity", "version"] = "ambiguity"
    """The flaw that the question has without its `pin`."""
    doubt: str = ""
    """What the question leaves open without its `pin`, in a judge's words."""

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
    return [str(number) for number in rng.choices(range(low, high + 1), k=count)]


def chain(steps: Sequence[object]) -> str:
    return " → ".join(map(str, steps))


def listed(values: Sequence[object]) -> str:
    return ", ".join(map(str, values))
