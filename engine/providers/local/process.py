"""The parent's handle on a local model's child process. `worker` describes the messages."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from livingarena.engine.child_process import ChildProcess
from livingarena.engine.providers.base import OnProgress
from livingarena.engine.text import one_line

_DEFAULTS = {
    # OpenMP's threads spin for milliseconds while they wait for each other, which is ruinous on busy cores.
    "GOMP_SPINCOUNT": "1000",
    "OPENBLAS_NUM_THREADS": "1",
}


class ModelProcess(ChildProcess):
    """The process that runs one local model. Its `ready` value is the name of the model's file.

    It is safe to stop during a download or a conversion, which resumes next time.
    """

    _call = 0

    @classmethod
    async def start(cls, model: str, context: int, on_progress: OnProgress) -> "ModelProcess":
        env = {**_DEFAULTS, **os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"}
        return await cls.launch((f"{__package__}.worker", model, str(context)), env, on_progress)

    async def call(self, body: Mapping[str, Any], on_chunk: Callable[[Any], None]) -> None:
        self._request(body)
        try:
            while True:
                message = await self.receive()
                # Chunks that are left over from a cancelled call are dropped.
                if message["call"] == self._call:
                    if message["chunk"] is None:
                        return
                    on_chunk(message["chunk"])
        except BaseException:
            self._request(None)
            raise

    def _request(self, body: Mapping[str, Any] | None) -> None:
        self._call += 1
        self.send({"call": self._call, "body": body})

    def _cause(self, log: Sequence[str]) -> str:
        # llama.cpp gives the cause first, and then each step that failed because of it.
        cause = next((line for line in log if re.search("error loading|GGML_ASSERT", line)), log[-1])
        return one_line(re.sub(r"^[\d.]+ E ", "", cause), 400).rstrip(".")
