"""The child process that downloads, loads and runs one local model.

xllamacpp holds the GIL for the seconds that a load takes, prints to the terminal, and aborts on a damaged
file. In a separate process, none of that affects the app or the calls in flight.

Each message is a line of JSON. The parent sends `{call, body}`, which also cancels any earlier call; a null
body only cancels. The child sends `{progress}`, then `{ready}` or `{refused}`, and then `{call, chunk}` for
each chunk, with a null chunk to end each call.
"""

import json
import os
import queue
import sys
import threading
import time
from pathlib import Path
from typing import Any

from livingarena.engine.child_process import line_to_parent
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.local import runtime
from livingarena.engine.providers.local.sources import source_of


class _Parent:
    def __init__(self) -> None:
        self.send = line_to_parent()
        self.calls: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.wanted = 0
        self._reported = ("", 0.0)
        threading.Thread(target=self._listen, daemon=True).start()

    def progress(self, what: str, done: int, total: int) -> None:
        last, when = self._reported
        if what != last or done == total or time.monotonic() - when > 0.2:
            self._reported = (what, time.monotonic())
            self.send(progress=[what, done, total])

    def _listen(self) -> None:
        with os.fdopen(0, "rb", closefd=False) as lines:
            for line in lines:
                message = json.loads(line)
                self.wanted = message["call"]
                self.calls.put(message)
        # End of input means that the parent has exited.
        os._exit(0)


def _model_file(model: str, parent: _Parent) -> Path:
    source = source_of(model)
    if isinstance(source, Path):
        return source
    if cached := source.cached():
        return cached
    from livingarena.engine.providers.local.hub import fetch

    return fetch(source, parent.progress)


def _answer(server: Any, parent: _Parent, call: int, body: dict[str, Any] | None) -> None:
    def forward(chunk: Any) -> bool:
        parent.send(call=call, chunk=chunk)
        return parent.wanted != call

    if body and parent.wanted == call:
        try:
            server.handle_chat_completions(body, forward)
        except (RuntimeError, ValueError) as error:
            # The chat template refused the messages.
            forward({"error": {"code": 400, "message": str(error)}})
        parent.send(call=call, chunk=None)


def main(model: str, context: str) -> None:
    parent = _Parent()
    try:
        path = _model_file(model, parent)
        parent.progress(f"Loading {path.stem}", 0, 0)
        try:
            server = runtime.load(path, int(context))
        except RuntimeError:
            # llama.cpp has logged why.
            sys.exit(1)
    except ArenaError as error:
        parent.send(refused=[error.cause, error.remedy])
        return
    parent.send(ready=path.name)
    while True:
        _answer(server, parent, **parent.calls.get())


if __name__ == "__main__":
    main(*sys.argv[1:])
