"""Replies that the real services gave, replayed byte for byte."""

import json

import pytest

from harness.servers import Raw
from livingarena.engine.providers.base import UNBILLED, Usage
from tests.data import public_data
from tests.providers.calls import GRADING, PLAIN, call, reply_to, served


def recorded(name, folder="http"):
    record = json.loads(public_data(folder, f"{name}.json").read_text(encoding="utf-8"))
    return Raw(record["body"], record["status"], record["headers"])


async def replayed(name):
    vendor = name.partition("_")[0]
    provider = {"gemini": "google", "groq": "openai-compatible", "openai": "openai-compatible"}.get(
        vendor, vendor
    )
    return await reply_to("openai" if name == "openai_401" else provider, recorded(name))


REPLIES = [
    ("anthropic_ok", "complete", "The capital", False, Usage(20, 10)),
    ("anthropic_stream_json", "complete", '{"name": "Biscuit"', False, Usage(230, 94)),
    ("anthropic_thinking", "complete", "Here's how", True, Usage(43, 321)),
    ("deepseek_stream_reasoning", "complete", "Hello there! 😊", True, Usage(6, 212, reasoning=198)),
    ("gemini_json", "complete", '{\n  "city"', False, Usage(8, 20)),
    ("gemini_safety_block", "blocked", "", False, Usage(14, 0)),
    ("gemini_stream_thinking", "complete", "This is a great", True, Usage(34, 469 + 787, reasoning=787)),
    ("gemini_truncated_empty", "truncated", "", False, Usage(15, 2, reasoning=2)),
    ("groq_think_tags", "complete", "<think>", False, Usage(21, 1414)),
    ("openai_ok", "complete", "Hello there!", False, Usage(7, 87, reasoning=64)),
    ("openai_stream_json", "complete", '{"city":"San Francisco"', False, Usage(79, 14)),
    ("openai_stream_refusal", "blocked", "", False, Usage(79, 11)),
    ("openai_stream_truncated", "truncated", '{"', False, Usage(79, 1)),
    # The error follows a finish reason of "length", and says the same.
    ("openrouter_stream_error_in_200", "truncated", "", True, Usage(43, 10, reasoning=11)),
]


@pytest.mark.parametrize(
    ("name", "ending", "text", "thinking", "usage"), REPLIES, ids=[r[0] for r in REPLIES]
)
async def test_a_recorded_reply_is_read(name, ending, text, thinking, usage):
    reply = await replayed(name)
    assert (reply.ending, reply.usage) == (ending, usage)
    assert reply.reported_model not in ("", "mock")
    assert f'"{reply.reported_model}"' in recorded(name).body
    assert (reply.text[: len(text) or None], bool(reply.thinking)) == (text, thinking)


@pytest.mark.parametrize(
    ("name", "ending", "words", "wait"),
    [
        ("anthropic_401", "bad_key", "invalid x-api-key", None),
        ("anthropic_404_model", "unknown_model", "claude-sonet-4-5", None),
        ("deepseek_401", "bad_key", "Authentication Fails", None),
        ("openai_401", "bad_key", "Incorrect API key", None),
        ("gemini_bad_key", "bad_key", "API key not valid", None),
        # It speaks of quota and billing, but it is the limit for a minute.
        ("gemini_429_quota", "rate_limited", "exceeded your current quota", 48.939935699),
    ],
)
async def test_a_recorded_error_is_read(name, ending, words, wait):
    reply = await replayed(name)
    assert (reply.ending, reply.usage, reply.retry_after) == (ending, UNBILLED, wait)
    assert words in reply.detail


@pytest.mark.parametrize(
    ("name", "why"), [("gemini_safety_block", "SAFETY"), ("openai_stream_refusal", "sorry")]
)
async def test_a_recorded_block_keeps_its_reason(name, why):
    assert why in (await replayed(name)).detail


@pytest.mark.parametrize(
    ("name", "provider", "ending", "has_text", "has_thinking"),
    [
        ("openai_responses_stream_ok", "openai", "complete", True, False),
        ("openai_responses_stream_summary", "openai", "complete", True, True),
        ("openai_stream_commentary", "openai", "complete", False, True),
        ("snowflake_stream_no_finish_reason", "openai-compatible", "complete", True, False),
        ("gpustack_stream_error_line", "openai-compatible", "rejected", True, True),
        ("xai_bad_key_400", "openai-compatible", "bad_key", False, False),
    ],
)
async def test_a_recorded_stream_ends_as_it_should(name, provider, ending, has_text, has_thinking):
    reply = await reply_to(provider, recorded(name, "http-more"), GRADING)
    assert (reply.ending, bool(reply.text), bool(reply.thinking)) == (ending, has_text, has_thinking)


async def test_openrouters_recorded_cost_is_read():
    reply = await reply_to("openrouter", recorded("openrouter_cost_cache_write", "http-more"))
    assert reply.usd == pytest.approx(0.000497, abs=1e-6)


async def test_a_model_with_no_system_role_gets_one_message():
    refusal = recorded("openai_400_unsupported_value")
    async with served("openai-compatible", lambda seen: refusal if seen.system else "91") as (model, vendor):
        assert [(await call(model)).ending for _ in range(2)] == ["adjusted", "complete"]
    assert vendor.seen[1].user == f"{PLAIN.system}\n\n{PLAIN.user}"
