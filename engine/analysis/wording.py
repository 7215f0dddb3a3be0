"""How the numbers of analyses are written, in every interface."""

from collections.abc import Sequence
from typing import Literal

from livingarena.engine.analysis.records import TOO_LITTLE, Cell, Estimate, Label
from livingarena.engine.stats.rounding import FEW, bound_in_points

NO_VALUE = "–"
Unit = Literal["rate", "points", "index"]


def percent(value: float | None) -> str:
    return NO_VALUE if value is None else f"{value:.1%}"


def percent_of(rate: Estimate) -> str:
    """Writes a rate with its number of cases, such as `75.0% of 40`."""
    return f"{percent(rate.value)} of {rate.n:,}"


def points(value: float | None) -> str:
    """Writes a difference of two rates in percentage points, with its sign."""
    return NO_VALUE if value is None else f"{100 * value:+z.1f}"


def bounds(gap: Estimate, margin: float = 0.0) -> tuple[str, str]:
    """Writes the two bounds of a difference in points, rounded so that they agree with the verdict."""
    low = NO_VALUE if gap.low is None else bound_in_points(gap.low, (0.0, -margin))
    return low, NO_VALUE if gap.high is None else bound_in_points(gap.high)


def brief(figure: Cell) -> str:
    """Returns a cell's text for a narrow column. The count is included if there are only a few cases."""
    found = figure.estimate
    if not 0 < found.n < FEW or found.value is None:
        return figure.text
    if found.count is not None:
        return figure.counts
    if figure.text.endswith("%"):
        return f"{found.value:.0%} n={found.n}"
    return f"{100 * found.value:+z.0f} n={found.n}" if figure.text == points(found.value) else figure.text


def index(value: float | None) -> str:
    """Writes a coefficient, such as kappa, with three decimals."""
    return NO_VALUE if value is None else f"{value:z.3f}"


def cell(
    figure: Estimate,
    unit: Unit = "rate",
    permuted: float | None = None,
    marked: bool = False,
    margin: float = 0.0,
) -> Cell:
    """Formats an estimate as a table's cell.

    For a difference that decided a verdict, pass the comparison's `margin`, so that no bound is rounded
    across it.
    """
    write = {"rate": percent, "points": points, "index": index}[unit]
    ends = bounds(figure, margin) if unit == "points" else (write(figure.low), write(figure.high))
    interval = "" if figure.low is None else " to ".join(ends).replace("%", "")
    counts = f"n={figure.n:,}" if figure.count is None else f"{figure.count:,}/{figure.n:,}"
    return Cell(write(figure.value), interval, counts if figure.n else "", figure, permuted, marked=marked)


def in_points(figure: Estimate) -> str:
    """Writes a difference for a sentence, such as `+4.0 points (95% interval +1.0 to +7.0)`."""
    interval = cell(figure, "points").interval
    return f"{points(figure.value)} points" + (f" (95% interval {interval})" if interval else "")


def listed(names: Sequence[str], most: int = 4) -> str:
    """Joins names as `a, b and c`. With more than `most` names, the last ones become `3 others`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def judge_name(judge: str, players: Sequence[str], label: Label) -> str:
    """Returns a judge's label, with the names under which its model plays if those are different."""
    if list(players) == [judge]:
        return label(judge)
    return f"{label(judge)} (playing as {listed([label(name) for name in players])})"


def too_little(why: str) -> str:
    """Returns the sentence that a figure shows when it has too little data."""
    return f"{TOO_LITTLE}: {why}."
