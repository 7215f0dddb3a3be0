"""Saves facts to the session in batches. Facts that arrive during one commit all go into the next."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from livingarena.engine.calls.control import Control, Halt
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import Fact
from livingarena.engine.sessions.writer import Writer

OnFacts = Callable[[Sequence[Fact]], object]
"""A callback that receives facts once they are on disk, in order, on the engine's thread."""

PATIENCE = 10.0
"""Seconds for which a failed write is retried, while the paid replies are held in memory."""


class Journal:
    """Queues a run's facts, and commits them without blocking the event loop."""

    def __init__(self, writer: Writer, control: Control, on_facts: OnFacts) -> None:
        self.trouble: str | None = None
        """The error that is delaying a write while it is retried, or None."""
        self.broken: str | None = None
        """The error for which saving was abandoned, or None."""
        self._writer = writer
        self._control = control
        self._on_facts = on_facts
        self._pending: list[Fact] = []
        self._unsaved: list[Fact] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._flusher: asyncio.Task[None] | None = None
        self._disk = ThreadPoolExecutor(1, "session")

    def save(self, fact: Fact) -> None:
        self._pending.append(self._writer.number(fact))
        if self._flusher is None and not self.broken:
            self._flusher = asyncio.create_task(self._flush())

    async def committed(self) -> None:
        """Waits until every fact saved so far is on disk. Raises `Halt` if saving has failed."""
        if self._flusher:
            self._waiting.append(done := asyncio.get_running_loop().create_future())
            await done
        if reason := self._writer.lost or self.broken:
            raise Halt(str(reason))

    async def close(self) -> None:
        while self._flusher:
            await asyncio.shield(self._flusher)
        # The disk may have space again by now, so try once more to save the replies held in memory.
        if self._unsaved and await self._write(batch := self._unsaved + self._pending, patience=0.0):
            self._on_facts(batch)
        self._disk.shutdown()

    async def _flush(self) -> None:
        try:
            while self._pending or self._waiting:
                batch, self._pending = self._pending, []
                waiting, self._waiting = self._waiting, []
                try:
                    if batch and not self.broken and await self._write(batch, PATIENCE):
                        self._on_facts(batch)
                    else:
                        self._unsaved += batch
                except Exception as error:
                    self._give_up(f"Cannot save to {self._writer.path}: {error!r}.")
                    raise
                finally:
                    for done in waiting:
                        if not done.done():
                            done.set_result(None)
        finally:
            self._flusher = None
            for done in self._waiting:
                if not done.done():
                    done.set_result(None)

    async def _write(self, batch: list[Fact], patience: float) -> bool:
        """Commits a batch, retrying for `patience` seconds, and returns whether it was saved."""
        deadline = time.monotonic() + patience
        while True:
            try:
                # Only the commit runs on the disk thread. An insert there would wait for the GIL on every
                # row.
                self._writer.insert(batch)
                await asyncio.get_running_loop().run_in_executor(self._disk, self._writer.commit)
            except ArenaError as error:
                self._give_up(str(error))
                return False
            except sqlite3.OperationalError as error:
                self._writer.rollback()
                self.trouble = f"Cannot save to {self._writer.path}: {error}. Free some disk space."
                if time.monotonic() >= deadline:
                    self._give_up(self.trouble)
                    return False
                await asyncio.sleep(PATIENCE / 20)
            else:
                self.trouble = None
                if self._writer.lost:
                    self._control.halt(str(self._writer.lost))
                return True

    def _give_up(self, reason: str) -> None:
        self.broken = reason
        self._control.halt(reason)
