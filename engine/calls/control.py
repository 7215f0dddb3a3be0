"""Pausing and stopping a run, and the ways in which a step can end without a result."""

import asyncio
from contextlib import suppress
from typing import Literal, NamedTuple

from livingarena.engine.rules.types import Ending, Purpose, Stop, StopCause


class Halt(Exception):
    """Ends the run, because it was stopped or is out of money or disk space.

    The interrupted step stays undecided, and resuming continues from it.
    """

    def __init__(self, reason: str, cause: StopCause = "fault") -> None:
        super().__init__(reason)
        self.stop = Stop(cause, reason)

    @classmethod
    def of(cls, stop: Stop) -> "Halt":
        return cls(stop.reason, stop.cause)


class Outage(Exception):
    """Raised when a model cannot be called. No point is won or lost because of an outage."""


class Undecided(Exception):
    """Raised when a working server returns nothing that can be scored.

    If the model is the answerer, that may be scored as no answer.
    """

    def __init__(self, model: str, purpose: Purpose, reason: str, ending: Ending | None = None) -> None:
        super().__init__(reason)
        self.ending = ending
        """How the call ended, if a single call was the cause."""
        self.model = model
        self.purpose = purpose
        self.reason = reason


class Wait(NamedTuple):
    """A reason why a run is being delayed, with a sentence to show the user."""

    kind: Literal["retry", "silence", "rate_limit", "token_cap", "budget", "disk"]
    model: str | None
    text: str


class Control:
    """The switch by which a run is paused, continued or stopped."""

    def __init__(self) -> None:
        self.halted: Stop | None = None
        """Why the run was stopped, so that no more calls may start. None until then."""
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
        """Waits while the run is paused, and raises `Halt` if it has been stopped."""
        await self._running.wait()
        if self.halted:
            raise Halt.of(self.halted)


async def sleep_unless(event: asyncio.Event, seconds: float) -> None:
    """Sleeps for `seconds`, but wakes early if `event` is set."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
