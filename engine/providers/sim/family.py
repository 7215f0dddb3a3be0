"""Templates ("families") of simulated questions: how to write one, and solve it from its text alone."""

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
"""The values that fill a simulated question's template: a list of items, and then any other values.

The list's length sets the level of difficulty.
"""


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
    """The number of items that a question lists at the middle level of difficulty, which is 0."""
    pin: str = ""
    """A sentence without which the question has no single answer."""
    unpinned: Literal["ambiguity", "version"] = "ambiguity"
    """The flaw that a question has if it omits `pin`, the sentence that gives it a single answer."""
    doubt: str = ""
    """A judge's words for what a question leaves open if it omits its clarifying sentence, `pin`."""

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
