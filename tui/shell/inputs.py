"""Keys and clicks, taken one at a time.

Textual sends a key to the focused widget at once, and acts on it only when it has bubbled back to the app.
Keys that arrive together would go to a screen that the first of them closes, or to one not yet drawn.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.worker import Worker

_LONGEST_WAIT = 2.0
"""Seconds after which a screen that is never idle gets the next key anyway."""


def is_new_input(event: events.Event) -> bool:
    return isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded


class InputQueue:
    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._waiting: deque[events.Event] = deque()
        self._worker: Worker[None] | None = None

    @property
    def busy(self) -> bool:
        """Whether some input has yet to have its effect."""
        return self._worker is not None and not self._worker.is_finished

    def put(self, event: events.Event) -> None:
        self._waiting.append(event)
        if not self.busy:
            self._worker = self._app.run_worker(self._drain, "input")

    async def _drain(self) -> None:
        while self._waiting:
            if not self._is_idle():
                await self._settle()
            if self._app.return_code is not None:
                break
            event = self._waiting.popleft()
            await self._deliver(event)
            # Moves come in floods, and open nothing.
            if not isinstance(event, events.MouseMove):
                await self._settle()

    def _is_idle(self) -> bool:
        screen = self._app.screen
        nodes = (self._app, *screen.walk_children(with_self=True))
        return screen.is_mounted and not any(node.message_queue_size for node in nodes)

    async def _settle(self) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT
        idle_turns = 0
        # Twice in a row, since a worker that a key started needs a turn of the loop to open its dialog.
        while idle_turns < 2 and self._app.return_code is None:
            # The app gets to this only when it has finished adding and removing screens.
            reached = asyncio.Event()
            self._app.call_later(reached.set)
            await reached.wait()
            overdue = time.monotonic() > deadline and self._app.screen.is_mounted
            idle_turns = idle_turns + 1 if overdue or self._is_idle() else 0
