"""A run: one job on one session, on a thread and a loop of its own. Any thread may watch and steer it."""

import asyncio
import json
import threading
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Control, Halt, Outage, Wait
from livingarena.engine.calls.endpoint import Health
from livingarena.engine.calls.journal import OnFacts
from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.workload import Workload
from livingarena.engine.errors import ArenaError
from livingarena.engine.play import opening
from livingarena.engine.play.readiness import check_newcomer, get_ready
from livingarena.engine.providers.base import OnProgress
from livingarena.engine.providers.registry import OpenModel, open_model
from livingarena.engine.rules.facts import Fact, RunEnded
from livingarena.engine.rules.types import Place, RoundKey, Stop
from livingarena.engine.sessions.call_sums import unsaved_sums
from livingarena.engine.sessions.library import delete_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import dollars

_T = TypeVar("_T")
Job = Callable[[RunContext], Awaitable[_T]]
"""The work of a run. A job raises `Halt` to stop the run early, so that it can be resumed."""

STOPPED = Stop("user", "You stopped the run.")


class Preparing(NamedTuple):
    """The progress of getting the models ready, such as a download."""

    what: str
    done: int
    total: int
    """The amount of which `done` is a part, or 0 if unknown."""


class PartialReply(NamedTuple):
    """What a call in flight has streamed so far."""

    place: Place
    model: str
    text: str
    thinking: str


