"""Paces calls by the per-minute allowance that a vendor reports in its rate-limit headers."""

from livingarena.engine.providers.base import AllowanceUse

_MINUTE = 60.0
_MOST_USED = 0.75
"""The share of the allowance that may be used.

The rest is a safety margin, since the headers are already out of date when their reply arrives.
"""


class Allowance:
    """Tracks how much of a per-minute allowance is used, measured in the seconds that it needs to refill.

    It delays no call until a reply has brought rate-limit headers.
    """

    def __init__(self) -> None:
        self._full_at = self._call_seconds = 0.0
        self._read_from = 0
        """The number of the call whose headers were read last."""

    @property
    def next_at(self) -> float:
        """The earliest time at which the next call may be sent."""
        return self._full_at - _MOST_USED * _MINUTE

    def spend(self, now: float) -> None:
        """Charges one call to the allowance."""
        self._full_at = max(self._full_at, now) + self._call_seconds

    def read(self, use: AllowanceUse, number: int, sent_at: float, calls_since: int) -> None:
        """Updates the estimate from the headers of call `number`, allowing for the calls sent since."""
        # A running mean, since calls differ in their tokens.
        weight = 0.1 if self._read_from else 1.0
        self._call_seconds += weight * (use.by_call * _MINUTE - self._call_seconds)
        if number > self._read_from:
            self._read_from = number
            self._full_at = sent_at + use.in_all * _MINUTE + calls_since * self._call_seconds
