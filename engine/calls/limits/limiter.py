"""Where calls wait until their server is likely to take them."""

import asyncio
import heapq
from collections import deque
from itertools import count
from math import inf
from typing import NamedTuple

from livingarena.engine.calls.limits.allowance import Allowance
from livingarena.engine.calls.limits.cap_fitter import CapFitter
from livingarena.engine.calls.limits.limit import Limit, Sent
from livingarena.engine.calls.limits.token_window import Charge, Need
from livingarena.engine.providers.base import AllowanceUse

_LONGEST_ROUND_TRIP = 0.25
_FAILURES_IN_A_ROW = 10


class Ticket(NamedTuple):
    model: Sent
    server: Sent
    sent_at: float


class _Waiter(NamedTuple):
    priority: float
    order: int
    turn: asyncio.Future[Charge]
    need: Need


class ServerLimiter:
    """Admits the calls of all the models at one address and key, the lowest priority first."""

    def __init__(self) -> None:
        self.limit = Limit()
        self.models: list[ModelLimiter] = []
        self.loop = asyncio.get_running_loop()
        self.order = count()
        self.round_trip = _LONGEST_ROUND_TRIP
        """About how long a refusal takes to come back."""
        self._timer: asyncio.TimerHandle | None = None

    def measured(self, seconds: float) -> None:
        self.round_trip = min(self.round_trip, seconds)

    def admit(self) -> None:
        now, limit = self.loop.time(), self.limit
        while limit.admitted < limit.cap and (waiting := [m for m in self.models if m.queue and m.has_room]):
            for model in waiting:
                model.look_for_room(now)
            ready = [model for model in waiting if model.next_at <= now]
            if not ready or limit.next_at > now:
                self._wake_at(max(limit.next_at, min(model.next_at for model in waiting)))
                return
            if limit.outages or (limit.run and limit.run[-1].number >= limit.sent - 1):
                # Trying another model shows whether they share the limit.
                min(ready, key=lambda model: (model.refused_at, model.queue[0])).admit_next(now)
            else:
                min(ready, key=lambda model: model.queue[0]).admit_next(now)

    def _wake_at(self, due: float) -> None:
        if due < (self._timer.when() if self._timer else inf):
            if self._timer:
                self._timer.cancel()
            self._timer = self.loop.call_at(due, self._wake)

    def _wake(self) -> None:
        self._timer = None
        self.admit()


