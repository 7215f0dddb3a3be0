"""What a server will take, learnt from its refusals: so many calls at once, or so many a second.

One 429 proves nothing, since some servers give them at random. The refused call's place is filled at once,
so a real limit soon shows as several refusals close together: an alarm. Alarms that keep coming with the same
number of calls in flight mean a cap on that number. Others mean a rate, which is what was taken between two
alarms. A refusal with a long Retry-After, well under any cap, means an allowance that is used up until then.
`benchmarks.scheduling` measures all this.
"""

from collections import deque
from typing import NamedTuple

_ALARM = 3
_ALARM_PER_NOISE = 35
_REMEMBERED = 200
_DENSITY = 0.6
"""The least share of the calls sent with an alarm that were refused."""
_FAILURES_IN_A_ROW = 10
_SAME_LEVELS = 4
_FEWEST_FOR_RATE = 3
_VAIN_CUTS = 5
_REPLIES_PER_PROBE = 35
_CALLS_AFTER_CUT = 30
_CUT, _DEEPEST_CUT = 0.96, 0.85
_FASTER = 1.03
_HEADROOM = 2
_NEAR_CAP = 0.7
_LATE = 0.02
_LONGEST_STAGGER = 5.0


class Ticket(NamedTuple):
    number: int
    level: int
    """How many calls were in flight when it was sent."""


