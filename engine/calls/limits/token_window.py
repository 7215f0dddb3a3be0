"""The tokens that a model's calls of the last minute would be charged, if its server counts their caps."""

from dataclasses import dataclass
from typing import NamedTuple

from livingarena.engine.costs.token_allowance import MINUTE
from livingarena.engine.rules.types import Purpose

_KEPT_SECONDS = MINUTE + 1
"""A server's minute begins when the call arrives, which is a little after it was sent."""
_SURELY_EARLIER = 1.0
"""Calls that are sent fewer seconds apart may reach the server in either order, or may yet be refused."""


class Need(NamedTuple):
    """What a call asks of the allowance."""

    purpose: Purpose
    prompt_tokens: int
    full_cap: int
    cut_off_at: int = 0
    """The token cap that cut off an earlier reply to this request, or 0."""
    refused_alone_at: int = 0
    """The tokens at which this call was refused although it had the minute to itself, or 0."""
    was_refused: bool = False
    """Whether the server has refused this call, which is now back in the queue."""


@dataclass(slots=True, eq=False)
class Charge:
    """An admitted call, with the token cap that it is to be sent with."""

    need: Need
    cap: int
    at: float
    is_highest: bool = True
    """Whether no higher cap can be had."""
    is_guess: bool = False
    """Whether the cap was fitted before any reply had shown how long replies are."""
    tokens_before: int = 0
    calls_before: int = 0
    """What the minute held when the call was sent."""

    @property
    def tokens(self) -> int:
        return self.need.prompt_tokens + self.cap

    @property
    def was_alone(self) -> bool:
        """Whether the call had the minute all but to itself."""
        return 10 * self.tokens_before < self.tokens


class TokenWindow:
    def __init__(self) -> None:
        self.total = self.total_replied = 0
        self._charges: dict[Charge, bool] = {}
        """Whether each call has had its reply, the oldest first."""

    def add(self, charge: Charge) -> None:
        self.remove(charge)
        charge.tokens_before, charge.calls_before = self.total, len(self._charges)
        self._charges[charge] = False
        self.total += charge.tokens

    def remove(self, charge: Charge) -> None:
        if charge in self._charges:
            self.total -= charge.tokens
            if self._charges.pop(charge):
                self.total_replied -= charge.tokens

    def replied(self, charge: Charge, cap_sent: int) -> None:
        """An adapter may have sent a lower cap than it was given."""
        unsent, charge.cap = charge.cap - cap_sent, cap_sent
        if charge in self._charges:
            self._charges[charge] = True
            self.total -= unsent
            self.total_replied += charge.tokens

    def expire(self, now: float) -> None:
        while self._charges and (oldest := next(iter(self._charges))).at + _KEPT_SECONDS <= now:
            self.remove(oldest)

    def falls_to(self, tokens: int) -> float:
        """The time at which the total will be no more than `tokens`, or else nothing."""
        total, at = self.total, 0.0
        for charge in self._charges:
            if total <= tokens:
                break
            total, at = total - charge.tokens, charge.at + _KEPT_SECONDS
        return at

    def least_used(self, charge: Charge, allowance: int) -> float:
        """The least that a server which counts caps could report as used when it took this call."""
        caps, least = 0, 0.0
        for other, replied in reversed(self._charges.items()):
            if (seconds := charge.at - other.at) >= _SURELY_EARLIER:
                # The adapter may have lowered the cap of a call in flight, as it may have this one's.
                caps += other.cap if replied else min(other.cap, charge.cap)
                least = max(least, caps - allowance * seconds / MINUTE)
        return least + charge.cap
