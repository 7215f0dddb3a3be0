"""A vendor's allowance for each minute, as its rate-limit headers report it."""

from livingarena.engine.providers.base import AllowanceUse

_MINUTE = 60.0
_MOST_USED = 0.75
"""The rest is kept for error, since a reading is as old as the reply that brings it."""


class Allowance:
    """It is counted in the seconds that it takes to refill. With no reading it holds nothing up."""

    def __init__(self) -> None:
        self._full_at = self._call_seconds = 0.0
        self._read_from = 0
        """The call that brought the latest reading."""

    @property
    def next_at(self) -> float:
        return self._full_at - _MOST_USED * _MINUTE

    def spend(self, now: float) -> None:
        self._full_at = max(self._full_at, now) + self._call_seconds

    def read(self, use: AllowanceUse, number: int, sent_at: float, calls_since: int) -> None:
        # A running mean, since calls differ in their tokens.
        weight = 0.1 if self._read_from else 1.0
        self._call_seconds += weight * (use.by_call * _MINUTE - self._call_seconds)
        if number > self._read_from:
            self._read_from = number
            self._full_at = sent_at + use.in_all * _MINUTE + calls_since * self._call_seconds
