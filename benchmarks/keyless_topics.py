"""Puts the keyless game's topics to its smaller player as questions, and prints the replies for labelling.

No model asks or judges, so this is far quicker than games. A miss is a hit only if those two get it right.

    python -m benchmarks.keyless_topics [--topics N]
"""

import argparse
import asyncio

from livingarena.engine.config.presets import keyless_arena
from livingarena.engine.prompts import Prompts, load_prompts
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.local.model import LocalModel
from livingarena.engine.subjects.topics import topic


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--topics", type=int, default=20)
    options, arena = parser.parse_args(), keyless_arena()
    model, prompts = LocalModel(arena.spec(arena.players[1])), Prompts(load_prompts({}), 1, short=True)
    try:
        for seed in range(options.topics):
            question = f"What is {topic(seed)}?"
            request = Request("answer", *prompts.answer(question), 400, seed=seed)
            print(question, repr((await model.complete(request, lambda *_: None)).text), flush=True)
    finally:
        await model.close()


if __name__ == "__main__":
    asyncio.run(main())
