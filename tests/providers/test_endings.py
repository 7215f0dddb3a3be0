"""Recognising how a reply ended, in each of the ways in which servers say it."""

import json

import pytest

from harness.servers import WIRES, Fault, MockVendor, Raw, Say
from livingarena.engine.providers.base import UNBILLED, Usage
from livingarena.engine.providers.remote.wording import ending_of
from tests.providers.calls import GRADING, call, chat, opened, reply_to, served, settle, stream

REASONS = {
    "complete": "stop STOP eos eos_token end_turn stop_sequence completed normal tool_calls tool_use",
    "blocked": "sensitive SAFETY guardrail_intervened moderation RECITATION content_filtered SPII "
    "refusal ERROR_TOXIC IMAGE_PROHIBITED_CONTENT LANGUAGE MODEL_ARMOR BLOCKLIST",
    "truncated": "length MAX_TOKENS model_length token_limit model_context_window_exceeded cut_off "
    "ERROR_LIMIT CONTINUATION incomplete reasoning_deadline_exceeded repetition",
    "failed": "error abort OTHER insufficient_system_resource rate_limit network_error timeout "
    "deadline_exceeded tool_error unknown schema_enforcement_failed",
    "bad_key": "PUP_LIMITED_DISABLED",
}


@pytest.mark.parametrize("ending", REASONS)
def test_a_finish_reason_is_known_by_its_meaning(ending):
    reasons = REASONS[ending].split()
    assert {reason: ending_of(reason) for reason in reasons} == dict.fromkeys(reasons, ending)


def text_event(provider, text):
    return {
        "responses": {"type": "response.output_text.delta", "delta": text},
        "messages": {"type": "content_block_delta", "delta": {"text": text}},
        "gemini": {"candidates": [{"content": {"parts": [{"text": text}]}}]},
        "chat": chat(text),
    }[WIRES[provider]]


