"""Behaviour that is particular to one API format."""

import json
from importlib import import_module
from typing import get_type_hints

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ConfigDict, TypeAdapter

from harness.servers import Raw
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.remote.events import Events
from tests.providers.calls import GRADING, call, chat, reply_to, served, stream


async def body_for(provider, **settings):
    async with served(provider, "{}", **settings) as (model, vendor):
        await call(model, GRADING)
    return vendor.seen[0].body


@pytest.mark.parametrize(
    ("provider", "module", "name"),
    [
        ("openai", "openai.types.responses.response_create_params", "ResponseCreateParamsStreaming"),
        (
            "openai-compatible",
            "openai.types.chat.completion_create_params",
            "CompletionCreateParamsStreaming",
        ),
        ("anthropic", "anthropic.types.message_create_params", "MessageCreateParamsStreaming"),
    ],
)
@pytest.mark.parametrize("model", ["mock", "gpt-6.2-sol"])
async def test_a_body_that_we_build_fits_the_sdks_own_types(provider, module, name, model):
    def settled(value):
        """Reads every iterable in a value, since pydantic checks an Iterable only as it is read."""
        if isinstance(value, dict):
            return {key: settled(inner) for key, inner in value.items()}
        return (
            [settled(inner) for inner in value]
            if hasattr(value, "__iter__") and value != str(value)
            else value
        )

    fields = get_type_hints(getattr(import_module(module), name))
    for key, value in (await body_for(provider, model=model, effort="high")).items():
        if not isinstance(value, str) or key not in ("input", "instructions"):
            adapter = TypeAdapter(list[fields[key]], config=ConfigDict(arbitrary_types_allowed=True))
            assert settled(adapter.validate_python([value])) == [value]


async def test_anthropic_caches_the_system_prompt_and_thinks_only_if_asked():
    body = await body_for("anthropic")
    assert body["system"] == [
        {"type": "text", "text": GRADING.system, "cache_control": {"type": "ephemeral"}}
    ]
    assert "thinking" not in body


@pytest.mark.parametrize("provider", ["anthropic", "deepseek"])
async def test_an_effort_of_none_turns_thinking_off(provider):
    body = await body_for(provider, effort="none")
    assert body["thinking"] == {"type": "disabled"}
    assert "effort" not in json.dumps(body)


@pytest.mark.parametrize("provider", ["openai", "google"])
async def test_vendors_are_asked_not_to_store_replies(provider):
    assert (await body_for(provider))["store"] is False


async def test_deepseek_starts_at_json_mode():
    assert (await body_for("deepseek"))["response_format"] == {"type": "json_object"}


async def test_gemini_is_never_continued_past_the_cap():
    candidate = {"content": {"parts": [{"text": "So"}]}, "finishReason": "CONTINUATION"}
    more = stream({"candidates": [candidate | {"continuationToken": "YWJj"}]})
    async with served("google", more) as (model, vendor):
        assert ((await call(model)).ending, vendor.calls) == ("truncated", 1)


async def test_a_prompt_that_gemini_blocks_keeps_its_reason():
    reply = await reply_to("google", stream({"promptFeedback": {"blockReason": "OTHER"}}))
    assert (reply.ending, reply.detail) == ("blocked", "The prompt was blocked: OTHER.")


async def test_an_effort_that_is_no_level_at_gemini_is_refused_before_any_call():
    with pytest.raises(ArenaError, match="minimal, low, medium, high"):
        await body_for("google", effort="hard")


async def test_a_reply_that_broke_anthropics_schema_is_not_complete():
    message = {"type": "message", "content": [{"text": "{"}], "stop_reason": "schema_enforcement_failed"}
    assert (await reply_to("anthropic", Raw(json.dumps(message)))).ending == "failed"


COUNTS = {"prompt_tokens": 10, "completion_tokens": 2}


@pytest.mark.parametrize(
    ("events", "ending", "usage"),
    [
        ([chat("91"), "[DONE]"], "complete", None),
        ([chat("91", usage=COUNTS), "[DONE]"], "complete", Usage(10, 2)),
        ([chat("9"), {"choices": [], "usage": COUNTS}], "failed", Usage(10, 2)),
        ([chat("9", "length"), chat("", "stop"), "[DONE]"], "truncated", None),
        ([chat("9", "error"), "[DONE]"], "failed", None),
        ([chat("9", "error"), {"error": {"code": 429}}], "rate_limited", None),
        ([chat("9", "insufficient_system_resource")], "failed", None),
        ([chat("9", "error", error={"code": 429})], "rate_limited", None),
        ([chat("9", usage=COUNTS)], "failed", None),
        ([chat("91", "stop")], "complete", None),
        ([chat("91", "stop"), '{"choices": [], "usa'], "complete", None),
        ([chat("91", "stop", usage={"prompt_tokens": 0, "completion_tokens": None})], "complete", None),
        ([chat("91", "stop", usage=COUNTS | {"total_tokens": 50})], "complete", Usage(10, 40)),
        ([chat("91", "stop", usage=COUNTS | {"prompt_cache_hit_tokens": 8})], "complete", Usage(10, 2, 8)),
    ],
)
async def test_a_chat_stream_is_complete_only_if_it_says_so(events, ending, usage):
    reply = await reply_to("openai-compatible", stream(*events))
    assert (reply.ending, reply.usage) == (ending, usage)


async def test_content_in_typed_parts_is_split_into_thinking_and_text():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "7 x 13"}]}
    events = chat([thinking]), chat([{"type": "text", "text": "9"}]), chat("1", "stop")
    reply = await reply_to("openai-compatible", stream(*events))
    assert (reply.ending, reply.thinking, reply.text) == ("complete", "7 x 13", "91")


@given(st.lists(st.text(), max_size=4), st.sampled_from(["\n", "\r\n"]), st.integers(1, 40))
def test_events_are_the_same_wherever_packets_split(texts, newline, size):
    events = [
        f'event: e\ndata: {{\ndata:"text": {json.dumps(text, ensure_ascii=False)}}}\n\n' for text in texts
    ]
    body = (": keep-alive\n\n" + "".join(events)).replace("\n", newline).encode()
    taken = []
    reader = Events(lambda event, _: taken.append(event["text"]), None)
    for start in range(0, len(body), size):
        reader.feed(body[start : start + size])
    reader.close()
    assert taken == texts
