"""The vendors' rate-limit headers, through their SDKs."""

import pytest

from harness.servers import Say
from livingarena.engine.providers.base import Usage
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