def end_event(provider, reason):
    return {
        "responses": {"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}},
        "messages": {"type": "message_delta", "delta": {"stop_reason": reason}},
        "gemini": {"candidates": [{"finishReason": reason}]},
        "chat": chat(None, reason),
    }[WIRES[provider]]


@pytest.mark.parametrize("provider", WIRES)
async def test_a_reason_that_the_vendor_never_uses_counts_in_any_format(provider):
    reasons = iter(["sensitive", "token_limit", "whatever"])
    async with served(provider, lambda _: stream(end_event(provider, next(reasons)), "[DONE]")) as (model, _):
        assert [(await call(model)).ending for _ in range(3)] == ["blocked", "truncated", "failed"]


async def test_the_native_finish_reason_behind_openrouters_own_is_used():
    event = {"choices": [{"finish_reason": "stop", "native_finish_reason": "PROHIBITED_CONTENT"}]}
    assert (await reply_to("openrouter", stream(event))).ending == "blocked"


@pytest.mark.parametrize("provider", WIRES)
async def test_numbers_and_booleans_are_text_and_done_ends_a_stream(provider):
    events = [text_event(provider, piece) for piece in ("x=", 1, 0, " ", 2.5, None, " ", False, True)]
    reply = await reply_to(provider, stream(*events, "[DONE]"))
    assert (reply.ending, reply.text) == ("complete", "x=10 2.5 falsetrue")


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize(
    "form",
    [
        'error: {{"message": "{}"}}\n\ndata: [DONE]\n\n',
        "error: {}\n\n",
        'event: error\ndata: {{"message": "{}"}}\n\ndata: [DONE]\n\n',
        "data: {}\r\nevent: error\r\n\r\n",
        'data: {{"error": "{}"}}\n\ndata: [DONE]\n\n',
        '{{\n  "error": {{\n    "message": "{}"\n  }}\n}}\ndata: [DONE]\n\n',
    ],
    ids=range(6),
)
async def test_an_error_inside_a_stream_keeps_its_cause(provider, form):
    causes = {
        "The prompt is larger than the context size": "rejected",
        "Stopped by a guardrail": "blocked",
        "Your balance is too low": "no_credit",
        "The worker died": "failed",
    }
    start = stream(text_event(provider, "It is")).body
    answers = iter(Raw(start + form.format(message)) for message in causes)
    async with served(provider, lambda _: next(answers)) as (model, _):
        for message, ending in causes.items():
            reply = await call(model)
            assert (reply.ending, reply.detail) == (ending, f"Error in the stream: {message}")


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("status", [403, 406, 451])
async def test_a_firewalls_page_rejects_one_request_and_changes_nothing(provider, status):
    page = "<html><style>p {}</style><p>Content filter: no permission. See our store or schema.org</p></html>"
    answers = iter([Raw(page, status), "{}"])
    async with served(provider, lambda _: next(answers)) as (model, vendor):
        first, second = await call(model, GRADING), await call(model, GRADING)
    assert (first.ending, first.usage, second.ending) == ("rejected", UNBILLED, "complete")
    assert first.detail.startswith(f"HTTP {status}: Content filter")
    assert vendor.seen[0].body == vendor.seen[1].body


@pytest.mark.parametrize("provider", WIRES)
async def test_a_bad_key_sent_as_400_keeps_the_schema(provider):
    async with served(provider, Fault(400, "Incorrect API key provided.")) as (model, vendor):
        assert [(await call(model, GRADING)).ending for _ in range(2)] == ["bad_key"] * 2
    assert vendor.seen[1].schema


@pytest.mark.parametrize("provider", ["openai", "openai-compatible"])
@pytest.mark.parametrize(
    "body", ['{"error": "No handler for this"}', "<!DOCTYPE html><p>Chat</p>", '{"status": "ok"}', "Running"]
)
async def test_an_address_without_v1_is_named_where_any_path_gives_200(provider, body):
    async with (
        MockVendor(str, elsewhere=Raw(body)) as vendor,
        opened(vendor.settings(provider, base_url=vendor.url)) as model,
    ):
        reply = await call(model)
    assert (reply.ending, reply.usage) == ("unknown_model", UNBILLED)
    assert "base_url" in reply.detail
    assert "/v1" in reply.detail


@pytest.mark.parametrize("provider", WIRES)
async def test_a_page_blames_the_address_only_until_a_reply_has_come_from_it(provider):
    answers = iter([Raw("<html>Sign in</html>"), "91", Raw("<html>Sign in</html>")])
    async with served(provider, lambda _: next(answers)) as (model, _):
        replies = [await call(model) for _ in range(3)]
    assert [(reply.ending, "base_url" in reply.detail) for reply in replies] == [
        ("failed", True),
        ("complete", False),
        ("failed", False),
    ]


@pytest.mark.parametrize("form", ["streamed", "late", "whole"])
async def test_commentary_is_thinking(form):
    said = {"commentary": "Perhaps 81.", "final_answer": "91"}
    output = [
        {"type": "message", "phase": phase, "content": [{"text": text}]} for phase, text in said.items()
    ]
    response = {"object": "response", "status": "completed", "output": output}
    events = []
    for phase, text in said.items():
        item = {"type": "message", "phase": phase if form == "streamed" else None}
        events += [{"type": "response.output_item.added", "item": item}, text_event("openai", text)]
    answer = stream(*events, {"type": "response.completed", "response": response})
    reply = await reply_to("openai", Raw(json.dumps(response)) if form == "whole" else answer)
    assert (reply.ending, reply.text, reply.thinking) == ("complete", "91", "Perhaps 81.")


VOTE = '{"verdict": "CORRECT"}'


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("thinking", [VOTE, f"So:\n```json\n{VOTE}\n```"])
async def test_a_format_that_turns_the_reply_into_thinking_is_dropped(provider, thinking):
    def respond(seen):
        formatted = seen.schema or "response_format" in seen.body
        return Say("", thinking, usage=Usage(10, 5)) if formatted else VOTE

    async with served(provider, respond) as (model, _):
        *dropped, last = await settle(model, GRADING)
    assert {(reply.ending, reply.text, reply.usage) for reply in dropped} == {("adjusted", "", Usage(10, 5))}
    assert (last.ending, last.text) == ("complete", VOTE)


async def test_a_draft_in_the_thinking_of_an_empty_reply_keeps_a_schema_that_works():
    answers = iter([VOTE, Say("", f"Perhaps {VOTE}"), VOTE])
    async with served("openai-compatible", lambda _: next(answers)) as (model, vendor):
        replies = [await call(model, GRADING) for _ in range(3)]
    assert (replies[1].ending, replies[1].text) == ("complete", "")
    assert vendor.seen[2].schema
