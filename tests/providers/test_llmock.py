"""Tests each adapter against llmock, an independent mock of the vendors' APIs."""

import json

import pytest

from harness.servers import WIRES
from tests.providers.calls import GRADING, call, opened

_PREFIXES = {"anthropic": "/anthropic", "google": "/gemini"}


@pytest.fixture(params=WIRES)
async def model(request, llmock):
    address = llmock.url + _PREFIXES.get(request.param, "/v1")
    async with opened({"provider": request.param, "model": "any-model", "base_url": address}) as model:
        yield model


async def test_a_reply_is_read(model, llmock):
    assert await model.preflight() is None
    llmock.reply("Seven times thirteen is 91.")
    reply = await call(model)
    assert (reply.ending, reply.text.strip()) == ("complete", "Seven times thirteen is 91.")
    assert reply.usage.input and reply.usage.output


@pytest.mark.parametrize("model", ["openai", "google", "openai-compatible"], indirect=True)
async def test_the_schema_is_understood(model):
    reply = await call(model, GRADING)
    assert json.loads(reply.text)["verdict"] in ("CORRECT", "WRONG")


@pytest.mark.parametrize("fault", ["disconnect", "truncate", "corrupt"])
async def test_a_broken_stream_is_never_complete(model, llmock, fault):
    getattr(llmock, fault)(after_chunks=2)
    assert (await call(model)).ending == "failed"


async def test_errors_have_their_endings(model, llmock):
    llmock.rate_limit(retry_after=2).fail(401).fail(503).context_overflow()
    replies = [await call(model) for _ in range(4)]
    assert [reply.ending for reply in replies] == ["rate_limited", "bad_key", "failed", "rejected"]
    assert replies[0].retry_after == 2
    assert len(llmock.requests) == 4
