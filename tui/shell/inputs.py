"""A queue that delivers keys and clicks one at a time.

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
"""The most seconds that an input waits for a busy screen before it is delivered anyway."""


def is_new_input(event: events.Event) -> bool:
    return isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded


class InputQueue:
    """Holds each input event until the one before it has had its effect."""

    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._waiting: deque[events.Event] = deque()
        self._worker: Worker[None] | None = None

    @property
    def busy(self) -> bool:
        """Whether any input is still waiting or being handled."""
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
            # Mouse moves are frequent and never open a screen, so there is no need to wait.
            if not isinstance(event, events.MouseMove):
                await self._settle()

    def _is_idle(self) -> bool:
        screen = self._app.screen
        nodes = (self._app, *screen.walk_children(with_self=True))
        return screen.is_mounted and not any(node.message_queue_size for node in nodes)

    async def _settle(self) -> None:
        """Waits until the app and the top screen have no messages left to handle."""
        deadline = time.monotonic() + _LONGEST_WAIT
        idle_turns = 0
        # The screen must be idle twice in a row, since a new worker needs one loop turn to open a dialog.
        while idle_turns < 2 and self._app.return_code is None:
            # The app runs this callback only when it has finished adding and removing screens.
            reached = asyncio.Event()
            self._app.call_later(reached.set)
            await reached.wait()
            overdue = time.monotonic() > deadline and self._app.screen.is_mounted
            idle_turns = idle_turns + 1 if overdue or self._is_idle() else 0
