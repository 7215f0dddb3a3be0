"""How near the engine comes to the shortest possible time, against servers with limits that it is not told.

The real engine plays simulated models on a clock that skips waits (`harness.virtual`): calls take about
20, 15, 15 and 4 s to ask, validate, answer and grade, and a refusal 0.2 s. The bound is the longer of the
slowest match and the busiest limit's work. "First" is when the first game was rated, as a share of the run.
With --http, `livingarena run` plays through the OpenAI SDK against a loopback server, in real time, with
calls a fortieth as long. That is timed from the first request to the last reply, and needs an idle machine.
With --tokens, four players and the judges each have an allowance of tokens a minute (`harness.quotas`), and
think for a median of 0 or 3,000 tokens. There the bound is for caps that are each exactly right.

    python -m benchmarks.scheduling [--quick] [--http | --tokens] [CASE ...]
"""

import argparse
import asyncio
import itertools
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import tomli_w

from harness.chaos import COMMAND
from harness.measures import bound, rejected_share, rows
from harness.quotas import NAMES_NOTHING, Quota
from harness.servers import Fault, MockVendor
from harness.simulated import purpose_of, reply_text
from harness.virtual import (
    JUDGES,
    Bucket,
    Cap,
    Flaky,
    Minute,
    Throttle,
    Vendor,
    World,
    field,
    latency,
    per_model,
    shared,
)

HTTP_SPEED = 40


CASES = {
    "no limit": per_model(lambda _: Throttle()),
    "1 at once": per_model(lambda _: Cap(1)),
    "8 at once": per_model(lambda _: Cap(8, retry_after=1)),
    "50 at once": per_model(lambda _: Cap(50)),
    "one judge 5 at once": per_model(lambda name: Cap(5) if name == JUDGES[1] else Throttle()),
    "shared, 1 at once": shared(lambda: Cap(1, retry_after=1)),
    "shared, 24 at once": shared(lambda: Cap(24)),
    "bucket 0.5/s, Retry-After": per_model(lambda _: Bucket(0.5, 30, retry_after=2)),
    "bucket 2/s": per_model(lambda _: Bucket(2, 4)),
    "bucket 1/s, no burst": per_model(lambda _: Bucket(1, 1)),
    "shared bucket 5/s": shared(lambda: Bucket(5, 20)),
    "90 a minute, Retry-After": per_model(lambda _: Minute(90, tells=True)),
    "90 a minute, no Retry-After": per_model(lambda _: Minute(90, tells=False)),
    "shared, 200 a minute": shared(lambda: Minute(200, tells=True)),
    "60 a minute, no headers": per_model(lambda _: Vendor(60, named="")),
    "60 a minute, headers": per_model(lambda _: Vendor(60)),
    "tokens a minute, headers": per_model(
        lambda _: Vendor(90_000, "anthropic-ratelimit-output-tokens-{}", 1000)
    ),
    "half used by others, headers": per_model(lambda _: Vendor(120, others=0.5)),
    "8 at once, Retry-After 10": per_model(lambda _: Cap(8, retry_after=10)),
    "30 at once, 6 for 10 min": per_model(lambda _: Cap(30, low=6, start=300, end=900)),
    "10% at random": per_model(lambda name: Flaky(0.1, name)),
    "30% at random": per_model(lambda name: Flaky(0.3, name)),
    "one player 4x slower": per_model(lambda _: Throttle()),
}
HTTP_CASES = {
    "no limit": CASES["no limit"],
    "8 at once": CASES["8 at once"],
    "shared, 24 at once": CASES["shared, 24 at once"],
    "bucket 15/s, Retry-After": per_model(lambda _: Bucket(15, 15, retry_after=1)),
    "ulimit -n 256": shared(lambda: Cap(256)),
}
TOKEN_CASES = {
    "100,000, headers": {"size": 100_000},
    "100,000, no headers": {"size": 100_000, "headers": False},
    "30,000, headers": {"size": 30_000},
    "30,000, no headers": {"size": 30_000, "headers": False},
    "30,000, no headers or reason": {"size": 30_000, "headers": False, "words": NAMES_NOTHING},
    "100,000, bucket, headers": {"size": 100_000, "refills": True},
    "100,000, bucket, no headers": {"size": 100_000, "refills": True, "headers": False},
    "100,000, half used by others": {"size": 100_000, "others": 0.5},
    "2,000,000, headers": {"size": 2_000_000},
    "cap not counted, headers": {"size": 30_000, "counts_cap": False},
    "cap not counted, no headers": {"size": 30_000, "counts_cap": False, "headers": False},
}


