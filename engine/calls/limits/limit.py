"""A limit on concurrency or rate that is learnt from a server's refusals. `ModelLimiter` explains how."""

from math import exp2, inf
from typing import NamedTuple

_SHORTEST_STREAK, _LONGEST_STREAK = 3, 20
_STREAK_DENSITY = 0.6
"""The share of calls that a server must refuse for the refusals to count as a streak, which sets a limit.

The share is taken over the calls from the first refusal to the last.
"""
_STRAYS_WINDOW = 100
"""The rough number of recent calls over which stray refusals, which belong to no streak, are counted."""
_DEEPEST_CUT = 0.1
_LONGEST_HOLD = 80
"""The most calls for which a learnt rate is kept before a higher one is tried.

A limit on concurrency is kept twice as long, and a limit that came with a long wait four times.
"""
_CALLS_PER_DOUBLING = 6
_LONGEST_STAGGER = 5.0
LONG_WAIT = 15
"""A Retry-After of more seconds than this means that a quota is used up, not that the server is busy."""
_TIMER_SLACK = 0.02


class Sent(NamedTuple):
    """A call that was sent, numbered in the order of sending."""

    number: int
    in_flight: int
    """The number of calls in flight when this one was sent, including itself."""


class Limit:
    """The learnt limit of one model, or of one address that several models share."""

    def __init__(self) -> None:
        self.admitted = self.in_flight = self.sent = 0
        self.cap, self.gap = inf, 0.0
        """The calls now allowed at once (`cap`), and the least seconds between calls (`gap`)."""
        self.next_at = 0.0
        """The time at which the next call may be admitted."""
        self.outages = 0
        """How many times in a row the server was found to accept no calls at all."""
        self.peak = 0
        """The most calls that the server has served at once since the limit was set."""
        self.streak: list[Sent] = []
        """The latest refused calls, which may grow into a streak that sets the limit."""
        self._strays = 0.0
        self._levels = (0, 0)
        """How many calls the server was serving at each of the last two streaks of refusals."""
        self._cap = self._rate = inf
        """The concurrency and the rate as they were measured, before they began to grow again."""
        self._hold = self._taken = 0
        """For how many calls the limit is kept (`_hold`), and how many were accepted under it (`_taken`)."""
        self._busy_since = 0.0
        """The time at which the limit was set, moved later by any time in which no call was waiting."""
        self._last_stale = 0
        """The number of the last call admitted before the latest streak. Refusals up to it are ignored."""

    @property
    def learnt(self) -> bool:
        """Whether a learnt limit is in force, and has not yet grown too high to matter."""
        return min(self._cap, self._rate) < inf and self._taken < 2 * max(self._hold, _LONGEST_HOLD)

    def _count_taken(self, calls: int) -> None:
        """Counts calls that the server accepted, and raises the learnt limit as they add up.

        The limit hardly moves for the first `_hold` calls, and then rises ever faster.
        """
        self._taken += calls
        if self._hold:
            doubling = _CALLS_PER_DOUBLING * max(1, self._hold / _LONGEST_HOLD)
            growth = exp2(min((self._taken - self._hold) / doubling, 30))
            self.cap = self._cap + int(growth)
            # The pace starts at 95% of the measured rate, and grows by 2% at first.
            self.gap = 1 / (self._rate * (0.95 + 0.02 * growth))

    def admit(self, now: float, least_gap: float) -> None:
        # Count from the time when the call was due, so that a late timer does not slow the pace.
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
        """Whether a call was admitted after the latest streak of refusals, and so tests the new limit."""
        return call.number > self._last_stale

    def is_outage_test(self, call: Sent) -> bool:
        """Whether this is the single call that tests the server during an outage."""
        return self.outages > 0 and call.number == self._last_stale + 1

    def refused(self, call: Sent, now: float, wait: float, suspected: bool) -> bool:
        """Records a refused call, and returns whether it completed a streak or confirmed an outage.

        A streak is a run of refusals close enough together to set a new limit. The refusal counts towards one
        only if this limit is `suspected` of causing it.
        """
        if not self.is_news(call):
            return False
        # The next call takes its place at once, which shows whether the refusal was a stray.
        self._count_taken(-1)
        self.next_at = max(self.next_at - self.gap, now)
        if self.is_outage_test(call):
            self.note_outage()
            return True
        if not suspected:
            return False
        length = min(max(int(self._strays / 2) + 1, _SHORTEST_STREAK), _LONGEST_STREAK)
        self._strays += 1
        if self._levels[0] != self._levels[1] and call.in_flight <= self._cap < inf:
            # A refusal within a cap that was seen only once casts doubt on it, so it starts to grow.
            self._hold = min(self._hold, max(self._taken, 1))
        streak = self.streak = sorted([*self.streak, call])[-length:]
        if len(streak) < length or length < _STREAK_DENSITY * (streak[-1].number - streak[0].number + 1):
            return False
        self._strays = max(self._strays - length, 0)
        # Calls that were sent after the streak may yet be refused, so they do not count as accepted.
        taken = self._taken - (self.sent - streak[-1].number)
        if taken <= 0 or streak[0].number == self._last_stale + 1:
            self.note_outage()
        else:
            self._set(min(sent.in_flight for sent in streak) - 1, taken, now + wait, wait > LONG_WAIT)
        return True

    def note_outage(self) -> None:
        self.outages += 1
        self._end_streak()

    def _set(self, level: int, taken: int, now: float, long_wait: bool) -> None:
        """Sets the limit: `level` calls at once if the server seems full, or else the measured rate."""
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
        # The fewer calls the measurement rests on, the sooner a higher limit is tried.
        self._hold = min(3 * taken + _CALLS_PER_DOUBLING, _LONGEST_HOLD * (4 if long_wait else 1))
        if self._cap < inf and taken > level + 1:
            self._hold = 2 * _LONGEST_HOLD
        self._levels = (self._levels[1], level)
        self._busy_since, self.peak, self.outages = now, level, 0
        self._count_taken(-self._taken)
        self._end_streak()

    def forget(self) -> None:
        self.cap = self._cap = self._rate = inf
        self.gap, self._hold, self.streak = 0.0, 0, []

    def _end_streak(self) -> None:
        self.streak = []
        # The call that ended the streak still counts as admitted.
        self._last_stale = self.sent + max(self.admitted - self.in_flight - 1, 0)
