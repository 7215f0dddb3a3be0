"""Reading the cost that a service reports, and avoiding charges for a cache that is never read."""

import json

import pytest

from harness.servers import Fault
from tests.providers.calls import GRADING, call, chat, reply_to, served, settle, stream

UPSTREAM = {"cost_details": {"upstream_inference_cost": 0.5}}


@pytest.mark.parametrize(
    ("provider", "usage", "usd"),
    [
        ("openrouter", {"cost": 0.5, "is_byok": False} | UPSTREAM, 0.5),
        ("openrouter", {"cost": 0.25, "is_byok": True} | UPSTREAM, 0.75),
        ("openrouter", {"cost": 0, "is_byok": True}, None),
        ("openrouter", {"cost": 0}, 0),
        ("openrouter", {"cost": -1}, None),
        ("openrouter", {"cost": "free"}, None),
        ("openrouter", {}, None),
        ("openai-compatible", {"cost": 0.5}, None),
    ],
)
async def test_only_openrouters_cost_is_taken(provider, usage, usd):
    counts = {"prompt_tokens": 10, "completion_tokens": 2}
    reply = await reply_to(provider, stream(chat("91", "stop"), chat(usage=counts | usage), "[DONE]"))
    assert (reply.ending, reply.usd) == ("complete", usd)


@pytest.mark.parametrize(
    ("provider", "name", "marked"),
    [
        ("openai", "gpt-5.6-luna", True),
        ("openai", "gpt-6-luna", True),
        ("openrouter", "openai/gpt-6.1-sol", True),
        ("openai", "gpt-5.5-2026-04-23", False),
        ("openai", "gpt-35-turbo", False),
        ("openai-compatible", "gpt-oss-120b", False),
    ],
)
async def test_only_the_system_prompt_is_cached_where_cache_writes_are_billed(provider, name, marked):
    async with served(provider, "{}", model=name) as (model, vendor):
        await call(model, GRADING)
    (seen,) = vendor.seen
    assert (seen.system, seen.user) == (GRADING.system, GRADING.user)
    assert seen.body.get("prompt_cache_options") == ({"mode": "explicit"} if marked else None)
    marks = f'{json.dumps(GRADING.system)}, "prompt_cache_breakpoint"'
    assert json.dumps(seen.body).count("breakpoint") == json.dumps(seen.body).count(marks) == int(marked)


@pytest.mark.parametrize("provider", ["openai", "openai-compatible"])
@pytest.mark.parametrize("message", ["Unknown parameter: 'prompt_cache_options'.", "No."])
async def test_refused_cache_options_are_dropped_and_nothing_else_is(provider, message):
    def respond(seen):
        return Fault(400, message) if "prompt_cache" in json.dumps(seen.body) else "{}"

    async with served(provider, respond, model="gpt-6-luna") as (model, vendor):
        assert [reply.ending for reply in await settle(model, GRADING)] == ["adjusted", "complete"]
    assert (vendor.seen[1].system, bool(vendor.seen[1].schema)) == (GRADING.system, True)
