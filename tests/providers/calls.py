"""Helpers for making calls through an adapter to a mock server."""

import json
from contextlib import asynccontextmanager

from harness.servers import MockVendor, Raw
from livingarena.engine.calls.replies import vote_schema
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.registry import open_model
from livingarena.engine.subjects.paper import PAPER

KEY = "dummy-key-for-test-0042"
SCHEMA = vote_schema("grade", PAPER)
PLAIN = Request("answer", "Answer briefly.", "What is 7 × 13?", 8000)
GRADING = Request("grade", "Grade it in JSON.", "Is it 91?", 8000, SCHEMA, temperature=0.0)


@asynccontextmanager
async def opened(settings):
    model = open_model(ModelSpec.model_validate(settings))
    await model.prepare(lambda *_: None)
    try:
        yield model
    finally:
        await model.close()


@asynccontextmanager
async def served(provider, respond, **settings):
    """Yields an adapter and its mock server. `respond` is a function of the request, or a fixed answer."""
    async with (
        MockVendor(respond if callable(respond) else lambda _: respond) as vendor,
        opened(vendor.settings(provider, **settings)) as model,
    ):
        yield model, vendor


async def call(model, request=PLAIN):
    return await model.complete(request, lambda *_: None)


async def settle(model, request=PLAIN):
    """Calls until the adapter stops adjusting its parameters, at most 20 times, and returns every reply."""
    replies = [await call(model, request)]
    while replies[-1].ending == "adjusted" and len(replies) < 20:
        replies.append(await call(model, request))
    return replies


def stream(*events):
    return Raw(
        "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)
    )


def chat(content=None, finish=None, **more):
    return {"choices": [{"delta": {"content": content}, "finish_reason": finish}]} | more


async def reply_to(provider, answer, request=PLAIN, **settings):
    async with served(provider, answer, **settings) as (model, _):
        return await call(model, request)
