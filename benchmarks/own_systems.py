"""The CPU time that one call to a Python bot costs, in LivingArena's process and in the bot's together."""

import asyncio
import os
import tempfile
import time
from pathlib import Path

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.registry import open_model

CALLS = 5000
BOT = """
def plain(question):
    return "Final answer: 42"

async def awaited(question):
    return "Final answer: 42"
"""


def _cpu_seconds() -> float:
    """Returns the CPU seconds of this process and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


async def _seconds_for(model_name: str, calls: int) -> float:
    began = _cpu_seconds()
    model = open_model(ModelSpec(provider="python", model=model_name))
    await model.prepare(lambda *_: None)
    for _ in range(calls):
        reply = await model.complete(Request("answer", "", "What is 6 × 7?", 100), lambda *_: None)
        assert reply.ending == "complete", reply.detail
    await model.close()
    return _cpu_seconds() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bot = Path(folder, "bot.py")
        bot.write_text(BOT, encoding="utf-8")
        asyncio.run(_seconds_for(f"{bot}:plain", 1))
        for function in ("plain", "awaited"):
            start, total = (asyncio.run(_seconds_for(f"{bot}:{function}", calls)) for calls in (0, CALLS))
            print(
                f"{function}: {start * 1000:.0f} ms to start, {(total - start) / CALLS * 1000:.3f} ms a call"
            )


if __name__ == "__main__":
    main()
