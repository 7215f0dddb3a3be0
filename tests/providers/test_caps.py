"""Learning the token cap that a model accepts from its refusals."""

from dataclasses import replace

import pytest

from harness.servers import WIRES, Fault
from tests.providers.calls import GRADING, call, served, settle

SHORT = replace(GRADING, max_tokens=32_000)
RETRY = replace(GRADING, max_tokens=64_000)

SHARED_LIMITS = [
    "The maximum context length is {limit} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {cap} in the completion).",
    "The maximum context length is {limit} tokens. However, you requested {cap} output tokens and your "
    "prompt contains at least {least} input tokens, for a total of at least {over} tokens.",
    "'max_tokens' is too large: {cap}. The maximum context length is {limit} tokens and your request has "
    "{prompt} input tokens ({cap} > {limit} - {prompt}).",
    "`inputs` tokens + `max_new_tokens` must be <= {limit}. Given: {prompt} `inputs` tokens and {cap} "
    "`max_new_tokens`",
    "input length and `max_tokens` exceed context limit: {prompt} + {cap} > {limit}",
    "A prompt of {prompt:,} tokens and max_tokens of {cap:,} do not fit this {limit:,}-token context",
    "Prompt ({prompt}) plus max_tokens ({cap}) is more than the {limit} that model-2507 holds",
    "max_tokens must be at most {left}, since the prompt has {prompt} tokens",
    "max_tokens={cap} cannot be greater than max_model_len=max_total_tokens={limit}.",
    "Request too large on tokens per minute (TPM): Limit {limit}, Requested {total}.",
]


def window(limit, message, status=400):
    """Returns a responder with a context of `limit` tokens, which counts more tokens than the adapter
    estimates.
    """

    def respond(seen):
        cap, prompt = seen.max_tokens, 1100 + len(seen.user) // 2
        if prompt + cap <= limit:
            return "{}"
        figures = {"total": prompt + cap, "least": max(limit + 1 - cap, 1), "left": max(limit - prompt, 0)}
        return Fault(status, message.format(limit=limit, cap=cap, prompt=prompt, over=limit + 1, **figures))

    return respond


def with_prompt(tokens):
    return replace(SHORT, user="ab" * tokens)


@pytest.mark.parametrize("limit", [4096, 8192, 32_768])
@pytest.mark.parametrize("message", SHARED_LIMITS, ids=range(len(SHARED_LIMITS)))
async def test_the_cap_takes_the_room_that_each_prompt_leaves(limit, message):
    async with served("openai-compatible", window(limit, message)) as (model, vendor):
        for request in (SHORT, with_prompt(limit - 2000), with_prompt(2 * limit), RETRY, with_prompt(1)):
            reply = (await settle(model, request))[-1]
            room = limit - 1100 - len(request.user) // 2
            if room < 0:
                assert reply.ending == "rejected"
                continue
            assert (reply.ending, reply.max_tokens) == ("complete", vendor.seen[-1].max_tokens)
            assert reply.max_tokens > (0.6 * room if len(request.user) < 20 else 255)
    assert vendor.seen[-1].schema


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("status", [413, 429])
async def test_a_cap_over_the_tokens_per_minute_is_lowered(provider, status):
    respond = window(8000, "Rate limit on tokens per minute: limit {limit}, requested {total}.", status)
    async with served(provider, respond) as (model, _):
        replies = await settle(model, SHORT)
    assert [reply.ending for reply in replies] == ["adjusted", "complete"]
    assert replies[1].max_tokens > 6000


@pytest.mark.parametrize("message", ["Context length exceeded", "max_tokens is too large"])
async def test_a_limit_that_is_not_stated_is_found_by_halving(message):
    async with served("openai-compatible", window(10_000, message)) as (model, _):
        assert (await settle(model, with_prompt(6000)))[-1].max_tokens == 2000
        assert (await settle(model, SHORT))[-1].max_tokens == 8000
        assert [reply.max_tokens for reply in await settle(model, with_prompt(5))] == [8000]
        assert (await settle(model, with_prompt(20_000)))[-1].ending == "rejected"


@pytest.mark.parametrize(
    ("message", "limit"),
    [
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("`max_tokens` must be less than or equal to `6,000`, which is under the `context_window`", 6000),
        ("max_tokens: {cap} > 4096, the maximum number of output tokens for claude-3-haiku-20240307", 4096),
        ("max_tokens is too large: {cap}. This model supports at most 16384 completion tokens.", 16_384),
        ("maxOutputTokens is {cap} but the supported range is from 1 to 32769 (exclusive).", 32_768),
        ("max_tokens may not exceed 512", 512),
        ("max_tokens must be in the range 1-32000", 32_000),
    ],
)
async def test_a_limit_on_output_holds_whatever_the_prompt(message, limit):
    def respond(seen):
        return Fault(400, message.format(cap=seen.max_tokens)) if seen.max_tokens > limit else "{}"

    async with served("openai-compatible", respond) as (model, _):
        assert [reply.max_tokens for reply in await settle(model, RETRY)] == [None, limit]
        assert (await call(model, replace(with_prompt(50_000), max_tokens=64_000))).max_tokens == limit
        assert (await call(model, replace(SHORT, max_tokens=limit))).max_tokens is None


@pytest.mark.parametrize(
    "message",
    [
        "prompt is too long: 250000 tokens > 200000 maximum",
        "The maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
        "the request exceeds the available context size",
        "Request too large on input tokens per minute: Limit 6000, Requested 7000.",
        "The maximum context length is 8192 tokens, and you sent 9000 in the messages",
    ],
)
async def test_a_prompt_that_is_too_long_by_itself_changes_nothing(message):
    answers = iter([Fault(400, message), "{}"])
    async with served("openai-compatible", lambda _: next(answers)) as (model, vendor):
        assert [(await call(model, SHORT)).ending for _ in range(2)] == ["rejected", "complete"]
    assert vendor.seen[0].body == vendor.seen[1].body
