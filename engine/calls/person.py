"""Waits for a person to type a reply.

Unlike a call to a model, this has no timeout, limit, price or retry.
"""

import asyncio
import time

from livingarena.engine.calls.context import RunContext
from livingarena.engine.providers.base import Request
from livingarena.engine.rules.facts import CallEnded, CallStarted
from livingarena.engine.rules.types import Place


async def wait_for_person(run: RunContext, place: Place, name: str, request: Request) -> CallEnded:
    """Waits for the person's text, and saves it as a call.

    If the run stops first, it raises `Halt` instead.
    """
    # The interface shows the turn from the facts, which it gets once they are on disk.
    await run.journal.committed()
    await run.control.check()
    typing = asyncio.create_task(run.endpoints[name].model.complete(request, lambda *_: None))
    halt = asyncio.create_task(run.control.until_halted())
    try:
        await asyncio.wait((typing, halt), return_when=asyncio.FIRST_COMPLETED)
        if not typing.done():
            await run.control.check()
    finally:
        typing.cancel()
        halt.cancel()
    run.save(started := CallStarted(*place, name, time.time(), 0.0, 0.0))
    text = run.scrub.text(typing.result().text)
    run.save(ended := CallEnded(*place, name, started.seq, "complete", 0.0, confirmed=True, text=text))
    return ended
