"""How numbers are written, wherever they are shown."""

from collections.abc import Sequence
from typing import Literal

from livingarena.engine.analysis.records import TOO_LITTLE, Cell, Estimate, Label
from livingarena.engine.stats.rounding import FEW, bound_in_points

NO_VALUE = "–"
Unit = Literal["rate", "points", "index"]


def percent(value: float | None) -> str:
    return NO_VALUE if value is None else f"{value:.1%}"


def percent_of(rate: Estimate) -> str:
    return f"{percent(rate.value)} of {rate.n:,}"


def points(value: float | None) -> str:
    """A difference of two rates, in percentage points."""
    return NO_VALUE if value is None else f"{100 * value:+z.1f}"


def bounds(gap: Estimate, margin: float = 0.0) -> tuple[str, str]:
    """The two bounds of a difference in points, rounded so that they agree with a verdict drawn from them."""
    low = NO_VALUE if gap.low is None else bound_in_points(gap.low, (0.0, -margin))
    return low, NO_VALUE if gap.high is None else bound_in_points(gap.high)


def brief(figure: Cell) -> str:
    """A cell's text for a place with no room for its counts. From only a few cases, it shows them anyway."""
    found = figure.estimate
    if not 0 < found.n < FEW or found.value is None:
        return figure.text
    if found.count is not None:
        return figure.counts
    if figure.text.endswith("%"):
        return f"{found.value:.0%} n={found.n}"
    return f"{100 * found.value:+z.0f} n={found.n}" if figure.text == points(found.value) else figure.text


def index(value: float | None) -> str:
    return NO_VALUE if value is None else f"{value:z.3f}"


def cell(
    figure: Estimate,
    unit: Unit = "rate",
    permuted: float | None = None,
    marked: bool = False,
    margin: float = 0.0,
) -> Cell:
    """A figure as a table shows it. A `margin` is that of the verdict which a difference's bounds gave."""
    write = {"rate": percent, "points": points, "index": index}[unit]
    ends = bounds(figure, margin) if unit == "points" else (write(figure.low), write(figure.high))
    interval = "" if figure.low is None else " to ".join(ends).replace("%", "")
    counts = f"n={figure.n:,}" if figure.count is None else f"{figure.count:,}/{figure.n:,}"
    return Cell(write(figure.value), interval, counts if figure.n else "", figure, permuted, marked=marked)


def in_points(figure: Estimate) -> str:
    interval = cell(figure, "points").interval
    return f"{points(figure.value)} points" + (f" (95% interval {interval})" if interval else "")


def listed(names: Sequence[str], most: int = 4) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def judge_name(judge: str, players: Sequence[str], label: Label) -> str:
    """A judge's label, with the names under which its model plays if they differ from the judge's own."""
    if list(players) == [judge]:
        return label(judge)
    return f"{label(judge)} (playing as {listed([label(name) for name in players])})"


def too_little(why: str) -> str:
    return f"{TOO_LITTLE}: {why}."
