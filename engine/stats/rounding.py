"""Writing rates and bounds so that they claim no more than is known."""

from collections.abc import Collection

FEW = 10
"""A rate from fewer cases than this is never shown without its count."""
_MOST_DECIMALS = 8


def rate_or_count(count: int, total: int) -> str:
    """A percentage, or from only a few cases the counts, such as `1/2`."""
    return f"{count}/{total}" if total < FEW else f"{count / total:.1%}"


def bound_in_points(bound: float, limits: Collection[float] = (0.0,)) -> str:
    """A bound on a difference of two rates, in signed percentage points.

    It has one decimal, or more if rounding would move it onto or across a limit that decides a verdict.
    """
    for decimals in range(1, _MOST_DECIMALS):
        shown = round(100 * bound, decimals)
        if all(_side(shown, round(100 * limit, 6)) == _side(bound, limit) for limit in limits):
            return f"{shown:+z.{decimals}f}"
    return f"{100 * bound:+z.1f}"


def _side(value: float, limit: float) -> tuple[bool, bool]:
    return value < limit, value > limit
