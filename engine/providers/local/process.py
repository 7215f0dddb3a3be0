"""The parent's side of a model's child process. `worker` describes the messages."""

import asyncio
import contextlib
import json
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import OnProgress
from livingarena.engine.text import one_line

_DEFAULTS = {
    # OpenMP's threads spin for milliseconds while they wait for each other, which is ruinous on busy cores.
    "GOMP_SPINCOUNT": "1000",
    "OPENBLAS_NUM_THREADS": "1",
}
_LONGEST_LINE = 2**24


class ProcessDied(Exception):
    """The process ended. The message says why, as far as that is known."""


class ModelProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._input, self._output = process.stdin, process.stdout
        self._log = asyncio.create_task(_last_lines(process.stderr))
        self._call = 0
        self.file = ""

    @classmethod
    async def start(cls, model: str, context: int, on_progress: OnProgress) -> "ModelProcess":
        """Returns once the model is loaded."""
        fixed = {"HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        pipe = asyncio.subprocess.PIPE
        worker = cls(
            await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.worker", model, str(context)),
                env={**_DEFAULTS, **os.environ, **fixed},
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                limit=_LONGEST_LINE,
            )
        )
        try:
            while "progress" in (message := await worker._receive()):
                on_progress(*message["progress"])
            if "refused" in message:
                raise ArenaError(*message["refused"])
        except BaseException:
            await worker.stop()
            raise
        worker.file = message["ready"]
        return worker

    async def call(self, body: Mapping[str, Any], on_chunk: Callable[[Any], None]) -> None:
        self._send(body)
        try:
            while True:
                message = await self._receive()
                # What is left of a cancelled call is dropped.
                if message["call"] == self._call:
                    if message["chunk"] is None:
                        return
                    on_chunk(message["chunk"])
        except BaseException:
            self._send(None)
            raise

    async def stop(self) -> None:
        """Kills the process. An interrupted download or conversion can be continued later."""
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        self._input.close()
        await self._process.wait()
        await self._log

    def _send(self, body: Mapping[str, Any] | None) -> None:
        self._call += 1
        if not self._input.is_closing():
            self._input.write(json.dumps({"call": self._call, "body": body}).encode() + b"\n")

    async def _receive(self) -> Any:
        line = await self._output.readline()
        if line.endswith(b"\n"):
            return json.loads(line)
        code = await self._process.wait()
        lines = await asyncio.shield(self._log)
        # llama.cpp gives the cause first, and then each step that failed because of it.
        cause = next((line for line in lines if re.search("error loading|GGML_ASSERT", line)), None)
        cause = cause or (lines[-1] if lines else f"its process ended with code {code}")
        raise ProcessDied(one_line(re.sub(r"^[\d.]+ E ", "", cause), 400).rstrip("."))


async def _last_lines(stream: asyncio.StreamReader) -> deque[str]:
    lines: deque[str] = deque(maxlen=100)
    async for line in stream:
        if text := line.decode(errors="replace").strip():
            lines.append(text)
    return lines
