"""The queues in which calls wait until their server is likely to accept them."""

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
    """The record of a sent call, by which the rate limiter later matches the call's result to it.

    It holds the call's place in the order of sending, for its model and for its server, and when it was sent.
    """

    model: Sent
    server: Sent
    sent_at: float


class _Waiter(NamedTuple):
    priority: float
    order: int
    admission: asyncio.Future[Charge]
    need: Need


class ServerLimiter:
    """Admits the calls of all the models that share an address and a key, lowest `priority` value first."""

    def __init__(self) -> None:
        self.limit = Limit()
        self.models: list[ModelLimiter] = []
        self.loop = asyncio.get_running_loop()
        self.order = count()
        self.round_trip = _LONGEST_ROUND_TRIP
        """The estimated seconds that a refusal takes to come back."""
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
            if limit.outages or (limit.streak and limit.streak[-1].number >= limit.sent - 1):
                # Try the model that was refused longest ago, which shows whether the models share the limit.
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
    """The rate limiter of one model. For each call, use `enter`, `send`, `land` and `leave`, in that order.

    Calls are spaced so that the number in flight grows by about half in each round trip, and so that they use
    at most three quarters of any allowance that the vendor's headers report.

    One 429 changes nothing, and the next call takes its place. A streak of them (three in five calls, or more
    where stray refusals are common) sets a limit. That limit is the number of calls then in flight, if the
    server has lately served no more than that at once, or else the rate at which it has been accepting calls.
    It holds for some tens or hundreds of calls, and then rises ever faster until the next streak. A streak
    across several models limits their shared address, and not each model.

    A streak with no call accepted since the last one is an outage, in which one call at a time tests the
    server. If the server counts token caps, `CapFitter` also delays a call until its tokens fit.
    """

    def __init__(self, server: ServerLimiter, ceiling: int, networked: bool) -> None:
        self.server = server
        self.limit = Limit()
        self.allowance = Allowance()
        self.caps = CapFitter()
        self.queue: list[_Waiter] = []
        self.held_by_caps = False
        """Whether the first queued call is waiting because token caps have used up this minute's allowance.
        """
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
        """Whether a learnt limit or a reported allowance is slowing this model's calls."""
        return self.limit.learnt or self.server.limit.learnt or self.allowance.next_at > self.limit.next_at

    @property
    def outages(self) -> int:
        return max(self.limit.outages, self.server.limit.outages)

    async def enter(self, priority: float, need: Need) -> Charge:
        """Waits until a call is admitted, and returns the token cap with which to send it."""
        admission: asyncio.Future[Charge] = self.server.loop.create_future()
        heapq.heappush(self.queue, _Waiter(priority, next(self.server.order), admission, need))
        if self._closed:
            self.close()
        self.server.admit()
        try:
            return await admission
        except asyncio.CancelledError:
            if not admission.cancelled():
                self.leave(admission.result())
            raise

    def admit_next(self, now: float) -> None:
        queued = len(self.queue)
        if (waiter := heapq.heappop(self.queue)).admission.cancelled():
            return
        waiter.admission.set_result(self.caps.admit(waiter.need, queued, now))
        self.allowance.spend(now)
        ramp = 2 * self.server.round_trip / (self.limit.admitted + 4) if self._networked else 0.0
        for limit, gap in ((self.limit, ramp), (self.server.limit, 0.0)):
            # In an outage, the first call has time to be refused before a second follows.
            limit.admit(now, 2 * _LONGEST_ROUND_TRIP / (limit.admitted + 1) if limit.outages else gap)

    def send(self, charge: Charge) -> Ticket:
        self.caps.sent(charge, self.server.loop.time())
        return Ticket(self.limit.send(), self.server.limit.send(), self.server.loop.time())

    def land(self) -> None:
        """Records that a sent call is no longer in flight."""
        self.limit.in_flight -= 1
        self.server.limit.in_flight -= 1

    def leave(self, charge: Charge) -> None:
        """Frees an admitted call's room for the next in the queue."""
        self.caps.ended(charge)
        self.limit.admitted -= 1
        self.server.limit.admitted -= 1
        self.server.admit()

    def replied(self, ticket: Ticket, use: AllowanceUse | None) -> None:
        self.limit.replied(ticket.model)
        self.server.limit.replied(ticket.server)
        # Replies also shorten the round trip, or the spacing would hold a very fast server to a few calls at
        # once.
        self.server.measured((self.server.loop.time() - ticket.sent_at) / 3)
        if use:
            number = ticket.model.number
            self.allowance.read(use, number, ticket.sent_at, calls_since=self.limit.sent - number)

    def refused(self, ticket: Ticket, retry_after: float) -> None:
        """Records a 429 against the model's limit or the address's, whichever seems to be the cause."""
        server, now = self.server, self.server.loop.time()
        # Suspect the shared address if the last refusal was another model's, and this model has been served
        # at least this many calls at once before.
        after_another = any(model.refused_at > self.refused_at for model in server.models)
        suspected = after_another and ticket.model.in_flight <= max(self.limit.peak, 1)
        self.refused_at = now
        shared = server.limit.refused(ticket.server, now, retry_after, suspected)
        own = self.limit.refused(ticket.model, now, retry_after, suspected=not shared)
        if shared:
            for model in server.models:
                model.limit.forget()
        # Under a limit on concurrency, room may come free sooner, so Retry-After delays only the refused
        # call.
        if (shared and server.limit.gap) or (own and self.limit.gap):
            self.hold(retry_after, shared)

    def failed(self, ticket: Ticket) -> None:
        """Records a 5xx or a broken connection. These count as an outage only if many calls in a row fail."""
        if self.limit.is_news(call := ticket.model):
            self._failed.append(call.number)
            in_a_row = all(call.number - back in self._failed for back in range(_FAILURES_IN_A_ROW))
            if in_a_row or self.limit.is_outage_test(call):
                self.limit.note_outage()

    def hold(self, seconds: float, shared: bool = False) -> None:
        """Pauses this model's calls for `seconds`, or those of every model at the address if `shared`."""
        server, until = self.server, self.server.loop.time() + seconds
        if shared := shared or server.limit.outages > 0:
            server.limit.next_at = max(server.limit.next_at, until)
        for model in server.models if shared else [self]:
            model.held_until = max(model.held_until, until)
            model.limit.next_at = max(model.limit.next_at, until)

    def close(self) -> None:
        """Admits every waiting call at once, so that each sees that its model was stopped."""
        self._closed = True
        while self.queue:
            if not (waiter := heapq.heappop(self.queue)).admission.cancelled():
                # Bypass `admit`, which would delay the other models for calls that are never sent.
                self.limit.admitted += 1
                self.server.limit.admitted += 1
                waiter.admission.set_result(
                    Charge(waiter.need, waiter.need.full_cap, self.server.loop.time())
                )