def token_allowances(cases, quick):
    print(f"{'Tokens a minute':30} Thinking  Minutes Time / bound  Rejected  Cut off")
    arena = field(4, games=1 if quick else 2, seed=1)
    for case, thinks in itertools.product(cases or TOKEN_CASES, (0, 3000)):
        random.seed(0)
        world = World(quotas={name: Quota(thinks=thinks, **TOKEN_CASES[case]) for name in arena.names})
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "session.db"
            if world.play(path, arena).stopped:
                print(f"{case:30}{thinks:9,}  stopped unfinished", flush=True)
                continue
            [(cut_off,)] = rows(path, "SELECT avg(ending = 'truncated') FROM calls WHERE output_tokens")
            figures = (
                f"{world.now / bound(path, world.quotas):13.2f}{rejected_share(path):10.1%}{cut_off:9.1%}"
            )
            print(f"{case:30}{thinks:9,}{world.now / 60:9.0f}{figures}", flush=True)


def virtual(case, path, quick):
    arena = field(6, games=2, seed=1) if quick else field(10, games=4, seed=1)
    world = World(CASES[case](arena.names), {"p1": 4} if "slower" in case else None)
    if stopped := world.play(path, arena).stopped:
        raise SystemExit(stopped)
    return world.now / bound(path, world.throttles), world.first_game / world.now


def over_http(case, path, quick):
    arena = field(4, games=2) if quick else field(6, games=2)
    arena = field(10, games=2, rounds=3) if "ulimit" in case else arena
    throttles, times = HTTP_CASES[case](arena.names), []

    async def respond(seen):
        purpose, throttle = purpose_of(seen.system, seen.user), throttles[seen.model]
        times.append(time.monotonic())
        if not throttle.enter(times[-1], seconds := latency(purpose, len(times)) / HTTP_SPEED):
            return Fault("rate_limit", retry_after=throttle.retry_after)
        await asyncio.sleep(seconds)
        throttle.leave()
        times.append(time.monotonic())
        return reply_text(seen.model, None, purpose, seen.user, len(times))

    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    with MockVendor(respond, models=arena.names, record=False) as server:
        settings = arena.model_dump(include={"players", "judges", "games", "rounds"})
        models = {name: server.settings("openai-compatible", name) for name in arena.names}
        config = path.with_suffix(".toml")
        config.write_text(tomli_w.dumps(settings | {"models": models}), encoding="utf-8")
        command = [*COMMAND, "run", config, "--session", path]
        subprocess.run(
            command, check=True, capture_output=True, preexec_fn=few_files if "ulimit" in case else None
        )
    return (times[-1] - times[0]) / bound(path, throttles), None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="fewer matches")
    parser.add_argument("--http", action="store_true")
    parser.add_argument("--tokens", action="store_true")
    parser.add_argument("cases", nargs="*", metavar="CASE")
    options = parser.parse_args()
    if options.tokens:
        token_allowances(options.cases, options.quick)
        return
    print(f"{'Limit':30}{'Time / bound':>13}{'Rejected':>10}{'First':>7}")
    for case in options.cases or (HTTP_CASES if options.http else CASES):
        random.seed(0)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "session.db"
            ratio, first = (over_http if options.http else virtual)(case, path, options.quick)
            shown = "" if first is None else f"{first:.0%}"
            print(f"{case:30}{ratio:13.2f}{rejected_share(path):10.1%}{shown:>7}", flush=True)


if __name__ == "__main__":
    main()
