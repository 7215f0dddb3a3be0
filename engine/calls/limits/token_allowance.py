"""Detects whether a server counts each call's whole token cap against its tokens per minute.

The token cap is the request's `max_tokens`. The module also infers what the limit per minute is.
"""

from math import inf

from livingarena.engine.calls.limits.token_window import Charge, Need, TokenWindow
from livingarena.engine.costs.token_allowance import MINUTE
from livingarena.engine.providers.base import Exceeded, TokenReading

_MOST_VOTES = 5
_FEW_CALLS = 10
"""A refusal with at most this many calls in the last minute suggests that the server counts token caps."""
_LEAST_ALLOWANCE = 1500
_STEP_DOWN, _LONE_STEP_DOWN = 0.97, 0.9
_FIRST_GROWTH, _GROWTH_EACH_MINUTE = 0.01, 2.0


class TokenAllowance:
    """Infers a model's limit on tokens per minute, if its server counts each call's whole `max_tokens`.

    That limit is the allowance, and `max_tokens` is the cap. No allowance applies until there is evidence
    that caps count against it. Headers are evidence when the tokens that they report as used match the caps
    that were sent. With no headers, a refusal for tokens shows that the allowance is below the last minute's
    caps and prompts. That bound rises ever faster until the next refusal. It is dropped if the server refuses
    at a far lower total than it has accepted before, since lower caps have then not helped.
    """

    def __init__(self, window: TokenWindow) -> None:
        self.stated: int | None = None
        """The limit on tokens per minute that the server has stated, whether or not token caps use it up."""
        self.confirmed: int | None = None
        """The limit on tokens per minute, once it is confirmed that whole token caps count against it.

        That takes more evidence than one unexplained refusal.
        """
        self._window = window
        self._refused_for_tokens = False
        self._votes = 0
        """The balance of evidence from rate-limit headers that the server counts whole token caps as used.

        It is the number of readings that matched the caps sent, minus those too low to include the caps.
        """
        self._headers_show_shortage = False
        self._bound: float | None = None
        self._bound_at = 0.0
        self._largest_call = self._fullest_minute = 0
        """The tokens of the largest call, and of the fullest minute, that the server has accepted."""
        self._suspected_under = inf
        """A refusal is blamed on token caps only if the last minute had fewer calls than this."""

    def size(self, now: float) -> int | None:
        """Returns the tokens per minute that the calls' prompts and token caps should stay within.

        It is None unless the server is known to count each call's whole cap against its limit.
        """
        if self._bound is None:
            return self.stated if self._votes > 0 else None
        growth = _FIRST_GROWTH * _GROWTH_EACH_MINUTE ** min((now - self._bound_at) // MINUTE, 30)
        return int(min(self._bound * (1 + growth), self.stated or inf))

    @property
    def has_evidence(self) -> bool:
        """Whether there is real evidence that the server counts whole token caps against its rate limit.

        A refusal that names no limit is not enough.
        """
        return self._votes > 0 or self._refused_for_tokens or self.confirmed is not None

    def is_mostly_used(self, now: float) -> bool:
        """Whether the last minute's prompts and token caps take at least half of the tokens per minute."""
        return 2 * self._window.total >= (self.size(now) or inf)

    def largest_call(self, need: Need, allowance: int) -> int:
        """Returns the most tokens, prompt and cap together, with which the server is likely to accept this
        call.
        """
        if need.refused_alone_at:
            return max(min(allowance, int(_LONE_STEP_DOWN * need.refused_alone_at)), self._largest_call)
        return self.stated or max(allowance, self._largest_call)

    def replied(self, charge: Charge, output_tokens: int, reading: TokenReading | None) -> None:
        # The prompt's size is only an estimate, so it is left out: a call of this many tokens must surely
        # fit.
        self._largest_call = max(self._largest_call, int(_STEP_DOWN * charge.cap))
        self._fullest_minute = max(self._fullest_minute, self._window.total_replied)
        if reading:
            self.stated = reading.limit
            self._headers_show_shortage |= 2 * reading.used > reading.limit
            if self._votes > -_MOST_VOTES:
                self._vote(charge, output_tokens, reading)
            if self._votes < 0 and self._headers_show_shortage:
                self._bound = None

    def _vote(self, charge: Charge, output_tokens: int, reading: TokenReading) -> None:
        """Weighs one reply's rate-limit headers as evidence of whether whole token caps count as used."""
        least = self._window.least_used(charge, reading.limit)
        if reading.used < 0.8 * least or charge.cap > reading.limit:
            self._votes -= 1
        # A reply that fills its cap proves nothing, and nor does a reading that is mostly of other programs.
        elif 2 * output_tokens < charge.cap and reading.used <= 3 * max(least, charge.tokens_before):
            self._votes = min(self._votes + 1, _MOST_VOTES)
            if self._votes > 1:
                self.confirmed = reading.limit

    def refused(self, charge: Charge, exceeded: Exceeded | None, persistent: bool, now: float) -> bool:
        """Records a refusal, and returns whether token caps explain it.

        If they do, the next try will be smaller or will wait for room. A refusal that names no limit raises a
        first suspicion only if it is `persistent`.
        """
        calls, asked = charge.calls_before, charge.tokens_before + charge.tokens
        suspected = self._bound is not None or (persistent and calls < _FEW_CALLS)
        if not (exceeded.tokens if exceeded else suspected):
            return False
        stated = exceeded.limit if exceeded else None
        self.stated = stated or self.stated
        # Headers are believed, unless they keep showing plenty while calls are refused.
        not_counted = self._votes < 0 and (self._headers_show_shortage or self._votes > -_MOST_VOTES)
        if charge.was_alone:
            surely_fits = max(self._largest_call, _LEAST_ALLOWANCE, (self.stated or 0) if not_counted else 0)
            if not surely_fits < charge.tokens < (charge.need.refused_alone_at or inf):
                return False
        elif stated:
            self.confirmed = stated
        elif not_counted:
            return False
        elif 3 * asked < self._fullest_minute:
            self._bound, self._fullest_minute = None, 0
            self._suspected_under = min(self._suspected_under, max(calls / 2, _FEW_CALLS))
            return False
        elif self._bound is None and calls >= self._suspected_under:
            return False
        elif self._fullest_minute and calls >= _FEW_CALLS and not charge.is_highest:
            self.confirmed = self.stated or asked
        bound = max(asked * (_LONE_STEP_DOWN if charge.was_alone else _STEP_DOWN), _LEAST_ALLOWANCE)
        self._refused_for_tokens |= exceeded is not None
        self._bound, self._bound_at = min(bound, self.size(now) or inf), now
        return True
