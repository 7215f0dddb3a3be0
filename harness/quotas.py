"""Simulated limits on tokens per minute, for the servers of `harness.virtual`."""

import math
import random
from dataclasses import replace

from livingarena.engine.providers.base import UNBILLED, Reply, Usage
from livingarena.engine.providers.remote.caps import exceeded_limit
from livingarena.engine.providers.remote.rate_headers import allowance_use, token_reading

NAMES_TOKENS = "requests to this deployment have exceeded the token rate limit of your pricing tier."
NAMES_NOTHING = "rate limit is exceeded. try again later."
SIGMA = 0.6
"""The standard deviation of the logarithm of a reply's thinking tokens."""


class Quota:
    """A limit of `size` tokens per minute, in front of a model whose median thinking is `thinks` tokens.

    A call is charged its prompt and its cap, or what it really uses if `counts_cap` is off. The limit is on
    the last 60 seconds, or is a token bucket if `refills`. Other programs take the share `others`.
    """

    def __init__(
        self, size, thinks=0, headers=True, counts_cap=True, refills=False, words=NAMES_TOKENS, others=0.0
    ):
        self.size, self.thinks, self.headers, self.counts_cap = size, thinks, headers, counts_cap
        self.refills, self.words, self.others = refills, words, others
        self.charges = []
        self.level = self.level_at = 0.0
        self.caps = []
        """The token caps of the accepted calls, except trial calls."""
        self.needed = {}
        """The tokens that each request's prompt and whole reply need."""

    def thinking(self, request):
        if request.purpose == "check":
            return 0
        return int(self.thinks * random.Random(request.seed + 2).lognormvariate(0, SIGMA))

    def serve(self, now, request, reply):
        prompt, length = (
            reply.usage.input,
            reply.usage.output - reply.usage.reasoning + self.thinking(request),
        )
        output = min(length, request.max_tokens)
        charge = prompt + (request.max_tokens if self.counts_cap else output)
        used = self._used(now) + self.others * self.size + charge
        if used > self.size:
            exceeded = exceeded_limit(self.words, request.max_tokens)
            return Reply("rate_limited", usage=UNBILLED, retry_after=self._wait(now, used), exceeded=exceeded)
        self.charges.append((now, charge))
        self.level += charge
        if request.purpose != "check":
            self.caps.append(request.max_tokens)
            self.needed[request.seed, request.user] = prompt + length
        reply = replace(reply, usage=Usage(prompt, output))
        if length >= request.max_tokens:
            reply = replace(reply, ending="truncated", text="So far the working shows")
        if not self.headers:
            return reply
        left = int(self.size - used)
        headers = {"x-ratelimit-limit-tokens": str(self.size), "x-ratelimit-remaining-tokens": str(left)}
        return replace(
            reply, allowance=allowance_use(headers, reply.usage), token_reading=token_reading(headers)
        )

    def shortest(self):
        """Returns the least time in which the replies could have been served, had each cap been exactly
        right.
        """
        return 60 * (sum(self.needed.values()) / (self.size * (1 - self.others)) - 1)

    def _used(self, now):
        self.charges = [(at, tokens) for at, tokens in self.charges if at > now - 60]
        self.level = max(0.0, self.level - (now - self.level_at) * self.size * (1 - self.others) / 60)
        self.level_at = now
        return self.level if self.refills else sum(tokens for _, tokens in self.charges)

    def _wait(self, now, used):
        if self.refills:
            return math.ceil(60 * (used - self.size) / self.size)
        return math.ceil(self.charges[0][0] + 60 - now) if self.charges else 60
