"""The CPU of one call through each adapter, against the bare SDK.

The bare SDK streams its typed events on aiohttp and joins the text. The server runs in another process.
Prompts are 3 KB, and 50 calls are in flight. A short reply comes in two pieces and one packet; a long one
in 200 pieces, 2 ms apart. The two sides take turns, and each figure is the least of its turns.
"""

import argparse
import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial

from harness.servers import WIRES, Say, in_subprocess
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.registry import open_model

SYSTEM, USER = "Answer well. " * 200, "What is 7 x 13? " * 25
REPLIES = {"short": Say("It is 91. " * 20), "long": Say("nine " * 200, chunks=200, pause=0.002)}
IN_FLIGHT = 50


def respond(seen):
    return REPLIES[seen.model]


async def bare_chat(client, model):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": USER}]
    stream = await client.chat.completions.create(
        model=model, messages=messages, max_tokens=999, stream=True, stream_options={"include_usage": True}
    )
    return "".join([chunk.choices[0].delta.content or "" async for chunk in stream if chunk.choices])


async def bare_responses(client, model):
    stream = await client.responses.create(
        model=model, instructions=SYSTEM, input=USER, max_output_tokens=999, stream=True
    )
    return "".join([event.delta async for event in stream if event.type == "response.output_text.delta"])


async def bare_messages(client, model):
    stream = await client.messages.create(
        model=model, system=SYSTEM, messages=[{"role": "user", "content": USER}], max_tokens=999, stream=True
    )
    return "".join([event.delta.text async for event in stream if event.type == "content_block_delta"])


async def bare_gemini(client, model):
    config = {"system_instruction": SYSTEM, "max_output_tokens": 999}
    stream = await client.models.generate_content_stream(model=model, contents=USER, config=config)
    return "".join([chunk.text or "" async for chunk in stream])


def bare_sdk(provider, address):
    """Returns the provider's own SDK client, and the function that makes a call with it."""
    if provider == "google":
        from google import genai

        options = {"base_url": address, "api_version": "v1beta"}
        return genai.Client(api_key="dummy", vertexai=False, http_options=options).aio, bare_gemini
    if provider == "anthropic":
        from anthropic import AsyncAnthropic, DefaultAioHttpClient

        client = AsyncAnthropic(api_key="dummy", base_url=address, http_client=DefaultAioHttpClient())
        return client, bare_messages
    from openai import AsyncOpenAI, DefaultAioHttpClient

    client = AsyncOpenAI(api_key="dummy", base_url=address, http_client=DefaultAioHttpClient())
    return client, bare_responses if provider == "openai" else bare_chat


async def adapted(model):
    return (await model.complete(Request("answer", SYSTEM, USER, 999), lambda *_: None)).text


async def cpu_ms(call, expected, calls_per_caller):
    async def caller():
        for _ in range(calls_per_caller):
            assert await call() == expected

    start = time.process_time()
    await asyncio.gather(*(caller() for _ in range(IN_FLIGHT)))
    return (time.process_time() - start) * 1000 / (calls_per_caller * IN_FLIGHT)


async def compare(settings, repeats):
    spec = ModelSpec.model_validate(settings)
    async with AsyncExitStack() as stack:
        client, bare = bare_sdk(spec.provider, spec.address)
        await stack.enter_async_context(client)
        model = open_model(spec)
        await model.prepare(lambda *_: None)
        stack.push_async_callback(model.close)
        sides = (partial(adapted, model), partial(bare, client, spec.model))
        calls_per_caller = 6 if spec.model == "short" else 1
        times = [
            [await cpu_ms(side, REPLIES[spec.model].text, calls_per_caller) for side in sides]
            for _ in range(repeats)
        ]
    return [min(side) for side in zip(*times, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="Chat Completions alone")
    providers = ["openai-compatible"] if parser.parse_args().quick else WIRES
    print(f"{'ms of CPU a call':<26}{'adapter':>9}{'bare SDK':>10}{'ratio':>7}")
    with in_subprocess("benchmarks.peer_stream:respond") as server:
        for provider in providers:
            for reply in REPLIES:
                ours, bare = asyncio.run(compare(server.settings(provider, reply), repeats=3))
                print(
                    f"{provider + ', ' + reply:<26}{ours:>9.2f}{bare:>10.2f}{ours / bare:>7.2f}", flush=True
                )


if __name__ == "__main__":
    main()