class ModelLimiter:
    """A model's queue. A call enters, is sent, lands and leaves.

    Calls are spaced so that those in flight grow by about half in each round trip, and so that they use at
    most three quarters of any allowance that the vendor's headers report. One 429 changes nothing, and the
    next call takes its place. A run of them (three in five calls, or more where strays are common) sets a
    limit: the number then in flight, if the server has lately served no more than that at once, or else the
    rate at which it has been taking calls. The limit holds for some tens or hundreds of calls, and then rises
    ever faster until the next run. A run across several models limits their address in place of each model.
    A run with no call taken since the last is an outage, in which one call at a time tests the server.
    Where the server counts token caps, `CapFitter` also holds a call until the minute has room for it.
    """

    def __init__(self, server: ServerLimiter, ceiling: int, networked: bool) -> None:
        self.server = server
        self.limit = Limit()
        self.allowance = Allowance()
        self.caps = CapFitter()
        self.queue: list[_Waiter] = []
        self.held_by_caps = False
        """Whether the first call in the queue waits for room in a minute that token caps have filled."""
        self.held_until = self.refused_at = 0.0
        self._ceiling, self._networked = ceiling, networked
        self._failed: deque[int] = deque(maxlen=4 * _FAILURES_IN_A_ROW)
        self._closed = False
        self._room_at = 0.0
        server.models.append(self)

    @property
    def cap(self) -> int:
        return int(min(self._ceiling, self.limit.cap, self.server.limit.cap))

    @property
    def has_room(self) -> bool:
        return self.limit.admitted < self._ceiling and self.limit.admitted < self.limit.cap

    @property
    def next_at(self) -> float:
        return max(self.limit.next_at, self.allowance.next_at, self.held_until, self._room_at)

    def look_for_room(self, now: float) -> None:
        self._room_at = self.caps.room_at(self.queue[0].need, len(self.queue), now)
        self.held_by_caps = now < self._room_at < inf

    @property
    def limited(self) -> bool:
        return self.limit.learnt or self.server.limit.learnt or self.allowance.next_at > self.limit.next_at

    @property
    def outages(self) -> int:
        return max(self.limit.outages, self.server.limit.outages)

    async def enter(self, priority: float, need: Need) -> Charge:
        turn: asyncio.Future[Charge] = self.server.loop.create_future()
        heapq.heappush(self.queue, _Waiter(priority, next(self.server.order), turn, need))
        if self._closed:
            self.close()
        self.server.admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave(turn.result())
            raise

    def admit_next(self, now: float) -> None:
        queued = len(self.queue)
        if (waiter := heapq.heappop(self.queue)).turn.cancelled():
            return
        waiter.turn.set_result(self.caps.admit(waiter.need, queued, now))
        self.allowance.spend(now)
        ramp = 2 * self.server.round_trip / (self.limit.admitted + 4) if self._networked else 0.0
        for limit, gap in ((self.limit, ramp), (self.server.limit, 0.0)):
            # In an outage, the first call has time to be refused before a second follows.
            limit.admit(now, 2 * _LONGEST_ROUND_TRIP / (limit.admitted + 1) if limit.outages else gap)

    def send(self, charge: Charge) -> Ticket:
        self.caps.sent(charge, self.server.loop.time())
        return Ticket(self.limit.send(), self.server.limit.send(), self.server.loop.time())

    def land(self) -> None:
        self.limit.in_flight -= 1
        self.server.limit.in_flight -= 1

    def leave(self, charge: Charge) -> None:
        self.caps.ended(charge)
        self.limit.admitted -= 1
        self.server.limit.admitted -= 1
        self.server.admit()

    def replied(self, ticket: Ticket, use: AllowanceUse | None) -> None:
        self.limit.replied(ticket.model)
        self.server.limit.replied(ticket.server)
        # Or the spacing would hold a server that replies very quickly to a few calls at once.
        self.server.measured((self.server.loop.time() - ticket.sent_at) / 3)
        if use:
            number = ticket.model.number
            self.allowance.read(use, number, ticket.sent_at, calls_since=self.limit.sent - number)

    def refused(self, ticket: Ticket, retry_after: float) -> None:
        server, now = self.server, self.server.loop.time()
        # The address is suspected if the last refusal was another model's, and this one has had more served.
        after_another = any(model.refused_at > self.refused_at for model in server.models)
        suspected = after_another and ticket.model.in_flight <= max(self.limit.peak, 1)
        self.refused_at = now
        shared = server.limit.refused(ticket.server, now, retry_after, suspected)
        own = self.limit.refused(ticket.model, now, retry_after, suspected=not shared)
        if shared:
            for model in server.models:
                model.limit.forget()
        # Under a cap a place may come free sooner, so Retry-After holds only the refused call.
        if (shared and server.limit.gap) or (own and self.limit.gap):
            self.hold(retry_after, shared)

    def failed(self, ticket: Ticket) -> None:
        """For a 5xx or a broken connection, which says nothing of a limit unless every call has one."""
        if self.limit.is_news(call := ticket.model):
            self._failed.append(call.number)
            in_a_row = all(call.number - back in self._failed for back in range(_FAILURES_IN_A_ROW))
            if in_a_row or self.limit.is_probe(call):
                self.limit.note_outage()

    def hold(self, seconds: float, shared: bool = False) -> None:
        server, until = self.server, self.server.loop.time() + seconds
        if shared := shared or server.limit.outages > 0:
            server.limit.next_at = max(server.limit.next_at, until)
        for model in server.models if shared else [self]:
            model.held_until = max(model.held_until, until)
            model.limit.next_at = max(model.limit.next_at, until)

    def close(self) -> None:
        """Lets every waiter through, to find that it should not call."""
        self._closed = True
        while self.queue:
            if not (waiter := heapq.heappop(self.queue)).turn.cancelled():
                # Not by `admit`, which would spend the other models' pace on calls that are never sent.
                self.limit.admitted += 1
                self.server.limit.admitted += 1
                waiter.turn.set_result(Charge(waiter.need, waiter.need.full_cap, self.server.loop.time()))
