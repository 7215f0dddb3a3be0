"""Runs the real engine on a clock that skips every wait, against simulated models and rate limits."""

import asyncio
import math
import random
import selectors
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from livingarena.engine.config.arena import parse_arena
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.base import UNBILLED, Reply, Usage
from livingarena.engine.providers.remote.rate_headers import allowance_use
from livingarena.engine.providers.sim.model import SimModel
from livingarena.engine.rules.facts import RoundScored
from livingarena.engine.sessions.writer import Writer

MEDIANS = {"ask": 20.0, "validate": 15.0, "answer": 15.0, "grade": 4.0, "check": 1.0}
"""The assumed median seconds of each kind of call. Times are log-normal, with deviation `SIGMA`."""
SIGMA = 0.6
JUDGES = ("judge-1", "judge-2", "judge-3")


def latency(purpose, seed):
    return MEDIANS[purpose] * random.Random(seed).lognormvariate(0, SIGMA)


def field(players, table=None, **settings):
    """Returns an arena of players p1, p2, ... and three judges. `table(name)` adds to a model's settings."""
    names = [f"p{number}" for number in range(1, players + 1)]
    base = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:9/v1"}
    models = {name: base | {"model": name} | (table(name) if table else {}) for name in (*names, *JUDGES)}
    return parse_arena({"players": names, "judges": JUDGES, "models": models} | settings)


class Throttle:
    """The base class of a simulated server's rate limits. It accepts every call."""

    def __init__(self, retry_after=None):
        self.retry_after = retry_after
        self.in_flight = self.calls = self.work = 0

    def enter(self, now, seconds):
        """Returns whether the server accepts a call of this length. An accepted call must later `leave`."""
        if taken := self.takes(now):
            self.in_flight += 1
            self.calls += 1
            self.work += seconds
        return taken

    def leave(self):
        self.in_flight -= 1

    def takes(self, now):
        return True

    def headers(self):
        """Returns the rate-limit headers for the call that was just accepted."""
        return {}

    def shortest(self):
        """Returns the least time in which this limit could have let the accepted calls through."""
        return 0.0


class Cap(Throttle):
    """A limit of `size` calls at once, which drops to `low` between the times `start` and `end`."""

    def __init__(self, size, retry_after=None, low=None, start=0.0, end=0.0):
        super().__init__(retry_after)
        self.size, self.low, self.start, self.end = size, low, start, end

    def takes(self, now):
        return self.in_flight < (self.low if self.start <= now < self.end else self.size)

    def shortest(self):
        lost = (self.end - self.start) * (self.size - (self.low or 0))
        return (self.work + lost if self.work > self.size * self.start else self.work) / self.size


class Bucket(Throttle):
    """A token bucket that allows `rate` calls a second, of which `burst` may be saved up."""

    def __init__(self, rate, burst, retry_after=None):
        super().__init__(retry_after)
        self.rate, self.burst, self.tokens, self.at = rate, burst, burst, 0.0

    def takes(self, now):
        self.tokens, self.at = min(self.burst, self.tokens + (now - self.at) * self.rate), now
        if taken := self.tokens >= 1:
            self.tokens -= 1
        return taken

    def shortest(self):
        return (self.calls - self.burst) / self.rate


class Vendor(Bucket):
    """A per-minute allowance that refills evenly, and is reported in headers if they are `named`.

    It counts requests, or tokens at `tokens` a call. Other programs use the share `others`.
    """

    def __init__(self, size, named="x-ratelimit-{}-requests", tokens=1, others=0.0):
        super().__init__(size / tokens / 60 * (1 - others), size / tokens, retry_after=1)
        self.size, self.named, self.call_tokens = size, named, tokens

    def headers(self):
        values = {"limit": self.size, "remaining": int(self.tokens * self.call_tokens)}
        return {self.named.format(key): str(value) for key, value in values.items() if self.named}


class Minute(Throttle):
    """A limit of `size` calls in each minute of the clock.

    If `tells`, a refusal says when the next begins.
    """

    def __init__(self, size, tells):
        super().__init__()
        self.size, self.tells, self.minute, self.used = size, tells, 0, 0

    def takes(self, now):
        if now // 60 != self.minute:
            self.minute, self.used = now // 60, 0
        self.retry_after = math.ceil(60 - now % 60) if self.tells else None
        self.used += 1
        return self.used <= self.size

    def shortest(self):
        return 60 * (math.ceil(self.calls / self.size) - 1)


