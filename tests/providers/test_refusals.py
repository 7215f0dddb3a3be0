"""Classifying the many ways in which servers word an error."""

import json
import time
from email.utils import formatdate

import pytest

from harness.servers import Fault, Raw
from livingarena.engine.providers.remote.faults import Refused
from tests.providers.calls import GRADING, PLAIN, call, served


@pytest.mark.parametrize(
    ("status", "error", "ending"),
    [
        (429, {"code": "credit_balance_exhausted"}, "no_credit"),
        (429, {"code": "organization_usage_limit_exceeded"}, "no_credit"),
        (429, {"type": "rate_limit_error", "error_code": "enforced_spend_limit_reached"}, "no_credit"),
        (400, {"message": "You have reached your specified API usage limits."}, "no_credit"),
        (
            429,
            {"message": "Quota exceeded for metric: x/free_tier_requests, limit: 0, model: m"},
            "no_credit",
        ),
        (402, {"status": "RESOURCE_EXHAUSTED"}, "no_credit"),
        (402, {"metadata": {"limit_source": "openrouter_in_flight_budget"}}, "rate_limited"),
        (429, {"code": "slow_down"}, "rate_limited"),
        (429, {"message": "Request too large for gpt-5.5 on tokens per min (TPM)"}, "rejected"),
        (400, {"message": "Model Not Exist"}, "unknown_model"),
        (400, {"message": "acme/m is not a valid model ID"}, "unknown_model"),
        (403, {"code": "model_not_found"}, "unknown_model"),
        (404, "model 'qwen' not found", "unknown_model"),
        (400, {"code": "invalid_prompt"}, "blocked"),
        (400, {"message": "Content Exists Risk"}, "blocked"),
        (403, {"message": "m requires moderation. Your input was flagged for violence"}, "blocked"),
        (400, {"message": "[{'msg': 'Field required', 'input': 'What is insufficient_quota?'}]"}, "rejected"),
        (200, {"code": "bio_policy"}, "blocked"),
        (200, {"code": "insufficient_quota"}, "no_credit"),
        (200, {"type": "rate_limit_error"}, "rate_limited"),
        (200, {"code": 429}, "rate_limited"),
        (200, {"code": 502}, "failed"),
        (200, "something broke", "failed"),
        (200, "Too many requests: rate limit hit", "rate_limited"),
        (200, "The prompt does not fit the context window", "rejected"),
        (200, {"message": "Bad field", "status_code": 422}, "rejected"),
        (500, {"message": "Context size has been exceeded."}, "rejected"),
        (429, {"message": "Too many tokens, please wait before trying again."}, "rate_limited"),
        (429, {"message": "Tokens per min: Limit 6000, Used 5000, Requested 2000."}, "rate_limited"),
        (429, {"message": "Tokens per min: Limit 6,000, Requested 32,100."}, "rejected"),
        # Safety blocks, and what only sounds like one.
        (400, {"message": "Upstream blocked the request: PROHIBITED_CONTENT"}, "blocked"),
        (400, {"message": "Request blocked upstream: SAFETY"}, "blocked"),
        (400, {"message": "A guardrail intervened"}, "blocked"),
        (400, {"message": "Rejected for safety reasons"}, "blocked"),
        (400, {"message": "This prompt violates our usage policies"}, "blocked"),
        (400, {"code": "data_inspection_failed"}, "blocked"),
        (400, {"code": "1301", "message": "输入可能包含敏感内容"}, "blocked"),
        (422, {"message": "ContentPolicyViolationError"}, "blocked"),
        (451, {"message": "Flagged by moderation"}, "blocked"),
        (500, {"message": "sensitive words detected"}, "blocked"),
        (200, "Output withheld by the safety system", "blocked"),
        (400, {"message": "The prompt was blocked: OTHER"}, "blocked"),
        (400, {"message": "Rejected, since names are case-sensitive"}, "rejected"),
        (403, {"message": "The prompt was blocked by a firewall rule"}, "rejected"),
        (500, {"message": "Out of memory at this context size"}, "failed"),
        (429, {"message": "Quota exceeded, retry after 5 seconds"}, "rate_limited"),
        (503, {"message": "The content filter is unavailable"}, "failed"),
        (400, {"message": "Rejected: safety_identifier is not a string"}, "rejected"),
        (404, {"message": "No endpoint is left: your guardrail blocks them all"}, "unknown_model"),
        (403, {"message": "Your account has been suspended for a policy violation"}, "bad_key"),
        # Money that is spent, and limits that waiting lifts.
        (429, {"message": "Spent 20.4 of a budget of 20.", "type": "budget_exceeded"}, "no_credit"),
        (400, {"message": "ExceededBudget: team over budget"}, "no_credit"),
        (429, {"message": "Insufficient balance. Please top up."}, "no_credit"),
        (403, {"message": "Your team has used all available credits"}, "no_credit"),
        (429, {"message": "You have no credits left"}, "no_credit"),
        (429, {"message": "Monthly quota exhausted, try again later"}, "no_credit"),
        (429, {"message": "Rate limit reached on tokens per day"}, "no_credit"),
        (400, {"message": "The quota of this key is used up"}, "no_credit"),
        (429, {"message": "账户余额不足"}, "no_credit"),
        (429, {"message": "Quota exceeded for requests per minute"}, "rate_limited"),
        (429, {"message": "Quota exceeded. Please retry in 20s."}, "rate_limited"),
        (429, {"message": "Resource has been exhausted (e.g. check quota)."}, "rate_limited"),
        (429, {"message": "Rate limit exceeded. Add credits to raise it."}, "rate_limited"),
        (429, {"message": "The load balancer has reached its limit"}, "rate_limited"),
        (400, {"message": "The thinking budget exceeds what the model takes"}, "rejected"),
        # A bad key under another status, and refusals that may be about one request.
        (400, "Incorrect API key provided.", "bad_key"),
        (400, {"message": "The API key is invalid"}, "bad_key"),
        (403, {"message": "Access token has expired"}, "bad_key"),
        (200, "Authentication failed", "bad_key"),
        (400, {"message": "Invalid key 'x' in the body"}, "rejected"),
        (403, {"message": "Forbidden"}, "rejected"),
        (403, {"message": "Request blocked by the WAF's security policy"}, "rejected"),
    ],
)
def test_an_error_is_known_by_its_words(status, error, ending):
    assert Refused(status, json.dumps({"error": error})).ending == ending


