"""Requests that a cache must not answer."""

import json
from dataclasses import replace

import pytest

from harness.servers import WIRES, Fault, MockVendor, Raw
from tests.providers.calls import PLAIN, call, opened, served, settle

AGAIN = replace(PLAIN, nonce="0a1b2c3d")


@pytest.mark.parametrize("provider", WIRES)
async def test_each_nonce_makes_another_body_with_the_same_prompt(provider):
    async with served(provider, "91") as (model, vendor):
        for request in (AGAIN, replace(PLAIN, nonce="ffff0000"), PLAIN):
            assert (await call(model, request)).text == "91"
    assert {(seen.system, seen.user) for seen in vendor.seen} == {(PLAIN.system, PLAIN.user)}
    assert len({json.dumps(seen.body) for seen in vendor.seen}) == 3
    assert [seen.headers.get("cache-control") for seen in vendor.seen] == ["no-cache", "no-cache", None]


async def test_the_users_own_field_and_header_stay():
    settings = {"extra_body": {"user": "evals"}, "headers": {"Cache-Control": "no-store"}}
    async with served("openai-compatible", "91", **settings) as (model, vendor):
        await call(model, AGAIN)
    (seen,) = vendor.seen
    assert (seen.body["user"], seen.headers["cache-control"]) == ("evals", "no-store")
    assert AGAIN.nonce in seen.body["prompt_cache_key"]


@pytest.mark.parametrize(
    ("provider", "words"),
    [
        ("openai-compatible", "Unrecognized request argument supplied: user"),
        ("openai-compatible", "Bad request"),
        ("openai", "Unknown parameter: 'prompt_cache_key'."),
        ("anthropic", "stop_sequences: Extra inputs are not permitted"),
        ("google", "stopSequences is not supported for this model"),
    ],
)
async def test_a_refused_nonce_is_dropped_and_nothing_else_is(provider, words):
    def respond(seen):
        return Fault(400, words) if AGAIN.nonce in json.dumps(seen.body) else "91"

    async with served(provider, respond) as (model, vendor):
        adjusted, reply = await settle(model, AGAIN)
    assert "may answer them from its cache" in adjusted.detail and reply.text == "91"
    assert vendor.seen[-1].headers["cache-control"] == "no-cache"


async def test_a_service_gets_the_header():
    async with MockVendor(lambda _: Raw("91", headers={"content-type": "text/plain"})) as vendor:
        body = {"model": "any", "messages": [{"role": "user", "content": "$question"}]}
        table = {"provider": "http", "base_url": f"{vendor.url}/v1/chat/completions", "body": body}
        async with opened(table) as model:
            assert [(await call(model, request)).text for request in (AGAIN, PLAIN)] == ["91", "91"]
    assert [seen.headers.get("cache-control") for seen in vendor.seen] == ["no-cache", None]
