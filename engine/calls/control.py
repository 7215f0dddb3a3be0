"""Pausing and stopping a run, and the ways in which a step can end without a result."""

import asyncio
from contextlib import suppress
from typing import Literal, NamedTuple

from livingarena.engine.rules.types import Ending, Purpose, Stop, StopCause


class Halt(Exception):
    """The run was stopped, or is out of money or disk. Nothing is decided; resuming goes on from here."""

    def __init__(self, reason: str, cause: StopCause = "fault") -> None:
        super().__init__(reason)
        self.stop = Stop(cause, reason)

    @classmethod
    def of(cls, stop: Stop) -> "Halt":
        return cls(stop.reason, stop.cause)


class Outage(Exception):
    """A model cannot be called. No point is won or lost through it."""


class Undecided(Exception):
    """A working server gave nothing that can be scored. From an answerer, that may be no answer."""

    def __init__(self, model: str, purpose: Purpose, reason: str, ending: Ending | None = None) -> None:
        super().__init__(reason)
        self.ending = ending
        """That of the call, if one call was the cause."""
        self.model = model
        self.purpose = purpose
        self.reason = reason


class Wait(NamedTuple):
    """Something that holds a run up."""

    kind: Literal["retry", "silence", "rate_limit", "token_cap", "budget", "disk"]
    model: str | None
    text: str


class Control:
    def __init__(self) -> None:
        self.halted: Stop | None = None
        """Why no more calls may start."""
        self._halt = asyncio.Event()
        self._running = asyncio.Event()
        self._running.set()

    @property
    def paused(self) -> bool:
        return not self._running.is_set()

    def pause(self) -> None:
        if not self.halted:
            self._running.clear()

    def proceed(self) -> None:
        self._running.set()

    def halt(self, reason: str, cause: StopCause = "fault") -> None:
        self.halted = self.halted or Stop(cause, reason)
        self._halt.set()
        self._running.set()

    async def until_halted(self) -> None:
        await self._halt.wait()

    async def check(self) -> None:
        """Waits out a pause."""
        await self._running.wait()
        if self.halted:
            raise Halt.of(self.halted)


async def sleep_unless(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
