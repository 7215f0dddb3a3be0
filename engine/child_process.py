"""A child process that exchanges lines of JSON with its parent.

The child starts by sending `{progress}` any number of times, and then `{ready}` or `{refused}`. Later
messages are defined by each kind of child.
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from livingarena.engine.errors import ArenaError

_LONGEST_LINE = 2**24


class ProcessDied(Exception):
    """Raised when the child process has ended. The message says why, as far as that is known."""


class ChildProcess:
    """The parent's handle on a child process."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._input, self._output = process.stdin, process.stdout
        self._log = asyncio.create_task(_last_lines(process.stderr))
        self.ready = ""
        """The value of the child's `ready` message."""

    @classmethod
    async def launch(
        cls, command: Sequence[str], env: Mapping[str, str], on_progress: Callable[[str, int, int], object]
    ) -> Self:
        """Starts a child, and returns once it is ready.

        `command` is a Python module's name and its arguments.
        """
        pipe = asyncio.subprocess.PIPE
        child = cls(
            await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", *command),
                env={**env, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                limit=_LONGEST_LINE,
            )
        )
        try:
            while "progress" in (message := await child.receive()):
                on_progress(*message["progress"])
            if "refused" in message:
                raise ArenaError(*message["refused"])
        except BaseException:
            await child.stop()
            raise
        child.ready = message["ready"]
        return child

    async def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        self._input.close()
        await self._process.wait()
        await self._log

    def send(self, message: object) -> None:
        if not self._input.is_closing():
            self._input.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Any:
        """Returns the child's next message. Raises `ProcessDied` if the child has ended."""
        line = await self._output.readline()
        if line.endswith(b"\n"):
            return json.loads(line)
        code = await self._process.wait()
        lines = await asyncio.shield(self._log)
        raise ProcessDied(self._cause(lines) if lines else f"its process ended with code {code}")

    def _cause(self, log: Sequence[str]) -> str:
        """Picks, from the end of the child's log, the text that explains why it died."""
        return log[-1][:400].rstrip(".")


def line_to_parent() -> Callable[..., None]:
    """Sets up the child's side of the pipe, and returns the function that sends a message to the parent."""
    # Ctrl+C reaches the whole process group, and what it means is for the parent to decide.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints goes to the log, not into the messages.
    out = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    return lambda **message: print(json.dumps(message), file=out, flush=True)


async def _last_lines(stream: asyncio.StreamReader) -> deque[str]:
    lines: deque[str] = deque(maxlen=100)
    async for line in stream:
        if text := line.decode(errors="replace").strip():
            lines.append(text)
    return lines