class Flaky(Throttle):
    """A server that refuses a share of the calls at random, whatever the load."""

    def __init__(self, share, seed):
        super().__init__()
        self.share, self.random = share, random.Random(seed).random

    def takes(self, now):
        return self.random() >= self.share


class World:
    """The simulated servers and clock for a run.

    `throttles` gives each model's limit, and `meddle(model, request, reply)` may replace any reply.
    """

    def __init__(self, throttles=None, slowness=None, round_trip=0.2, meddle=None, quotas=None):
        self.quotas = quotas or {}
        """The `harness.quotas.Quota` in front of each model that has one."""
        self.throttles = throttles or {}
        self.slowness = slowness or {}
        self.round_trip = round_trip
        self.meddle = meddle or (lambda model, request, reply: None)
        self.now = 0.0
        self.finished = {}
        """The time at which each match finished, by game and match."""
        self.run = None

    @property
    def first_game(self):
        """The time at which the first game finished."""
        ends = self.finished
        return min(
            max(at, ends[game, 2]) for (game, match), at in ends.items() if match == 1 and (game, 2) in ends
        )

    def play(self, path, arena):
        self.now, self.finished = 0.0, {}

        def on_facts(facts):
            for fact in facts:
                if isinstance(fact, RoundScored) and fact.round == arena.rounds:
                    self.finished[fact.game, fact.match] = self.now

        with self._installed():
            self.run = Run(path, tournament, arena).supply(lambda spec: _Model(self, spec))
            self.run.start(on_facts).result()
        return self.run

    @contextmanager
    def _installed(self):
        commit = Writer.commit

        def unsynced(writer):
            commit(writer)
            writer._db.execute("PRAGMA synchronous = OFF")

        with (
            patch.object(asyncio, "new_event_loop", lambda: SkippingLoop(self)),
            patch.object(Writer, "commit", unsynced),
        ):
            yield


class _Model:
    def __init__(self, world, spec):
        self.world, self.name = world, spec.model
        self.sim = SimModel(spec)
        self.quota = world.quotas.get(self.name)
        self.throttle = world.throttles.get(self.name) or Throttle()

    async def prepare(self, on_progress):
        pass

    async def close(self):
        pass

    async def preflight(self):
        await asyncio.sleep(self.world.round_trip)

    async def complete(self, request, on_text):
        world, throttle = self.world, self.throttle
        seconds = latency(request.purpose, request.seed) * world.slowness.get(self.name, 1)
        if not throttle.enter(world.now, seconds):
            wait = throttle.retry_after
            await asyncio.sleep(world.round_trip)
            return Reply("rate_limited", usage=UNBILLED, retry_after=wait)
        headers = throttle.headers()
        try:
            reply = await self.sim.complete(request, lambda *_: None)
            if self.quota:
                reply = self.quota.serve(world.now, request, reply)
            if headers:
                reply = replace(reply, allowance=allowance_use(headers, Usage(output=throttle.call_tokens)))
            reply = world.meddle(self.name, request, reply) or reply
            await asyncio.sleep(world.round_trip if reply.usage == UNBILLED else seconds)
            return reply
        finally:
            throttle.leave()


class _Selector(selectors.SelectSelector):
    def __init__(self, world):
        super().__init__()
        self.world = world

    def select(self, timeout=None):
        if timeout is None:
            if not (ready := super().select(10)):
                raise TimeoutError("Every task waits for another.")
            return ready
        self.world.now += timeout
        return []


class SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self, world):
        super().__init__(_Selector(world))
        self.world = world

    def time(self):
        return self.world.now

    def run_in_executor(self, executor, function, *arguments):
        done = self.create_future()
        done.set_result(function(*arguments))
        return done


def per_model(make):
    """Returns a function that gives each model a limit of its own, from `make(name)`."""
    return lambda names: {name: make(name) for name in names}


def shared(make):
    """Returns a function that gives all models the same limit, from `make()`."""
    return lambda names: dict.fromkeys(names, make())
