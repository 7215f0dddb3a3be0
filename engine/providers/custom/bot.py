"""The `python` provider for a bot that is named by its file or module, and runs in child processes.

A plain function gets one process for each concurrent call, so that it is always called on the thread that
loaded it. An async function handles all its calls in one process.
"""

import asyncio
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from livingarena.engine.child_process import ProcessDied
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import UNBILLED, OnProgress, OnText, Reply, Request
from livingarena.engine.providers.custom.answers import reply_from, timed_out, wrong_signature
from livingarena.engine.providers.custom.process import BotProcess
from livingarena.engine.providers.custom.worker import SIGNATURE, Message
from livingarena.engine.providers.secrets import Scrubber
from livingarena.engine.text import duration, guess

LONGEST_LOAD = 600.0
"""Seconds that a bot may take to load, unless its timeout is longer."""


class BotModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.sources: dict[str, str] = {}
        """The SHA-256 of each of the user's own source files that the bot has loaded, by absolute path."""
        self.environment: dict[str, str] = {}
        """The environment variables that the bot set while it loaded, for example from a .env file."""
        self._spec = spec
        self._seconds = spec.timeout or spec.kind.timeout
        self._processes: list[BotProcess] = []
        self._starting = asyncio.Lock()
        self._edited_file = ""

    async def prepare(self, on_progress: OnProgress) -> None:
        on_progress(f"Loading {Path(self._spec.model).name}", 0, 0)
        self._folder = str(Path.cwd())
        self._scrub = Scrubber([self._spec])
        await self._process_with_room()

    async def preflight(self) -> Reply | None:
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            process = await self._process_with_room()
        except ArenaError as error:
            # Neither of these endings is ever scored as a miss, which is right: the bot never saw the
            # question.
            if any(other.is_usable for other in self._processes):
                detail = f"The bot cannot be loaded twice at once, so set concurrency = 1. {error.cause}"
                return Reply("unknown_model", usage=UNBILLED, detail=detail)
            return Reply("unreachable", usage=UNBILLED, detail=error.cause)
        waited = clock() - began
        return replace(await self._ask(process, request, on_text), waited=waited)

    async def _ask(self, process: BotProcess, request: Request, on_text: OnText) -> Reply:
        try:
            async with asyncio.timeout(self._seconds):
                outcome = await process.exchange({"question": request.user})
        except TimeoutError:
            return timed_out(self._seconds)
        except ProcessDied as death:
            return Reply("failed", detail=str(death))
        self._note_sources(outcome)
        if self._edited_file:
            detail = f"{self._edited_file} was edited during the run, so answers would come from two versions"
            return Reply("unknown_model", usd=outcome.get("usd"), detail=detail)
        return reply_from(outcome, on_text)

    async def close(self) -> None:
        processes, self._processes = self._processes, []
        await asyncio.gather(*(process.stop() for process in processes))

    async def _process_with_room(self) -> BotProcess:
        """Returns a process that can take a call now, and starts one if need be. Raises `ArenaError`."""
        if process := self._idle():
            return process
        # Processes start one at a time, since loading may build an index or a cache on disk.
        async with self._starting:
            return self._idle() or await self._start()

    def _idle(self) -> BotProcess | None:
        return next((process for process in self._processes if process.has_room), None)

    async def _start(self) -> BotProcess:
        if self._spec.calls_at_once == 1:
            # A process that was killed may hold a lock or a port until it is gone.
            await self.close()
        self._processes = [process for process in self._processes if not process.ended.is_set()]
        process, limit = BotProcess(self._print), max(LONGEST_LOAD, self._seconds)
        try:
            await process.start(self._folder)
            self._processes.append(process)
            async with asyncio.timeout(limit):
                loaded = await process.load(self._spec.model)
        except TimeoutError:
            raise self._cannot_load(f"it was still loading after {duration(limit)}") from None
        except (OSError, ProcessDied) as error:
            raise self._cannot_load(str(error)) from None
        self.environment |= loaded["environment"]
        self._scrub.add_environment(loaded["environment"])
        if "refused" in loaded:
            await process.stop()
            raise self._refusal(loaded["refused"])
        self._note_sources(loaded)
        return process

    def _note_sources(self, message: Message) -> None:
        for file, digest in message.get("sources", {}).items():
            if self.sources.setdefault(file, digest) != digest:
                self._edited_file = file

    def _refusal(self, reason: Message) -> ArenaError:
        file, _, wanted = self._spec.model.rpartition(":")
        if "functions" in reason:
            return ArenaError(
                f'{file} has no function "{wanted}".', f"{guess(wanted, reason['functions'])}{SIGNATURE}"
            )
        return self._cannot_load(reason["error"]) if "error" in reason else wrong_signature(self._spec)

    def _cannot_load(self, why: str) -> ArenaError:
        return ArenaError(
            f"Cannot load {self._spec.model}: {self._scrub.detail(why).rstrip('.')}.",
            "Fix that and try again. Code that should run only when the file is a script belongs under "
            '`if __name__ == "__main__":`.',
        )

    def _print(self, text: str) -> None:
        if sys.stderr:
            with suppress(OSError, ValueError):
                sys.stderr.write(self._scrub.text(text))
