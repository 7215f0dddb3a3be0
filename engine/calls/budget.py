"""The hard cap: a call starts only if the session could pay its worst case, beside all those in flight."""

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


def check_cap(cap: float | None, spent: Tally) -> None:
    """A budget is easily taken for one command's own, and would stay as a cap that allows nothing."""
    if cap is not None and spent.usd >= cap and spent.usd:
        raise ArenaError(
            f"A budget covers the whole session, which has cost {spent}, so {dollars(cap)} leaves nothing.",
            "Give a budget above what is spent.",
        )


class _Waiting(NamedTuple):
    priority: float
    order: int
    worst: float
    least: Callable[[], float]
    granted: asyncio.Future[float]


class Budget:
    def __init__(self, cap: float | None, limit: float | None, spend: Spend, unpriced_usd: float) -> None:
        """`limit` stands in where there is no `cap`. `unpriced_usd` is for earlier calls with no price."""
        self.cap = cap
        self._limit = limit if cap is None else cap
        self._unpriced_usd = unpriced_usd
        self._spend = spend
        self._reserved = 0.0
        self._holders = 0
        self._queue: list[_Waiting] = []
        self._order = count()

    @property
    def left(self) -> float:
        return (
            float("inf") if self._limit is None else self._limit - self._spend.total.usd - self._unpriced_usd
        )

    @property
    def queued(self) -> int:
        """Calls that wait for others to end, so as to know what is left."""
        return len(self._queue)

    def too_little(self, need: str) -> Halt:
        if self.cap is None:
            return Halt(
                "No budget is set, and this run has come to twice the top of its estimate. "
                f"The session has cost {self._spend.total}. Going on makes a new estimate, and a budget of "
                "inf lifts the limit.",
                "budget",
            )
        return Halt(
            f"The budget of {dollars(self.cap)} has {dollars(max(self.left, 0))} left, "
            f"too little for {need}. It covers the whole session, which has cost {self._spend.total}. "
            "Raise the budget to go on.",
            "budget",
        )

    @asynccontextmanager
    async def reserved(
        self, worst: float, least: Callable[[], float], priority: float
    ) -> AsyncIterator[float]:
        """Gives what the call may cost: `worst`, or all that is left if that is less, down to `least`.

        Leave it only once the call's real cost is in the spend. Raises `Halt`.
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
