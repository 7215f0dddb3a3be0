"""Chooses lower token caps for a server that counts each call's whole cap against its tokens per minute."""

from collections import defaultdict, deque
from math import inf

from livingarena.engine.calls.limits.token_allowance import TokenAllowance
from livingarena.engine.calls.limits.token_window import Charge, Need, TokenWindow
from livingarena.engine.costs.token_allowance import SMALLEST_CAP, cap_for_lengths
from livingarena.engine.providers.base import Reply
from livingarena.engine.rules.types import Purpose

_LENGTHS_KEPT = 60
_GUESSES_A_MINUTE, _LOWEST_GUESS, _HIGHEST_GUESS = 8, 2000, 8000
_SPARE_SHARE, _CALLS_TO_COME = 0.75, 8
"""The share of a server's tokens per minute that may go to larger token caps, and the calls to save it for.

What is unused of that share is divided among the queued calls and `_CALLS_TO_COME` more.
"""
_RAISE_AFTER_CUT = 4
_LEAST_RAISE = 1.1


class CapFitter:
    """Chooses each call's token cap (`max_tokens`), and says when the tokens per minute have room for it.

    Some servers count a call's whole cap against their allowance of tokens per minute, however short the
    reply. Until the server is known to do that, every call has its full cap and none waits. After that, a
    call gets what recent replies of the same purpose have needed, or its share of the spare allowance if that
    is more. A request whose reply was cut off gets four times the cap, up to the highest that the server
    accepts.
    """

    def __init__(self) -> None:
        self._window = TokenWindow()
        self.allowance = TokenAllowance(self._window)
        self.announced = False
        """Whether a note in the session already says that token caps are being lowered."""
        self._lengths: dict[Purpose, deque[int]] = defaultdict(lambda: deque(maxlen=_LENGTHS_KEPT))
        self._guesses: set[Charge] = set()
        """The calls in flight whose caps were chosen before any reply length was known."""

    def room_at(self, need: Need, queued: int, now: float) -> float:
        """Returns when the call may be admitted, or infinity if it must first wait for a reply."""
        if (allowance := self.allowance.size(now)) is None:
            return 0.0
        self._window.expire(now)
        charge = self._fit(need, allowance, queued, now)
        # Guessed caps may take only half of the allowance, until a reply shows what the calls need.
        if charge.is_guess and self._guesses:
            guessed = sum(guess.tokens for guess in self._guesses)
            if 2 * (guessed + charge.tokens) > allowance:
                return inf
        return self._window.falls_to(allowance - charge.tokens)

    def admit(self, need: Need, queued: int, now: float) -> Charge:
        self._window.expire(now)
        allowance = self.allowance.size(now)
        charge = self._fit(need, allowance, queued, now) if allowance else Charge(need, need.full_cap, now)
        self._window.add(charge)
        if charge.is_guess:
            self._guesses.add(charge)
        return charge

    def sent(self, charge: Charge, now: float) -> None:
        charge.at = now
        self._window.add(charge)

    def ended(self, charge: Charge) -> None:
        """Records that an admitted call is over. Call this however it ended."""
        self._guesses.discard(charge)

    def release(self, charge: Charge) -> None:
        """Stops counting a call's tokens against the per-minute limit, since the server refused the call."""
        self._window.remove(charge)

    def replied(self, charge: Charge, cap_given: int, output_tokens: int, reply: Reply) -> None:
        self._window.replied(charge, reply.max_tokens or cap_given)
        self.allowance.replied(charge, output_tokens, reply.token_reading)
        if reply.ending != "blocked":
            self._lengths[charge.need.purpose].append(output_tokens)

    def _fit(self, need: Need, allowance: int, queued: int, now: float) -> Charge:
        lengths = self._lengths[need.purpose]
        if need.purpose == "check":
            # A trial call shows whether the server takes a certain cap.
            needed = need.full_cap
        elif lengths:
            needed = cap_for_lengths(lengths)
        else:
            needed = min(max(allowance // _GUESSES_A_MINUTE, _LOWEST_GUESS), _HIGHEST_GUESS)
        spare = (_SPARE_SHARE * allowance - self._window.total) / (queued + _CALLS_TO_COME)
        wanted = max(needed, int(spare) - need.prompt_tokens, _RAISE_AFTER_CUT * need.cut_off_at)
        ceiling, is_sure = self._ceiling(need, allowance)
        cap = min(wanted, max(ceiling, SMALLEST_CAP), need.full_cap)
        is_highest = cap == need.full_cap or (cap >= ceiling and is_sure)
        return Charge(need, cap, now, is_highest, is_guess=not lengths and cap < need.full_cap)

    def _ceiling(self, need: Need, allowance: int) -> tuple[int, bool]:
        """Returns the highest token cap worth trying for a call, and whether any higher one surely fails."""
        likely = self.allowance.largest_call(need, allowance) - need.prompt_tokens
        worth_trying = max(likely, int(_LEAST_RAISE * need.cut_off_at) + 1)
        if self.allowance.stated:
            # Other programs may be using part of a stated allowance, but that does not limit the size of a
            # call.
            whole = self.allowance.stated - need.prompt_tokens
            return min(worth_trying, whole), worth_trying >= whole
        # An inferred allowance may be out of date, so it is sure only once the server has refused this call.
        return (likely, True) if need.refused_alone_at else (worth_trying, False)