@pytest.mark.parametrize(
    ("headers", "message", "wait"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, "", 1.5),
        ({"retry-after": "-3"}, "", 0),
        ({"retry-after": "nan"}, "", None),
        ({"retry-after": "soon"}, "", None),
        ({}, "Please try again in 250ms.", 0.25),
        ({}, "Please try again in 1.5s.", 1.5),
    ],
)
def test_a_wait_is_read_from_headers_or_words(headers, message, wait):
    assert Refused(429, {"error": {"message": message}}, headers).retry_after == wait


def test_a_wait_may_be_a_date(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    assert Refused(429, "", {"retry-after": formatdate(1_800_000_090, usegmt=True)}).retry_after == 90


async def after(message, request=GRADING, provider="openai-compatible", status=400, **settings):
    """Makes a call that is refused with `message`, and returns its ending and the next
    request that is sent.
    """
    answers = iter([Fault(status, message), "{}"])
    async with served(provider, lambda _: next(answers), **settings) as (model, vendor):
        ending = (await call(model, request)).ending
        await call(model, request)
    return ending, vendor.seen[1]


@pytest.mark.parametrize(
    ("provider", "message", "gone"),
    [
        (
            "openai-compatible",
            "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
            "max_tokens",
        ),
        ("openai-compatible", "Unknown field stream_options", "stream_options"),
        ("openai-compatible", "Extra input: stream_options, in {'temperature': 0}", "stream_options"),
        ("openai-compatible", "stream_options is over the limit, in {'max_tokens': 8000}", "stream_options"),
        ("openai", "Your organization must be verified to generate reasoning summaries.", "reasoning"),
        ("google", 'Invalid JSON payload received. Unknown name "store": Cannot find field.', "store"),
        ("google", "Developer instruction is not enabled for models/gemma", "systemInstruction"),
    ],
)
async def test_only_the_parameter_that_a_refusal_names_is_dropped(provider, message, gone):
    ending, seen = await after(message, provider=provider)
    assert (ending, gone in seen.body) == ("adjusted", False)
    assert (seen.max_tokens, seen.temperature, bool(seen.schema)) == (8000, 0, True)


@pytest.mark.parametrize(
    "refusal",
    [
        Fault("schema"),
        Fault(400),
        Fault(500, "response_format failed"),
        Raw(
            '{"detail": [{"loc": ["body", "response_format"], "msg": "Extra", "input": "temperature"}]}', 422
        ),
    ],
)
async def test_the_format_steps_down_to_json_mode_and_then_to_none(refusal):
    def respond(seen):
        return refusal if "response_format" in seen.body else "{}"

    async with served("openai-compatible", respond) as (model, _):
        replies = [await call(model, GRADING) for _ in range(3)]
    assert [(reply.ending, reply.sent.get("response_format")) for reply in replies] == [
        ("adjusted", {"type": "json_schema"}),
        ("adjusted", {"type": "json_object"}),
        ("complete", None),
    ]
    assert replies[2].sent["temperature"] == 0


async def test_a_schema_that_has_worked_survives_an_unexplained_refusal():
    answers = iter(["{}", Fault(400), "{}"])
    async with served("openai-compatible", lambda _: next(answers)) as (model, vendor):
        assert [(await call(model, GRADING)).ending for _ in range(3)] == ["complete", "rejected", "complete"]
    assert vendor.seen[2].schema


async def test_a_parameter_that_was_not_sent_is_not_blamed():
    assert (await after("temperature is not supported", PLAIN))[0] == "rejected"
