"""The engine's interface to the sandbox, and the only way in which a program is ever run."""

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
"""The only environment variables that the worker process gets, so that it holds no API key."""
_PATIENCE = 120.0
"""Seconds after which the worker is taken to be stuck. That never counts against the program."""


class Execution(NamedTuple):
    """The result of running one program in the sandbox."""

    output: str
    error: str
    """Why the program failed, or an empty string if it ran to its end."""
    dimension: str
    """The program's dimension, or an empty string if it does not parse."""
    python: str
    depends_on: str = ""
    """The machine-dependent thing on which the output depends.

    Empty if there is none, or the program failed.
    """


def check_installed() -> None:
    """Raises `ArenaError` if the sandbox's libraries are missing."""
    require("code", "Running the programs of the code game")


class Sandbox:
    """Runs programs one at a time in a worker process, which is restarted if it dies."""

    def __init__(self) -> None:
        self._worker: ChildProcess | None = None
        self._lock = asyncio.Lock()

    async def prepare(self, on_progress: Callable[[str, int, int], object] = lambda *_: None) -> ChildProcess:
        """Starts the worker process, and builds the sandbox first if need be. Raises `ArenaError`."""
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
        """Runs a program.

        Returns None if the worker died or hung twice, which may not be the program's fault.
        """
        async with self._lock:
            for _ in range(2):
                worker = await self.prepare()
                try:
                    worker.send(program)
                    async with asyncio.timeout(_PATIENCE):
                        texts = await worker.receive()
                except (ProcessDied, TimeoutError):
                    await self.close()
                except asyncio.CancelledError:
                    # The worker is stopped, or its late reply would be taken for the next program's.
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
