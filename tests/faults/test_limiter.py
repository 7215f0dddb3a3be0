"""Tests of the rate limiter alone, on a simulated clock that skips waits."""

import asyncio
import random
from types import SimpleNamespace

import pytest

from harness.virtual import Bucket, Cap, Flaky, SkippingLoop, Throttle, Vendor
from livingarena.engine.calls.limits.limiter import ModelLimiter, ServerLimiter
from livingarena.engine.calls.limits.token_window import Need
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.remote.rate_headers import allowance_use

NEED = Need("answer", 300, 32_000)


def run(work):
    loop = SkippingLoop(SimpleNamespace(now=0.0))
    try:
        return loop.run_until_complete(work)
    finally:
        loop.close()


async def serve(throttles, calls, ceiling=2000, length=10):
    """Queues `calls` calls of about `length` seconds for each throttle's model, and returns what was seen."""
    server, rng = ServerLimiter(), random.Random(0)
    seen = SimpleNamespace(refused=0, most=0, order=[], models=[])

    async def call(model, throttle, priority):
        taken = False
        while not taken:
            charge = await model.enter(priority, NEED)
            ticket, seconds = model.send(charge), length * rng.uniform(0.5, 1.5)
            taken = throttle.enter(ticket.sent_at, seconds)
            use = allowance_use(throttle.headers(), Usage())
            seen.most = max(seen.most, throttle.in_flight)
            seen.order.append(priority)
            await asyncio.sleep(seconds if taken else 0.2)
            model.land()
            if taken:
                throttle.leave()
                model.replied(ticket, use)
            else:
                seen.refused += 1
                outages = model.outages
                model.refused(ticket, throttle.retry_after or 0.0)
                if model.outages > outages:
                    model.hold(0.5 * 2**outages)
            model.leave(charge)

    pairs = [(ModelLimiter(server, ceiling, networked=True), throttle) for throttle in throttles]
    await asyncio.gather(*(call(*pair, 0) for pair in pairs))
    await asyncio.gather(*(call(*pair, priority) for priority in range(calls, 0, -1) for pair in pairs))
    seen.seconds, seen.refused = server.loop.time(), seen.refused / (calls * len(pairs))
    return seen


def test_with_no_limit_a_thousand_calls_are_in_flight_before_the_first_ends():
    assert run(serve([Throttle()], 1000)).most == 1000


def test_a_server_that_replies_within_a_round_trip_gets_many_calls_at_once():
    assert run(serve([Throttle()], 2000, length=0.1)).most > 200


def test_the_ceiling_holds_and_the_lowest_priority_goes_first():
    seen = run(serve([Throttle()], 50, ceiling=1))
    # The first to arrive finds room, and the rest queue.
    assert seen.most == 1 and seen.order == [0, 50, *range(1, 50)]


@pytest.mark.parametrize(
    "throttles",
    [[Cap(1)], [Cap(20)], [Bucket(2, 10)], [Cap(3), Cap(12)], [Cap(6)] * 4],
    ids=["one at once", "cap", "rate", "a cap each", "shared cap"],
)
def test_an_unknown_limit_is_found(throttles):
    seen = run(serve(throttles, 1500))
    assert seen.seconds < 1.2 * max(throttle.shortest() for throttle in throttles) and seen.refused < 0.1


def test_a_shared_rate_is_kept_busy():
    bucket = Bucket(2, 10)
    seen = run(serve([bucket] * 4, 500))
    assert seen.seconds < 1.25 * bucket.shortest() and seen.refused < 0.5


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_stray_refusals_set_no_lasting_limit(share):
    assert run(serve([Flaky(share, 0)], 2000, ceiling=50)).seconds < 1.25 * 2000 * 10 / 50


@pytest.mark.parametrize("others", [0, 0.1])
def test_with_headers_the_limiter_keeps_to_the_allowance_and_is_never_refused(others):
    seen = run(serve([vendor := Vendor(120, others=others)], 2000))
    assert seen.refused == 0 and seen.seconds < 1.1 * vendor.shortest()


def test_a_cancelled_call_gives_up_its_place():
    async def work():
        model = ModelLimiter(ServerLimiter(), 1, networked=True)
        charge = await model.enter(0, NEED)
        cancelled, last = (asyncio.create_task(model.enter(priority, NEED)) for priority in (1, 2))
        await asyncio.sleep(1)
        cancelled.cancel()
        model.leave(charge)
        await last
        return model.limit.admitted

    assert run(work()) == 1
