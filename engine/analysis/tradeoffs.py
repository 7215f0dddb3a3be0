"""Accuracy, cost and speed side by side, and which systems no other beats on both accuracy and cost."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from livingarena.engine.analysis.records import Estimate, Label
from livingarena.engine.analysis.wording import listed, percent_of
from livingarena.engine.ratings.table import Standings
from livingarena.engine.rules.answer_costs import COST_COLUMNS, AnswerCosts, small_dollars

TITLE = "Accuracy, cost and speed"
ABOUT_COSTS = (
    "Dollars are for one answer, without the judges. Seconds are the median and the 95th percentile of the "
    "call that gave the answer, without any wait for a rate limit or a retry."
)
ABOUT_BEATING = (
    "A system is beaten if another is at least as accurate and as cheap, and better in one of the two. That "
    "goes by the measured figures, so a small gap in accuracy may be chance."
)
HEADINGS = ("Accuracy", *COST_COLUMNS.values())
_MOST_NAMED = 6


class System(NamedTuple):
    """One system's accuracy, with the cost and speed of its answers."""

    label: str
    accuracy: Estimate
    costs: AnswerCosts

    @property
    def point(self) -> tuple[float, float]:
        """The system's dollars per answer and its accuracy. The price must be known."""
        assert self.costs.usd_per_answer is not None and self.accuracy.value is not None
        return self.costs.usd_per_answer, self.accuracy.value

    @property
    def cells(self) -> tuple[str, ...]:
        """The system's figures as text, in the order of `HEADINGS`."""
        return percent_of(self.accuracy), *self.costs.cells().values()

    def beats(self, other: "System") -> bool:
        """Whether this system is at least as accurate and as cheap as another, and better in one."""
        (usd, accuracy), (other_usd, other_accuracy) = self.point, other.point
        # Equal prices differ in their last bits once they are averaged.
        if math.isclose(usd, other_usd):
            return accuracy > other_accuracy
        return usd < other_usd and accuracy >= other_accuracy


@dataclass(frozen=True)
class Tradeoffs:
    """Systems that answered the same questions, to be compared on accuracy and cost."""

    systems: tuple[System, ...]

    @classmethod
    def of(cls, standings: Standings, label: Label) -> "Tradeoffs":
        """Takes the ranked answerers of a probe. A tournament's standings give no systems."""
        return cls(
            tuple(
                System(
                    label(row.name),
                    Estimate(row.accuracy, row.accuracy_low, row.accuracy_high, row.faced, row.correct),
                    row.costs,
                )
                for row in standings.players
                if row.rank and standings.ranked_by == "accuracy"
            )
        )

    @property
    def has_costs(self) -> bool:
        """Whether any system's cost or time is known. Neither is known for answers from a file."""
        return any(system.costs != AnswerCosts() for system in self.systems)

    @property
    def priced(self) -> list[System]:
        return [system for system in self.systems if system.costs.usd_per_answer is not None]

    @property
    def has_chart(self) -> bool:
        """Whether at least two systems have a known price, and not all of them are free."""
        return len(self.priced) > 1 and any(system.costs.usd_per_answer for system in self.priced)

    @property
    def unbeaten(self) -> list[System]:
        """The systems that no other beats on both accuracy and cost, cheapest first."""
        found = (system for system in self.priced if not self.beaten_by(system))
        return sorted(found, key=lambda system: system.point)

    def beaten_by(self, system: System) -> list[System]:
        return [other for other in self.priced if system in self.priced and other.beats(system)]

    def standing(self, system: System) -> str:
        """Says in a few words whether a system is beaten, and by which others."""
        if system not in self.priced:
            return "no known price"
        rivals = self.beaten_by(system)
        return f"beaten by {listed([rival.label for rival in rivals], 2)}" if rivals else "unbeaten"

    @property
    def sentence(self) -> str:
        """Says which systems are unbeaten and which have no price, or is empty if neither applies."""
        parts = []
        if self.has_chart:
            parts.append(f"On accuracy and cost together, no other system beats {_either(self.unbeaten)}.")
        if unpriced := [system.label for system in self.systems if system not in self.priced]:
            left_out = ", and is not compared" if self.has_chart else ""
            parts.append(f"The cost of {listed(unpriced, _MOST_NAMED)} is unknown{left_out}.")
        return " ".join(parts)


def _either(systems: Sequence[System]) -> str:
    *others, last = (system.label for system in systems)
    return f"{', '.join(others)} or {last}" if others else last


class CostAxis(NamedTuple):
    """A logarithmic axis of dollars. If a system is free, the first tick stands for $0."""

    ticks: tuple[float, ...]

    @classmethod
    def over(cls, prices: Iterable[float]) -> "CostAxis":
        """Returns an axis with round ticks that holds all the prices."""
        prices = list(prices)
        low, high = min(filter(None, prices)), max(prices)
        powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
        steps = (1, 2, 5) if high <= 20 * low else (1,)
        rounds = [float(f"{step}e{power}") for power in powers for step in steps]
        first = max(tick for tick in rounds if tick <= low)
        last = min(tick for tick in rounds if tick >= high and tick > first)
        free = (0.0,) if 0 in prices else ()
        return cls((*free, *(tick for tick in rounds if first <= tick <= last)))

    def share(self, usd: float) -> float:
        """Where a price lies on the axis, from 0 to 1."""
        if not usd:
            return 0.0
        first, start = (self.ticks[0], 0.0) if self.ticks[0] else (self.ticks[1], 1 / (len(self.ticks) - 1))
        return start + (1 - start) * math.log(usd / first) / math.log(self.ticks[-1] / first)

    @staticmethod
    def word(tick: float) -> str:
        """Writes the label of a tick."""
        text = small_dollars(tick)
        return text.removesuffix("0") if 0 < tick < 0.1 else text
