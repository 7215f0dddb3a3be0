"""Reading the vendors' rate-limit headers, through their SDKs."""

import pytest

from harness.servers import Fault, Say
from livingarena.engine.providers.base import Exceeded, Usage
from tests.providers.calls import reply_to


def openai(kind, limit, remaining):
    return {f"x-ratelimit-limit-{kind}": str(limit), f"x-ratelimit-remaining-{kind}": str(remaining)}


def anthropic(kind, limit, remaining):
    name = f"anthropic-ratelimit-{kind}"
    return {f"{name}-limit": str(limit), f"{name}-remaining": str(remaining)}


@pytest.mark.parametrize(
    ("provider", "headers", "use"),
    [
        ("openai", openai("requests", 100, 40) | openai("tokens", 10_000, 9000), (0.6, 0.05)),
        ("openai-compatible", openai("requests", 100, 99), (0.01, 0.01)),
        ("anthropic", anthropic("requests", 50, 49) | anthropic("output-tokens", 1000, 500), (0.5, 0.1)),
        ("anthropic", anthropic("input-tokens", 1000, 1000), (0, 0.1)),
    ],
)
async def test_the_tightest_allowance_comes_with_the_reply(provider, headers, use):
    reply = await reply_to(provider, Say("91", usage=Usage(400, 100, cached=300), headers=headers))
    assert reply.allowance == pytest.approx(use)


@pytest.mark.parametrize(("limit", "remaining"), [(-1, -1), (0, 0), (10, 11), ("many", 1), (10, "")])
async def test_headers_that_make_no_sense_are_ignored(limit, remaining):
    reply = await reply_to("openai", Say("91", headers=openai("tokens", limit, remaining)))
    assert reply.ending == "complete" and reply.allowance is None


@pytest.mark.parametrize(
    ("period", "counts"),
    [
        ({"reset": "19h12m0.5s"}, False),
        ({"reset": "2m59.56s"}, False),
        ({"reset": "30", "renewalperiod": "86400"}, False),
        ({"reset": "48s"}, True),
        ({"reset": "800ms"}, True),
        ({"reset": "1m0s"}, True),
        ({"reset": "1799089200"}, True),
        ({"reset": "2027-01-04T19:00:00Z"}, True),
        ({"renewalperiod": "60"}, True),
    ],
)
async def test_a_daily_allowance_is_not_taken_for_one_per_minute(period, counts):
    headers = openai("requests", 1000, 200) | openai("tokens", 10_000, 9000)
    headers |= {f"x-ratelimit-{name}-requests": value for name, value in period.items()}
    reply = await reply_to("openai-compatible", Say("91", headers=headers))
    assert reply.allowance.in_all == pytest.approx(0.8 if counts else 0.1)
    assert reply.token_reading == (10_000, 1000)


@pytest.mark.parametrize(
    ("message", "exceeded"),
    [
        ("Requests to this deployment have exceeded token rate limit of your tier.", Exceeded(True)),
        ("Limit on tokens per min (TPM): Limit 90,000, Used 70000, Requested 40000.", Exceeded(True, 90_000)),
        ("Limit on tokens per minute (TPM): Limit 6000, Used 5990, Requested 30.", Exceeded(False)),
        ("This would exceed the rate limit of 8,000 output tokens per minute.", Exceeded(False)),
        ("Rate limit reached on requests per min (RPM): Limit 3, Used 3, Requested 1.", Exceeded(False)),
        ("Requests to this deployment have exceeded call rate limit of your tier.", Exceeded(False)),
        ("Slow down.", None),
    ],
)
async def test_a_refusal_says_whether_the_token_cap_may_have_counted(message, exceeded):
    reply = await reply_to("openai", Fault(429, message))
    assert (reply.ending, reply.exceeded) == ("rate_limited", exceeded)
