"""The engine's side of the sandbox. There is no other way to run a program."""

import asyncio
import os
from collections.abc import Callable
from typing import NamedTuple

from livingarena.engine.child_process import ChildProcess, ProcessDied
from livingarena.engine.errors import ArenaError
from livingarena.engine.extras import require
from livingarena.engine.paths import sandbox_dir
from livingarena.engine.text import storable

_PASSED_ON = ("SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LD_LIBRARY_PATH")
"""All that the worker gets of the environment, so that it holds no key."""
_PATIENCE = 120.0
"""Seconds after which the worker is taken to be stuck. That is never held against a program."""


class Execution(NamedTuple):
    output: str
    error: str
    """Empty if it ran to its end."""
    dimension: str
    """Empty if it cannot be parsed."""
    python: str
    depends_on: str = ""
    """What the output depends on that differs on a desktop. Empty if nothing was found, or if it failed."""


def check_installed() -> None:
    """Raises `ArenaError` if the sandbox's libraries are missing."""
    require("code", "Running the programs of the code game")


class Sandbox:
    def __init__(self) -> None:
        self._worker: ChildProcess | None = None
        self._turn = asyncio.Lock()

    async def prepare(self, on_progress: Callable[[str, int, int], object] = lambda *_: None) -> ChildProcess:
        """Builds it if need be. Raises `ArenaError`."""
        if self._worker is None:
            check_installed()
            env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
            command = (f"{__package__}.worker", str(sandbox_dir().absolute()))
            try:
                self._worker = await ChildProcess.launch(command, env, on_progress)
            except ProcessDied as error:
                remedy = f"Check that {sandbox_dir()} can be written and has 200 MB free, then try again."
                raise ArenaError(f"The sandbox could not start: {error}.", remedy) from None
        return self._worker

    async def run(self, program: str) -> Execution | None:
        """None if the worker died or stuck twice, which says nothing sure about the program."""
        async with self._turn:
            for _ in range(2):
                worker = await self.prepare()
                try:
                    worker.send(program)
                    async with asyncio.timeout(_PATIENCE):
                        texts = await worker.receive()
                except (ProcessDied, TimeoutError):
                    await self.close()
                except asyncio.CancelledError:
                    # Its late reply would be taken for the next program's.
                    await self.close()
                    raise
                else:
                    return Execution(python=worker.ready, **{key: storable(texts[key]) for key in texts})
            return None

    async def close(self) -> None:
        if worker := self._worker:
            self._worker = None
            await worker.stop()


async def sandbox_version(on_progress: Callable[[str, int, int], object]) -> str:
    worker = await Sandbox().prepare(on_progress)
    await worker.stop()
    return worker.ready
