"""The positions of things in the report's charts. They are percentages, so text never shrinks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from livingarena.engine.analysis.records import Cell, Figure, Row
from livingarena.engine.analysis.tradeoffs import CostAxis, System, Tradeoffs
from livingarena.engine.compare.summaries import Summary
from livingarena.engine.text import clip

SHADES = 7
_LONGEST_NAME = 26
# The map's least size in pixels while it shows names, and the room that a dot and a letter take.
_WIDTH, _HEIGHT, _DOT, _LETTER = 440, 320, 11, 7.2
_Box = tuple[float, float, float, float]


class Axis(NamedTuple):
    """A linear axis from `low` to `high`, with a tick at every `step`."""

    low: float
    high: float
    step: float

    @classmethod
    def over(cls, values: Iterable[float | None], least: float, most: float = math.inf) -> "Axis":
        """Returns an axis that holds the values, with round ends and ticks at least `least` apart.

        The axis does not go above `most`.
        """
        known = [value for value in values if value is not None] or [0]
        steps = (least * factor * 10**power for power in range(9) for factor in (1, 2, 5))
        step = next(size for size in steps if max(known) - min(known) <= 6 * size)
        low = min(math.floor(min(known) / step) * step, most - step)
        return cls(low, min(most, max(math.ceil(max(known) / step) * step, low + step)), step)

    @property
    def ticks(self) -> list[float]:
        return [
            self.low + self.step * number for number in range(round((self.high - self.low) / self.step) + 1)
        ]

    def share(self, value: float) -> float:
        """Returns the position of a value on the axis, from 0 to 1."""
        return min(1, max(0, (value - self.low) / (self.high - self.low)))

    def at(self, value: float, down: bool = False) -> str:
        """Returns the position of a value as a percentage. With `down`, it is measured from the top."""
        return f"{1 - self.share(value) if down else self.share(value):.2%}"


class Dot(NamedTuple):
    """A model's dot in a scatter plot."""

    number: int
    row: Row
    name: str
    corner: tuple[int, int] | None
    """The side of the dot on which the name goes: 1 or -1 for right or left, and for above or below.

    None if the name has no room, so that only the dot's number is shown.
    """


class Scatter(NamedTuple):
    x: Axis
    y: Axis
    dots: list[Dot]


def scatter(figure: Figure) -> Scatter:
    """Lays out a scatter plot of a figure's first two columns."""
    columns = ([row.cells[at].estimate for row in figure.rows] for at in (0, 1))
    x, y = (
        Axis.over((end for e in column for end in (e.low, e.value, e.high)), 0.01, 1) for column in columns
    )
    centres = [
        (
            _WIDTH * x.share(row.cells[0].estimate.value or 0),
            _HEIGHT * y.share(row.cells[1].estimate.value or 0),
        )
        for row in figure.rows
    ]
    names = [clip(row.label, _LONGEST_NAME) for row in figure.rows]
    placed = zip(figure.rows, names, _corners(centres, names), strict=True)
    return Scatter(x, y, [Dot(number, *dot) for number, dot in enumerate(placed, 1)])


class CostDot(NamedTuple):
    """A system's dot in the chart of accuracy against cost. `Dot` explains `corner`."""

    number: int
    system: System
    x: str
    name: str
    corner: tuple[int, int] | None


class Frontier(NamedTuple):
    x: CostAxis
    y: Axis
    dots: list[CostDot]
    steps: list[dict[str, str]]
    """The SVG end points of the lines that join the systems which no other beats on accuracy and cost."""


def frontier(found: Tradeoffs) -> Frontier:
    """Lays out the chart of accuracy against cost, for the systems that have a price."""
    systems = found.priced
    x = CostAxis.over(system.point[0] for system in systems)
    ends = ((system.accuracy.low, system.accuracy.value, system.accuracy.high) for system in systems)
    y = Axis.over(chain.from_iterable(ends), 0.01, 1)

    def left(system: System) -> str:
        return f"{x.share(system.point[0]):.2%}"

    centres = [(_WIDTH * x.share(usd), _HEIGHT * y.share(value)) for usd, value in (s.point for s in systems)]
    names = [clip(system.label, _LONGEST_NAME) for system in systems]
    dots = [
        CostDot(found.systems.index(system) + 1, system, left(system), name, corner)
        for system, name, corner in zip(systems, names, _corners(centres, names), strict=True)
    ]
    steps = []
    for cheaper, better in pairwise(found.unbeaten):
        lower, upper = (y.at(system.point[1], down=True) for system in (cheaper, better))
        steps.append({"x1": left(cheaper), "x2": left(better), "y1": lower, "y2": lower})
        steps.append({"x1": left(better), "x2": left(better), "y1": lower, "y2": upper})
    return Frontier(x, y, dots, steps)


