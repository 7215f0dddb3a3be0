"""One limit, learnt from a server's refusals. `ModelLimiter` explains how."""

from math import exp2, inf
from typing import NamedTuple

_SHORTEST_RUN, _LONGEST_RUN = 3, 20
_RUN_DENSITY = 0.6
"""The least share of refusals among the calls from the first of a run to its last."""
_STRAYS_WINDOW = 100
"""About how many of the latest calls are searched for refusals that were in no run."""
_DEEPEST_CUT = 0.1
_LONGEST_HOLD = 80
"""In calls. A cap is kept twice as long, and a limit that came with a long wait four times."""
_CALLS_PER_DOUBLING = 6
_LONGEST_STAGGER = 5.0
LONG_WAIT = 15
"""A Retry-After of more seconds is for an allowance to be renewed, and not for a call to end."""
_TIMER_SLACK = 0.02


class Sent(NamedTuple):
    number: int
    in_flight: int
    """How many calls were in flight, with this one."""


class Limit:
    def __init__(self) -> None:
        self.admitted = self.in_flight = self.sent = 0
        self.cap, self.gap = inf, 0.0
        """The calls at once, and the seconds between calls, that are now allowed."""
        self.next_at = 0.0
        """When the next call may be admitted."""
        self.outages = 0
        """How many times in a row the server was found to take nothing."""
        self.peak = 0
        """The most calls that it has served at once since the limit was set."""
        self.run: list[Sent] = []
        """The latest refusals."""
        self._strays = 0.0
        self._levels = (0, 0)
        """How many calls the server held at each of the last two runs."""
        self._cap = self._rate = inf
        """As they were found, before any growth."""
        self._hold = self._taken = 0
        """How many calls the limit is kept for, and how many the server has taken under it."""
        self._busy_since = 0.0
        """When the limit was set, plus any time in which no call waited for it."""
        self._last_stale = 0
        """The last call that was admitted before the latest run. Its refusal is no news."""

    @property
    def learnt(self) -> bool:
        """Whether a limit is in force, and has not yet grown out of reach."""
        return min(self._cap, self._rate) < inf and self._taken < 2 * max(self._hold, _LONGEST_HOLD)

    def _count_taken(self, calls: int) -> None:
        self._taken += calls
        if self._hold:
            doubling = _CALLS_PER_DOUBLING * max(1, self._hold / _LONGEST_HOLD)
            growth = exp2(min((self._taken - self._hold) / doubling, 30))
            self.cap = self._cap + int(growth)
            # The pace starts at 95% of the measured rate, and grows by 2% at first.
            self.gap = 1 / (self._rate * (0.95 + 0.02 * growth))

    def admit(self, now: float, least_gap: float) -> None:
        # From when it was due, so that a late timer does not slow the pace.
        start = max(self.next_at, now - _TIMER_SLACK)
        self._busy_since += (idle := start - self.next_at)
        if self._cap < inf and 0 <= self._taken + 1 - self._hold < _CALLS_PER_DOUBLING:
            # A higher cap is not tried right after another call, or a limit on the rate would refuse it too.
            least_gap = max(least_gap, min(idle / 2, _LONGEST_STAGGER))
        self.next_at = start + max(self.gap, least_gap)
        self.admitted += 1

    def send(self) -> Sent:
        self.in_flight += 1
        self.sent += 1
        self._count_taken(1)
        self._strays *= 1 - 1 / _STRAYS_WINDOW
        return Sent(self.sent, self.in_flight)

    def replied(self, call: Sent) -> None:
        self.peak = max(self.peak, min(call.in_flight, self.in_flight + 1))
        if self.is_news(call):
            self.outages = 0

    def is_news(self, call: Sent) -> bool:
        return call.number > self._last_stale

    def is_probe(self, call: Sent) -> bool:
        return self.outages > 0 and call.number == self._last_stale + 1

    def refused(self, call: Sent, now: float, wait: float, suspected: bool) -> bool:
        """Whether that ended a run, and so set the limit. A refusal counts if this limit is `suspected`."""
        if not self.is_news(call):
            return False
        # The next call takes its place at once, which shows whether the refusal was a stray.
        self._count_taken(-1)
        self.next_at = max(self.next_at - self.gap, now)
        if self.is_probe(call):
            self.note_outage()
            return True
        if not suspected:
            return False
        length = min(max(int(self._strays / 2) + 1, _SHORTEST_RUN), _LONGEST_RUN)
        self._strays += 1
        if self._levels[0] != self._levels[1] and call.in_flight <= self._cap < inf:
            # A refusal within a cap that was seen only once casts doubt on it, so it starts to grow.
            self._hold = min(self._hold, max(self._taken, 1))
        run = self.run = sorted([*self.run, call])[-length:]
        if len(run) < length or length < _RUN_DENSITY * (run[-1].number - run[0].number + 1):
            return False
        self._strays = max(self._strays - length, 0)
        # Calls that were sent after the run may yet be refused.
        taken = self._taken - (self.sent - run[-1].number)
        if taken <= 0 or run[0].number == self._last_stale + 1:
            self.note_outage()
        else:
            self._set(min(each.in_flight for each in run) - 1, taken, now + wait, wait > LONG_WAIT)
        return True

    def note_outage(self) -> None:
        self.outages += 1
        self._end_run()

    def _set(self, level: int, taken: int, now: float, long_wait: bool) -> None:
        full = level >= self.peak and self._rate == inf and not long_wait
        if level and (full or self._levels == (level, level)):
            self._cap, self._rate = level, inf
        else:
            measured = (taken + 1) / max(now - self._busy_since, _TIMER_SLACK)
            if self.gap and self.learnt:
                # A pace that outlasted its hold was safe, so its 5% margin is not taken off twice.
                measured /= 0.98 if taken > self._hold else 1
                # The new rate is under the pace that was refused, but not far: the old one may have been low.
                measured = min(max(measured, _DEEPEST_CUT / self.gap), 1 / self.gap)
            self._cap, self._rate = inf, measured
        # The fewer calls it rests on, the sooner a higher limit is tried.
        self._hold = min(3 * taken + _CALLS_PER_DOUBLING, _LONGEST_HOLD * (4 if long_wait else 1))
        if self._cap < inf and taken > level + 1:
            self._hold = 2 * _LONGEST_HOLD
        self._levels = (self._levels[1], level)
        self._busy_since, self.peak, self.outages = now, level, 0
        self._count_taken(-self._taken)
        self._end_run()

    def forget(self) -> None:
        self.cap = self._cap = self._rate = inf
        self.gap, self._hold, self.run = 0.0, 0, []

    def _end_run(self) -> None:
        self.run = []
        # The call that ended the run still counts as admitted.
        self._last_stale = self.sent + max(self.admitted - self.in_flight - 1, 0)
