"""Making calls to a mock."""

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
    """A model and its server. `respond` is a function, or the one answer to give."""
    async with (
        MockVendor(respond if callable(respond) else lambda _: respond) as vendor,
        opened(vendor.settings(provider, **settings)) as model,
    ):
        yield model, vendor


async def call(model, request=PLAIN):
    return await model.complete(request, lambda *_: None)


async def settle(model, request=PLAIN):
    """Every reply up to the first that is no adjustment, within the engine's bound on those."""
    replies = [await call(model, request)]
    while replies[-1].ending == "adjusted" and len(replies) < 20:
        replies.append(await call(model, request))
    return replies


def stream(*events):
    return Raw("".join(f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in events))


def chat(content=None, finish=None, **more):
    return {"choices": [{"delta": {"content": content}, "finish_reason": finish}]} | more


async def reply_to(provider, answer, request=PLAIN, **settings):
    async with served(provider, answer, **settings) as (model, _):
        return await call(model, request)
