"""Enforces the spending limit.

A call starts only if the money left covers its worst-case cost, on top of that of all calls in flight.
"""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import NamedTuple

from livingarena.engine.calls.control import Halt
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.spend import Spend, Tally
from livingarena.engine.text import dollars


def check_budget(budget_usd: float | None, spent: Tally) -> None:
    """Raises `ArenaError` if the session has already spent its whole budget.

    Users easily mistake the budget for a limit on one command. Such a budget would be saved, and would then
    block every later call.
    """
    if budget_usd is not None and spent.usd >= budget_usd and spent.usd:
        raise ArenaError(
            f"A budget covers the whole session, which has cost {spent}, "
            f"so {dollars(budget_usd)} leaves nothing.",
            "Give a budget above what is already spent.",
        )


class _Waiting(NamedTuple):
    """A call that waits for money to be reserved for it."""

    priority: float
    order: int
    worst: float
    least: Callable[[], float]
    granted: asyncio.Future[float]


class Budget:
    """Reserves money for calls before they start, so that the session's spend never passes its limit."""

    def __init__(
        self, budget_usd: float | None, limit: float | None, spend: Spend, unpriced_usd: float
    ) -> None:
        """Sets up the limit on the session's spend.

        `budget_usd` is the user's budget, and `limit` is the automatic limit that applies if there is none.
        `unpriced_usd` is the estimated cost of earlier calls that were made with no known price.
        """
        self.usd = budget_usd
        """The budget that the user set, or None."""
        self._limit = limit if budget_usd is None else budget_usd
        self._unpriced_usd = unpriced_usd
        self._spend = spend
        self._reserved = 0.0
        self._holders = 0
        self._queue: list[_Waiting] = []
        self._order = count()

    @property
    def left(self) -> float:
        """The dollars that may still be spent, before any reservations."""
        return (
            float("inf") if self._limit is None else self._limit - self._spend.total.usd - self._unpriced_usd
        )

    @property
    def queued(self) -> int:
        """The number of calls that wait for calls in flight to end and release their reserved money."""
        return len(self._queue)

    def why_calls_wait(self) -> str:
        """Returns a sentence for the user on why calls are queued, which names the limit that applies."""
        limit = "twice the top of its estimate, since no budget is set" if self.usd is None else "its budget"
        return f"Fewer calls are being sent at once, to keep the run within {limit}."

    def too_little(self, need: str) -> Halt:
        """Builds the `Halt` that stops a run because the money left does not cover `need`."""
        if self.usd is None:
            return Halt(
                "No budget is set, so this run stopped at twice the top of its estimate. "
                f"The session has cost {self._spend.total}. Resume to go on with a new estimate, or set a "
                "budget of inf to remove the limit.",
                "budget",
            )
        return Halt(
            f"The budget of {dollars(self.usd)} has {dollars(max(self.left, 0))} left, "
            f"too little for {need}. It covers the whole session, which has cost {self._spend.total}. "
            "Raise the budget to go on.",
            "budget",
        )

    @asynccontextmanager
    async def reserved(
        self, worst: float, least: Callable[[], float], priority: float
    ) -> AsyncIterator[float]:
        """Reserves money for one call, and yields the amount in dollars.

        The amount is `worst`, or all that is left if that is less. If not even `least` is left, `Halt` is
        raised. Leave the block only after the call's real cost has been added to the spend.
        """
        if self._limit is None or not worst:
            yield worst
            return
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, _Waiting(priority, next(self._order), worst, least, granted))
        self._admit()
        try:
            yield await granted
        finally:
            if not granted.cancelled() and not granted.exception():
                self._holders -= 1
                self._reserved = self._reserved - granted.result() if self._holders else 0.0
            self._admit()

    def _admit(self) -> None:
        """Grants reservations in order of priority, until the next must wait for a call in flight to end."""
        while self._queue:
            _, _, worst, least, granted = self._queue[0]
            free = self.left - self._reserved
            if granted.cancelled():
                pass
            elif worst > free and self._holders:
                return
            elif worst <= free or least() <= free:
                self._reserved += min(worst, free)
                self._holders += 1
                granted.set_result(min(worst, free))
            else:
                granted.set_exception(self.too_little(f"a call that could cost {dollars(least())}"))
            heapq.heappop(self._queue)