class Limit:
    def __init__(self, ceiling: int, first: int) -> None:
        self.taken = 0
        """Calls that were let in. Those that have been sent are `flying`."""
        self.flying = 0
        self.not_before = 0.0
        """When the next call may be let in."""
        self.shut = 0
        """How many times in a row the server has been found to take nothing."""
        self._cap = self._ceiling = ceiling
        self._rate: float | None = None
        self.proven = 0
        """The most calls that were in flight beside one that was replied to."""
        self._ramp = first
        """Holds a burst to what has had time to be refused. 0 lets just one more call in."""
        self._stride = first // 2
        self._last_refused = 0
        self.sent = self._refusals = 0
        self._refused: list[Ticket] = []
        self._failed: deque[int] = deque(maxlen=4 * _FAILURES_IN_A_ROW)
        self._heeded = 0
        """The last call that was let in before the latest alarm."""
        self._levels: deque[int] = deque(maxlen=_SAME_LEVELS)
        self._mark = 0.0, 0
        """The time of the latest alarm, and how many calls had been taken by then."""
        self._renewed = 0.0, 0
        """When the latest allowance that was used up ends, and how many calls had been taken."""
        self._vain_cuts = self._doubt = 0
        self._until_step = self._per_step = self._steps = 0
        self._probe = range(0)
        self._binding = self._stepped = False
        self._taken_at = 0.0

    @property
    def allowed(self) -> int:
        return min(self._cap, self._ramp or self.taken + 1)

    @property
    def learnt(self) -> bool:
        return self._cap < self._ceiling or self._rate is not None

    @property
    def can_ramp(self) -> bool:
        return 0 < self._ramp <= self.flying and self._ramp < self._cap

    def ramp(self) -> None:
        """For when the calls in flight have had time to be refused, and were not."""
        if self._last_refused < self.sent:
            self._ramp += self._stride
            self._stride = min(2 * self._stride, self._ramp // 2 + 1)

    def has_room(self, now: float) -> bool:
        """For a call that waits."""
        early = now < self.not_before
        self._binding |= early if self._rate else self.taken >= self._cap
        return self.taken < self.allowed and not early

    def take(self, now: float) -> None:
        self.taken += 1
        self._ramp = self._ramp or self.taken
        if self._stepped:
            # Not in the same instant as this call, or a limit on the rate would pass for a cap.
            self.not_before = max(self.not_before, now + min((now - self._taken_at) / 2, _LONGEST_STAGGER))
        self._stepped, self._taken_at = False, now
        if self._rate:
            # From when it was due, so that a late timer does not slow the pace.
            self.not_before = max(self.not_before, now - _LATE) + 1 / self._rate
            if self._step_due(2):
                self._rate *= _FASTER

    def send(self) -> Ticket:
        self.flying += 1
        self.sent += 1
        return Ticket(self.sent, self.flying - 1)

    def replied(self, ticket: Ticket) -> None:
        self.proven = max(self.proven, ticket.level)
        if ticket.number > self._heeded:
            self.shut = 0
        if not self._rate and self._cap < self._ceiling and self._step_due(8):
            self._cap += 1
            self._stepped = True
            self._ramp = max(self._ramp, self._cap)
            self._probe = range(self.sent + 1, self.sent + 4) if self._steps == 1 else range(0)

    def refused(self, ticket: Ticket, now: float) -> None:
        self._refusals += 1
        self._last_refused = max(self._last_refused, ticket.number)
        if ticket.number <= self._heeded or self._still_shut(ticket):
            return
        if ticket.number in self._probe and ticket.level == self._cap - 1:
            self._cap -= 1
            self._heed()
            self._wait_to_grow(_REPLIES_PER_PROBE)
            return
        self._refused = [each for each in (*self._refused, ticket) if each.number > self.sent - _REMEMBERED]
        if run := [ticket] if self._rate else self._run():
            self._alarm(run, now)

    def used_up(self, ticket: Ticket, until: float) -> bool:
        """For a refusal with a long wait: whether it ends an allowance, and is not owed to a cap."""
        (then, before), taken = self._renewed, self.sent - self._refusals - 1
        if ticket.level > _NEAR_CAP * self.proven or taken <= before or until < then + 1:
            return False
        self._refusals += 1
        self._renewed, self.shut = (until, taken), 0
        if before:
            # Fast enough to use the next one up, and slow enough that few calls are sent past its end.
            self._cap, self._rate = self._ceiling, _HEADROOM * (taken - before) / (until - then)
            self._wait_to_grow(2 * (taken - before))
        self._heed()
        return True

    def forget(self) -> None:
        """For when the refusals prove to have had another cause."""
        self._cap, self._rate, self._refused, self._probe = self._ceiling, None, [], range(0)
        self._ramp, self._stride = 0, 1
        self._heeded = self.sent - 1
        self._levels.clear()
        self.shut = self._vain_cuts = self._doubt = 0

    def failed(self, ticket: Ticket) -> None:
        """For a 5xx or a broken connection, which says nothing of a limit unless every call has one."""
        if ticket.number > self._heeded and not self._still_shut(ticket):
            self._failed.append(ticket.number)
            if all(ticket.number - back in self._failed for back in range(_FAILURES_IN_A_ROW)):
                self._close()

    def _run(self) -> list[Ticket]:
        """The latest refusals, if they make an alarm. It takes more where refusals are common."""
        noise = (len(self._refused) - _ALARM) / min(max(self.sent, 50), _REMEMBERED) - 0.03
        enough = _ALARM + self._doubt + round(_ALARM_PER_NOISE * max(noise, 0))
        run = sorted(each for each in self._refused[-enough:] if each.number > self._heeded)
        if len(run) < enough:
            return []
        return run if enough >= _DENSITY * (run[-1].number - run[0].number + 1) else []

    def _alarm(self, run: list[Ticket], now: float) -> None:
        self._refused = []
        if run[0].number == self._heeded + 1 and not (self._rate and self._vain_cuts < 2):
            self._close()
            return
        level, levels = min(ticket.level for ticket in run), self._levels
        (then, before), taken = self._mark, self.sent - self._refusals
        self._mark = now, taken
        was_shut, self.shut = self.shut, 0
        self._heed()
        same = (
            [*levels][1 - _SAME_LEVELS :].count(level) == _SAME_LEVELS - 1
            if self._rate
            else level >= (levels[-1] if levels else 0)
        )
        levels.append(level)
        unmeasured = was_shut > 2 and not self._rate and level >= _FEWEST_FOR_RATE > taken - before
        if (same and level) or unmeasured or len(levels) == 1:
            self._cap, self._rate, self._vain_cuts = max(level, 1), None, 0
            self._wait_to_grow(_REPLIES_PER_PROBE)
        else:
            self._cut_rate(max(taken - before, 1), max(now - then, 0.001))
        self._ramp = self._cap

    def _cut_rate(self, calls: int, seconds: float) -> None:
        # The measure is exact to within one call, unless the server's allowance went unused for a while.
        rate = (calls + 1) / seconds
        if self._rate:
            rate = min(max(rate, self._rate * (_DEEPEST_CUT if self._steps else 0.5)), self._rate)
        self._vain_cuts = 0 if self._steps else self._vain_cuts + 1
        self._cap, self._rate = self._ceiling, rate * _CUT ** (1 + self._vain_cuts)
        self._wait_to_grow(_CALLS_AFTER_CUT)
        if self._vain_cuts > _VAIN_CUTS:
            # Slowing down does not help, so the refusals are not of our making.
            self._rate, self._vain_cuts = None, 0
            self._doubt += 2

    def _still_shut(self, ticket: Ticket) -> bool:
        if still := bool(self.shut) and ticket.number == self._heeded + 1:
            self._close()
        return still

    def _close(self) -> None:
        """One call finds out whether the server is back, and the others follow it up the ramp."""
        self.shut += 1
        self._cap, self._ramp, self._stride = self._ceiling, 0, 1
        self._heed()

    def _heed(self) -> None:
        # Calls that are let in and not yet sent know no better. The one that failed has yet to leave.
        self._heeded = self.sent + max(self.taken - self.flying - 1, 0)

    def _step_due(self, hurry: int) -> bool:
        """While the limit holds calls up it is raised: after many calls, then ever sooner."""
        self._until_step -= self._binding
        self._binding = False
        if due := self._until_step <= 0:
            self._until_step = self._per_step = max(1, self._per_step // hurry)
            self._steps += 1
        return due

    def _wait_to_grow(self, calls: int) -> None:
        self._until_step = self._per_step = calls
        self._steps, self._probe = 0, range(0)