class Run(Generic[_T]):
    """One job on one session. Call `start`, and then `result` to wait for the job's value."""

    def __init__(
        self,
        path: Path,
        job: Job[_T],
        arena: Arena,
        workload: Workload | None = None,
        ceiling: float | None = None,
        dispensable: Collection[str] = (),
        is_open_ended: bool = False,
    ) -> None:
        """Locks the session for writing, and creates it if need be. `Plan` describes the arguments."""
        self._opened = opening.open_for_run(path, arena, workload, ceiling)
        self._writer = self._opened.writer
        self.path = path
        self.arena = self._opened.arena
        self.limit = self._opened.limit
        self.outlook = self._opened.outlook
        """What has changed since the session's last run, and what that will cost. Empty if nothing has."""
        self.plays = workload is None
        self.started = False
        self.preparing: Preparing | None = None
        self.stopped: Stop | None = None
        """Why the run stopped early. None until it is done, and if it did all its work."""
        self.turned_away = False
        """Whether the run ended before its new players had joined, so that resuming leaves them out."""
        self._job = job
        self._dispensable = dispensable
        self._is_open_ended = is_open_ended
        self._open_model: OpenModel = open_model
        self._value: _T | None = None
        self._error: BaseException | None = None
        self._context: RunContext | None = None
        self._control = Control()
        self._done = threading.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._work: asyncio.Task[None] | None = None
        # Re-entrant, since a signal handler may send a command in the middle of another.
        self._lock = threading.RLock()

    @property
    def limit_notice(self) -> str:
        """The notice that tells the user where a run with no budget will stop. Empty if there is a budget."""
        if (limit := self._opened.automatic_limit) is None:
            return ""
        return (
            f"No budget is set, so this run stops after {dollars(limit)}, twice the top of its "
            "estimate, and can then be resumed. A budget of inf lifts that."
        )

    def supply(self, open_model: OpenModel) -> "Run[_T]":
        """Has the run get its models from this function, and not from their providers."""
        self._open_model = open_model
        return self

    def start(self, on_facts: OnFacts = lambda _: None) -> "Run[_T]":
        """Starts the run's thread. `on_facts` gets each batch of facts that is saved from now on."""
        self._loop = asyncio.new_event_loop()
        self.started = True
        threading.Thread(target=self._main, args=[on_facts], name="engine", daemon=True).start()
        return self

    @property
    def done(self) -> bool:
        return self._done.is_set()

    def wait(self, seconds: float | None = None) -> bool:
        return self._done.wait(seconds)

    def result(self) -> _T | None:
        """Waits for the job, and returns its value or raises its error. After a `Halt` the value is None."""
        self.wait()
        if self._error:
            raise self._error
        return self._value

    @property
    def paused(self) -> bool:
        return self._control.paused

    @property
    def stopping(self) -> bool:
        return bool(self._control.halted)

    def pause(self) -> None:
        """Pauses the run. Calls in flight finish, and no others start."""
        self._send(self._control.pause)

    def proceed(self) -> None:
        """Ends a pause."""
        self._send(self._control.proceed)

    def stop(self) -> None:
        """Stops the run after the calls in flight have finished."""
        self._send(lambda: self._control.halt(STOPPED.reason, STOPPED.cause))

    def abort(self) -> None:
        """Stops the run at once. The calls in flight are dropped, and charged as lost."""
        self.stop()
        self._send(self._cancel)

    def save(self, fact: Fact) -> bool:
        """Saves a review through this run, as the session's only writer.

        Returns False if the run has ended.
        """
        return self._send(lambda: self._context.save(fact) if self._context else None)

    def partial_replies(self, key: RoundKey) -> list[PartialReply]:
        """Returns what the calls in flight for a round have streamed so far, with secrets hidden."""
        if not (context := self._context):
            return []
        return [
            PartialReply(
                place,
                flight.model,
                *(context.scrub.text("".join(part)) for part in (flight.text, flight.thinking)),
            )
            for place, flight in context.flights.copy().items()
            if (place.game, place.match, place.round) == key
        ]

    def health(self) -> list[Health]:
        return (
            [endpoint.health() for endpoint in self._context.endpoints.copy().values()]
            if self._context
            else []
        )

    def waiting(self) -> list[Wait]:
        """Returns the reasons for which calls are being held up now."""
        if not (context := self._context):
            return []
        waits = [Wait("disk", None, context.journal.trouble)] if context.journal.trouble else []
        waits += filter(None, (endpoint.waiting() for endpoint in context.endpoints.copy().values()))
        if context.budget.queued:
            waits.append(Wait("budget", None, context.budget.why_calls_wait()))
        return waits

    def _send(self, command: Callable[[], object]) -> bool:
        with self._lock:
            if self._loop:
                self._loop.call_soon_threadsafe(command)
            return bool(self._loop)

    def _cancel(self) -> None:
        if self._work and self._context:
            self._work.cancel()
            self._context.cancel()

    def _main(self, on_facts: OnFacts) -> None:
        loop = self._loop
        assert loop
        try:
            with Session(self.path) as session:
                # Before the loop runs, so that every command finds it.
                self._context = RunContext(
                    self.arena, session, self._writer, self._control, on_facts, self.limit
                )
                with asyncio.Runner(loop_factory=lambda: loop) as runner:
                    runner.run(self._play(self._context))
        except BaseException as error:
            self._error = error
        finally:
            with self._lock:
                self._loop = None
            loop.close()
            self._writer.close()
            spent = self._context and self._context.spend.without_trial_calls().calls
            if lost := self._writer.lost:
                # An error, since whoever waits for the run would go on to read what is now at its path.
                self._error, self.stopped = lost, Stop("fault", str(lost))
            elif self._opened.is_new and isinstance(self._error, ArenaError) and not spent:
                with suppress(ArenaError):
                    delete_session(self.path)
            self._done.set()

    async def _play(self, context: RunContext) -> None:
        work = self._work = asyncio.create_task(self._prepare_and_work(context))
        watcher = asyncio.create_task(self._on_halt(context))
        await asyncio.wait([work])
        error = Halt.of(self._control.halted or STOPPED) if work.cancelled() else work.exception()
        if self._is_open_ended and isinstance(error, Halt) and error.stop.cause == "user":
            error = None
        if error:
            self.stopped = error.stop if isinstance(error, Halt) else Stop("fault", str(error))
            self._control.halt(self.stopped.reason, self.stopped.cause)
        # Work that was done ahead and discarded may still be waiting to try again.
        for endpoint in context.endpoints.values():
            endpoint.close()
        await context.drain()
        watcher.cancel()
        with self._lock:
            self._loop = None
        await asyncio.sleep(0)
        stop = self.stopped
        spent = json.dumps(asdict(context.spend.total))
        reason, cause = (stop.reason, stop.cause) if stop else (None, None)
        context.save(RunEnded(time.time(), reason, cause, spent, _call_sums(context.session)))
        await context.journal.close()
        if context.journal.broken:
            self.stopped = Stop("fault", context.journal.broken)
        await asyncio.gather(
            context.sandbox.close(), *(endpoint.model.close() for endpoint in context.endpoints.values())
        )
        if error and not isinstance(error, Halt | Outage):
            raise error

    async def _on_halt(self, context: RunContext) -> None:
        await self._control.until_halted()
        # A download can be dropped. A trial call is paid for, and is left to finish.
        if self.preparing and self._work:
            self._work.cancel()
        for endpoint in context.endpoints.values():
            endpoint.close()

    async def _prepare_and_work(self, context: RunContext) -> None:
        def on_progress(what: str, done: int, total: int) -> None:
            self.preparing = Preparing(what, done, total)

        on_progress("Getting the models ready", 0, 0)
        try:
            checks = await self._get_ready(context, on_progress)
        finally:
            self.preparing = None
        try:
            self._value = await self._job(context)
        finally:
            for check in checks:
                check.cancel()

    async def _get_ready(self, context: RunContext, on_progress: OnProgress) -> list[asyncio.Task[None]]:
        """Gets the models ready, and returns the connection checks that are still running.

        A player can never leave a session, so a new one that cannot play is not let in.
        """
        for name in self._opened.models:
            context.enlist(name, self._open_model)
        before = self._opened.before or self.arena
        newcomers = [name for name in self.arena.in_matches if name not in before.in_matches]
        try:
            if self._opened.runs_programs:
                await context.sandbox.prepare(on_progress)
            checks = await get_ready(context, on_progress, self._opened.has_work, self._dispensable)
            for name in (name for name in newcomers if name in context.endpoints):
                await check_newcomer(context, name)
            if reason := context.stopped(*(name for name in newcomers if name in context.endpoints)):
                raise ArenaError(reason, "No player was added to the session.")
        except (ArenaError, Halt, asyncio.CancelledError):
            if newcomers:
                self.turned_away = True
                # Their tables stay, for the calls that tried them out.
                context.save(opening.started(before.changed(models=self.arena.models)))
            raise
        return checks


def _call_sums(session: Session) -> str:
    """The sums to save at a run's end. There are none if the session's file has been replaced."""
    try:
        return unsaved_sums(session.rows, session.last_seq())
    except ArenaError:
        return ""
