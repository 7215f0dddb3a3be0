"""A mock vendor that fails in the ways that real ones do, and the command line to run against it."""

import asyncio
import random
import sys
import time
from collections import Counter

from harness.servers import Fault, Say
from harness.simulated import purpose_of, reply_text

COMMAND = [sys.executable, "-c", "from livingarena.cli.main import main; main()"]
FAULTS = (
    Fault(500),
    Fault(502),
    Fault("overloaded"),
    Fault("rate_limit"),
    Fault("rate_limit", retry_after=1),
    Say(""),
    *(Say('{"verdict": "WRONG"}', end=end) for end in ("cut", "unfinished", "error", "garbled", "stall")),
)


class Vendor:
    def __init__(self, seed, failing=0.0, throttles=None):
        self.random = random.Random(seed)
        self.failing = failing
        self.throttles = throttles or {}
        self.served = Counter()
        self.failed = 0

    async def __call__(self, seen):
        if self.random.random() < self.failing:
            self.failed += 1
            return self.random.choice(FAULTS)
        if throttle := self.throttles.get(seen.model):
            if not throttle.enter(time.monotonic(), 0):
                return Fault("rate_limit", retry_after=throttle.retry_after)
            try:
                await asyncio.sleep(self.random.uniform(0.01, 0.1))
            finally:
                throttle.leave()
        self.served[hash((seen.model, seen.system, seen.user))] += 1
        return reply_text(seen.model, None, purpose_of(seen.system, seen.user), seen.user)
