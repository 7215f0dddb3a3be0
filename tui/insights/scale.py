"""An axis that is measured in character cells, and the bars and intervals drawn along it."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from textual.content import Content

_TICK_ROOM = 7
Glyphs = dict[int, tuple[str, str]]
"""A character and its style, by column."""


class Scale(NamedTuple):
    """Maps the values from `low` to `high` onto `width` character cells."""

    low: float
    high: float
    width: int

    @classmethod
    def around(cls, values: Iterable[float | None], width: int, least: float) -> "Scale":
        """Returns a scale that holds every value with a little room, and spans at least `least`."""
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        room = max((least - (high - low)) / 2, (high - low) * 0.04)
        return cls(low - room, high + room, width)

    def at(self, value: float) -> int:
        share = (value - self.low) / (self.high - self.low)
        return round(max(0.0, min(1.0, share)) * (self.width - 1))

    def ticks(self, room: int = _TICK_ROOM) -> list[float]:
        """Returns round values for the ticks, at least `room` cells apart."""
        least = (self.high - self.low) * room / max(self.width - 1, 1)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * times for times in (1, 2, 2.5, 5, 10) if power * times >= least)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [step * number for number in range(first, last + 1)]

    def axis(self, word: Callable[[float], str]) -> Content:
        """Returns the line of tick labels. `word` formats a tick's value."""
        line = ""
        for tick in self.ticks():
            text = word(tick)
            start = max(0, min(self.at(tick) - len(text) // 2, self.width - len(text)))
            if start > len(line) or not line:
                line = line.ljust(start) + text
        return Content.styled(line.ljust(self.width), "$muted")

    def grid(self) -> Glyphs:
        return {self.at(tick): ("┊", "$line") for tick in self.ticks()}

    def interval(self, value: float | None, low: float | None, high: float | None, colour: str) -> Glyphs:
        marks: Glyphs = {}
        if low is not None and high is not None:
            start, end = self.at(low), self.at(high)
            marks = dict.fromkeys(range(start, end), ("─", colour))
            marks |= {start: ("├", colour), end: ("┤", colour)}
        return marks if value is None else marks | {self.at(value): ("●", colour)}

    def bar(self, value: float | None, low: float | None, high: float | None, colour: str) -> Glyphs:
        """Returns a bar from the start of the axis to the value, with the interval as whiskers."""
        if value is None:
            return {}
        marks = self.interval(value, low, high, colour)
        for x in range(self.at(value)):
            if x in marks:
                marks[x] = ("┿" if marks[x][0] == "├" else "━", colour)
            else:
                marks[x] = ("━", f"{colour} 55%")
        return marks

    def line(self, marks: Glyphs) -> Content:
        return Content.assemble(*(marks.get(x, " ") for x in range(self.width)))


def whole_percent(value: float) -> str:
    return f"{round(100 * value, 1):g}%"


def signed_points(value: float) -> str:
    return f"{round(100 * value, 1):+g}" if abs(value) > 1e-9 else "0"
