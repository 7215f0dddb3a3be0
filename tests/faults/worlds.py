"""Faults and interruptions to inject into the simulated servers of `harness.virtual`."""

import random
from dataclasses import replace

from livingarena.engine.config.providers import DEFAULT_MAX_TOKENS
from livingarena.engine.providers.base import UNBILLED, Reply

PRICE = {"price": {"input": 2, "output": 10}}
_OUTAGES = (Reply("failed"), Reply("failed", usage=UNBILLED), Reply("rate_limited", usage=UNBILLED))


def trouble(seed=0, failing=0.1):
    """Returns a `meddle` function that adds random outages, and bad replies that depend only on the call's
    seed.
    """
    luck = random.Random(seed)

    def meddle(model, request, reply):
        if luck.random() < failing:
            return luck.choice(_OUTAGES)
        fate = random.Random(request.seed + 1).random()
        if fate < 0.02:
            return replace(reply, ending="blocked", text="")
        if fate < 0.03 or (fate < 0.06 and request.max_tokens <= DEFAULT_MAX_TOKENS):
            return replace(reply, ending="truncated", usage=replace(reply.usage, output=request.max_tokens))
        return replace(reply, text="Who can say?") if fate < 0.2 else reply

    return meddle


def interrupt(world, after, how, meddle=lambda *_: None):
    """Makes the world call `how(run)` during its call number `after`."""
    calls = iter(range(1, 10**9))

    def interrupting(*call):
        if next(calls) == after:
            how(world.run)
        return meddle(*call)

    world.meddle = interrupting
