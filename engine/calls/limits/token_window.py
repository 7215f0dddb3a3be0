"""A sliding one-minute window of the tokens that a model's calls take from its rate limit.

It serves for a server that counts each call's whole token cap (`max_tokens`), however short the reply.
"""

from dataclasses import dataclass
from typing import NamedTuple

from livingarena.engine.costs.token_allowance import MINUTE
from livingarena.engine.rules.types import Purpose

_KEPT_SECONDS = MINUTE + 1
"""How long a call stays in the window. The extra second covers the time that it takes to reach the server."""
_SURELY_EARLIER = 1.0
"""Seconds by which a call must precede another to have surely reached the server first, and been accepted."""


class Need(NamedTuple):
    """The tokens that a waiting call needs from the per-minute allowance, and how its earlier tries went."""

    purpose: Purpose
    prompt_tokens: int
    full_cap: int
    cut_off_at: int = 0
    """The token cap that cut off an earlier reply to this request, or 0."""
    refused_alone_at: int = 0
    """The size in tokens at which this call was refused although the window was nearly empty, or 0."""
    was_refused: bool = False
    """Whether the server has refused this call, which is now back in the queue."""


@dataclass(slots=True, eq=False)
class Charge:
    """A call that the rate limiter has let through, with the token cap that it is to be sent with."""

    need: Need
    cap: int
    at: float
    is_highest: bool = True
    """Whether `cap` is the highest token cap that this call can get."""
    is_guess: bool = False
    """Whether the cap was chosen before any reply had shown how long replies are."""
    tokens_before: int = 0
    calls_before: int = 0
    """The tokens and the calls that the window held when this call was sent."""

    @property
    def tokens(self) -> int:
        return self.need.prompt_tokens + self.cap

    @property
    def was_alone(self) -> bool:
        """Whether the other calls of the last minute came to less than a tenth of this call's tokens."""
        return 10 * self.tokens_before < self.tokens


class TokenWindow:
    """The calls of the last minute, with the sum of their prompts and token caps."""

    def __init__(self) -> None:
        self.total = self.total_replied = 0
        self._charges: dict[Charge, bool] = {}
        """The calls in the window, oldest first, each mapped to whether it has had its reply."""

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
        """Marks a call as replied to, and corrects its tokens if a lower token cap was really sent."""
        unsent, charge.cap = charge.cap - cap_sent, cap_sent
        if charge in self._charges:
            self._charges[charge] = True
            self.total -= unsent
            self.total_replied += charge.tokens

    def expire(self, now: float) -> None:
        while self._charges and (oldest := next(iter(self._charges))).at + _KEPT_SECONDS <= now:
            self.remove(oldest)

    def falls_to(self, tokens: int) -> float:
        """Returns the time at which the window will hold at most `tokens`, or will be empty."""
        total, at = self.total, 0.0
        for charge in self._charges:
            if total <= tokens:
                break
            total, at = total - charge.tokens, charge.at + _KEPT_SECONDS
        return at

    def least_used(self, charge: Charge, allowance: int) -> float:
        """Returns the fewest tokens that the server could report as used on accepting this call.

        That assumes a server which counts each call's whole token cap against its tokens per minute.
        """
        caps, least = 0, 0.0
        for other, replied in reversed(self._charges.items()):
            if (seconds := charge.at - other.at) >= _SURELY_EARLIER:
                # The adapter may have lowered the cap of a call in flight, as it may have this one's.
                caps += other.cap if replied else min(other.cap, charge.cap)
                least = max(least, caps - allowance * seconds / MINUTE)
        return least + charge.cap