def _corners(centres: Sequence[tuple[float, float]], names: Sequence[str]) -> list[tuple[int, int] | None]:
    """Finds for each dot a `Dot.corner` at which its name covers no other dot or name."""
    taken: list[_Box] = [(a - _DOT, a + _DOT, b - _DOT, b + _DOT) for a, b in centres]
    corners = []
    for (a, b), name in zip(centres, names, strict=True):
        near, far = _DOT, _DOT + _LETTER * len(name)
        boxes = {
            (right, up): (*across, *height)
            for up, height in ((1, (b + 3, b + 17)), (-1, (b - 17, b - 3)))
            for right, across in ((1, (a + near, a + far)), (-1, (a - far, a - near)))
        }
        corner = next((corner for corner, box in boxes.items() if _free(box, taken)), None)
        if corner:
            taken.append(boxes[corner])
        corners.append(corner)
    return corners


def _free(box: _Box, taken: Iterable[_Box]) -> bool:
    left, right, bottom, top = box
    clear = all(right <= a or left >= b or top <= c or bottom >= d for a, b, c, d in taken)
    return clear and left >= 0 and right <= _WIDTH + _DOT


class TrendDot(NamedTuple):
    """One comparison's dot in the chart of comparisons over time.

    Its value and bounds are the difference in accuracy between candidate and baseline, in percentage points.
    """

    x: str
    value: float
    low: float
    high: float
    tick: int
    """The comparison's number if there is room to show it, or else 0."""
    title: str
    state: str


def over_time(comparisons: Sequence[Summary], dimension: str | None) -> tuple[Axis, list[TrendDot]]:
    """Returns the axis and the dots of a chart of each comparison's difference in accuracy, over time.

    The difference is that in one `dimension` (a topic), or overall if that is None. A bound that is far out
    runs to the edge, and does not stretch the axis.
    """
    dots, count = [], len(comparisons)
    for at, result in enumerate(comparisons):
        gap = result.difference_in(dimension) if dimension else result.difference
        if gap.value is not None:
            low, high = (100 * (edge if end is None else end) for end, edge in ((gap.low, -1), (gap.high, 1)))
            tick = 0 if at % math.ceil(count / 8) else result.number
            x = f"{(at + 0.5) / count:.2%}"
            dots.append(TrendDot(x, 100 * gap.value, low, high, tick, result.title, result.state))
    ends = (end for dot in dots for end in (max(dot.low, dot.value - 15), min(dot.high, dot.value + 15)))
    margins = [] if dimension else [-100 * result.margin for result in comparisons]
    return Axis.over([0, *ends, *margins], 1), dots


def margin_lines(comparisons: Sequence[Summary], y: Axis) -> Iterator[dict[str, str]]:
    """Yields the SVG attributes of the lines that mark the margin, which is the accepted drop in accuracy.

    Consecutive comparisons with the same margin share one line.
    """
    start, count = 0, len(comparisons)
    for margin, run in groupby(result.margin for result in comparisons):
        end, height = start + len(list(run)), y.at(-100 * margin, down=True)
        yield {"x1": f"{start / count:.2%}", "x2": f"{end / count:.2%}", "y1": height, "y2": height}
        start = end


def shade(figure: Figure, cell: Cell) -> int:
    """Returns how dark a cell of a heat map is, from 0 to `SHADES`.

    In the map of accuracy the most missed cell is darkest, and in the others the largest share.
    """

    def depth(one: Cell) -> float:
        value = one.estimate.value
        return 0 if value is None else 1 - value if figure.id == "dimension_accuracy" else value

    deepest = max(0.4, *(depth(other) for row in figure.rows for other in row.cells))
    return round(SHADES * depth(cell) / deepest)
