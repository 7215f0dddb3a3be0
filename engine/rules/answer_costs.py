"""What one of a system's answers costs, and how long it takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean, median

COST_COLUMNS = {"usd_per_answer": "Per answer", "seconds_p50": "Median", "seconds_p95": "95th pct"}
"""The column heading for each figure in `AnswerCosts`."""


@dataclass(frozen=True, slots=True)
class AnswerCosts:
    """The mean cost and the latency of a set of answers, without grading. An unknown figure is None."""

    usd_per_answer: float | None = None
    seconds_p50: float | None = None
    seconds_p95: float | None = None

    @classmethod
    def of(cls, usd: Sequence[float | None], seconds: Sequence[float]) -> "AnswerCosts":
        """Computes the figures from each answer's dollars and seconds.

        One unknown cost makes the mean unknown.
        """
        known = [amount for amount in usd if amount is not None]
        mean = fmean(known) if known and len(known) == len(usd) else None
        if not seconds:
            return cls(mean)
        # By nearest rank, so that at least 95% of the answers really took no longer.
        return cls(mean, median(seconds), sorted(seconds)[ceil(len(seconds) * 95 / 100) - 1])

    def cells(self) -> dict[str, str]:
        """The figures as text, under the names in `COST_COLUMNS`."""
        return {
            "usd_per_answer": small_dollars(self.usd_per_answer),
            "seconds_p50": _seconds(self.seconds_p50),
            "seconds_p95": _seconds(self.seconds_p95),
        }


def small_dollars(usd: float | None) -> str:
    """Formats dollars with at least two significant digits, so that a small price never reads as $0.00."""
    if usd is None:
        return "unknown"
    if usd == 0:
        return "$0"
    exponent = int(f"{usd:.1e}".partition("e")[2])
    return f"${usd:,.{max(2, 1 - exponent)}f}"


def _seconds(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 0.005:
        return "<0.01 s"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.1f} s"
