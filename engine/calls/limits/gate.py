"""Where calls wait for their server. Each model has a lane with its own limit, unless they share one."""

import asyncio
import heapq
from itertools import count
from typing import NamedTuple

from livingarena.engine.calls.limits.limit import Limit, Ticket
from livingarena.engine.calls.limits.sharing import Sharing

_FIRST_LIMIT = 4
_NO_LIMIT = 10**6
_SHORTEST_STEP, _LONGEST_STEP = 0.02, 0.5
_LONG_WAIT = 5.0
"""A Retry-After of so many seconds is no queue: it says when an allowance, as for a minute, is renewed."""


class Tickets(NamedTuple):
    own: Ticket
    shared: Ticket


class ServerLimiter:
    """For one address and key. Where calls must queue, the lowest priority goes first."""

    def __init__(self) -> None:
        self.limit = Limit(_NO_LIMIT, _NO_LIMIT)
        self.sharing = Sharing()
        self.lanes: list[ModelLimiter] = []
        self.loop = asyncio.get_running_loop()
        self.order = count()
        self._step = _SHORTEST_STEP
        self._ramping = False
        self._alarm: asyncio.TimerHandle | None = None

    def measured(self, round_trip: float) -> None:
        """A ramp's step is as long as a refusal takes to come back."""
        self._step = min(max(1.5 * round_trip, _SHORTEST_STEP), _LONGEST_STEP)

    def admit(self) -> None:
        now = self.loop.time()
        while ready := [lane for lane in self.lanes if lane.queue and lane.limit.has_room(now)]:
            if not self.limit.has_room(now):
                break
            min(ready, key=lambda lane: lane.queue[0]).let_in(now)
        if not (waiting := self._waiting()):
            return
        if not self._ramping and any(limit.can_ramp for limit in waiting):
            self._ramping = True
            self.loop.call_later(self._step, self._ramp, [limit for limit in waiting if limit.can_ramp])
        due = min((limit.not_before for limit in waiting if limit.not_before > now), default=None)
        if due is not None and not (self._alarm and now < self._alarm.when() <= due):
            if self._alarm:
                self._alarm.cancel()
            self._alarm = self.loop.call_at(due, self.admit)

    def replied(self, lane: "ModelLimiter", ticket: Tickets) -> None:
        lane.limit.replied(ticket.own)
        self.limit.replied(ticket.shared)
        if self.sharing.replied(ticket.shared.number):
            self._forget()

    def refused(self, lane: "ModelLimiter", ticket: Tickets, retry_after: float) -> None:
        now = lane.refused_at = self.loop.time()
        if self.sharing.refused(lane, ticket.shared.number, ticket.own.level <= lane.limit.proven):
            self._forget()
        shared = self.sharing.shared
        limit, own = (self.limit, ticket.shared) if shared else (lane.limit, ticket.own)
        if retry_after >= _LONG_WAIT and limit.used_up(own, now + retry_after):
            lane.hold(retry_after, shared)
            return
        limit.refused(own, now)
        others = [each for each in self.lanes if each is not lane and each.queue and each.limit.has_room(now)]
        still_full = self.limit.taken - 1 == self.limit.flying >= ticket.shared.level
        if others and still_full and self.sharing.try_with(self.limit.sent + 1):
            min(others, key=lambda each: each.refused_at).let_in(now)

    def _forget(self) -> None:
        for limit in [lane.limit for lane in self.lanes] if self.sharing.shared else [self.limit]:
            limit.forget()

    def _waiting(self) -> list[Limit]:
        limits = [lane.limit for lane in self.lanes if lane.queue]
        return limits and [*limits, self.limit]

    def _ramp(self, limits: list[Limit]) -> None:
        self._ramping = False
        for limit in limits:
            if limit.can_ramp:
                limit.ramp()
        self.admit()


class ModelLimiter:
    """A call enters, is sent, lands, and leaves. In between it may wait for money or for the disk."""

    def __init__(self, gate: ServerLimiter, ceiling: int, ramp: bool) -> None:
        self.gate = gate
        self.limit = Limit(ceiling, _FIRST_LIMIT if ramp else ceiling)
        self.queue: list[tuple[float, int, asyncio.Future[None]]] = []
        self.held_until = self.refused_at = 0.0
        self._closed = False
        gate.lanes.append(self)

    async def enter(self, priority: float) -> None:
        turn = self.gate.loop.create_future()
        heapq.heappush(self.queue, (priority, next(self.gate.order), turn))
        if self._closed:
            self.close()
        self.gate.admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def let_in(self, now: float) -> None:
        if not (turn := heapq.heappop(self.queue)[2]).cancelled():
            self.limit.take(now)
            self.gate.limit.take(now)
            turn.set_result(None)

    def send(self) -> Tickets:
        ticket = Tickets(self.limit.send(), self.gate.limit.send())
        if self.limit.can_ramp or self.gate.limit.can_ramp:
            self.gate.admit()
        return ticket

    def land(self) -> None:
        self.limit.flying -= 1
        self.gate.limit.flying -= 1

    @property
    def shut(self) -> int:
        return max(self.limit.shut, self.gate.limit.shut)

    def hold(self, seconds: float, all_lanes: bool = False) -> None:
        until = self.gate.loop.time() + seconds
        for lane in self.gate.lanes if all_lanes or self.gate.limit.shut else [self]:
            lane.held_until = max(lane.held_until, until)
            lane.limit.not_before = max(lane.limit.not_before, until)

    def leave(self) -> None:
        self.limit.taken -= 1
        self.gate.limit.taken -= 1
        self.gate.admit()

    def close(self) -> None:
        """Lets every waiter through, to find that it should not call."""
        self._closed = True
        while self.queue:
            if not (turn := heapq.heappop(self.queue)[2]).cancelled():
                # Not by `take`, which would spend the other lanes' pace on calls that are never sent.
                self.limit.taken += 1
                self.gate.limit.taken += 1
                turn.set_result(None)
