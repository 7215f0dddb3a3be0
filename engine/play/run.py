"""A run: one job on one session, on a thread and a loop of its own. Any thread may watch and steer it."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from livingarena.engine.calls.budget import check_cap
from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Control, Halt, Outage, Wait
from livingarena.engine.calls.endpoint import Health
from livingarena.engine.calls.journal import OnFacts
from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.estimate import allowance
from livingarena.engine.costs.seating import seated
from livingarena.engine.costs.workload import Workload, tournament_calls
from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.play import opening
from livingarena.engine.play.readiness import check_models, check_newcomer, check_prices, get_ready
from livingarena.engine.prompts import load_prompts
from livingarena.engine.providers.base import OnProgress
from livingarena.engine.providers.registry import OpenModel, open_model
from livingarena.engine.rules.facts import Fact, RunEnded
from livingarena.engine.rules.types import Place, RoundKey, Stop
from livingarena.engine.sessions.library import delete_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.writer import Writer
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.text import dollars

_T = TypeVar("_T")
Job = Callable[[RunContext], Awaitable[_T]]
"""It raises `Halt` to end the run as stopped early and resumable."""

STOPPED = Stop("user", "You stopped the run.")


class Preparing(NamedTuple):
    what: str
    done: int
    total: int
    """0 if unknown."""


class PartialReply(NamedTuple):
    """What a call in flight has streamed so far."""

    place: Place
    model: str
    text: str
    thinking: str


class Run(Generic[_T]):
    arena: Arena
    """The one in force, with the judges in seat order."""

    def __init__(
        self,
        path: Path,
        job: Job[_T],
        arena: Arena | None = None,
        workload: Workload | None = None,
        ceiling: float | None = None,
    ) -> None:
        """Takes the session for writing, and makes it if need be. Bad input raises `ArenaError` here.

        With no `arena` the session goes on as saved. A job other than play gives its `workload`.
        A `ceiling` below the usual limit is the budget of this run, and is not saved.
        """
        models = None if workload is None else [name for name, _ in workload]
        self.path = path
        self.started = False
        self.preparing: Preparing | None = None
        self.stopped: Stop | None = None
        """Once done: why it stopped early, if it did."""
        self.turned_away = False
        """Once done: whether it ended before its new players had joined, so that resuming leaves them out."""
        self._job = job
        self._open_model: OpenModel = open_model
        self._value: _T | None = None
        self._error: BaseException | None = None
        self._context: RunContext | None = None
        self._before: Arena | None = None
        """The arena that the session had, if this run goes on with one."""
        self._was_settled = False
        self._control = Control()
        self._done = threading.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._work: asyncio.Task[None] | None = None
        # Re-entrant, since a signal handler may send a command in the middle of another.
        self._turn = threading.RLock()
        if not path.exists():
            assert arena, "a new session needs an arena"
            # Before the file is made, so that bad input leaves nothing behind.
            self._settle(seated(arena), models)
            load_prompts(arena.prompts)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise file_error("write", path, error) from None
        with ExitStack() as undo:
            self._writer = undo.enter_context(Writer(path))
            self._new = self._writer.blank
            self._begin(arena, models)
            with Session(path) as session:
                if workload is None:
                    workload = tournament_calls(self.arena, session.ledger())
                self.allowance = allowance(self.arena, workload, session)
                """What it may spend, if no budget is set and that is known."""
                self._spent_before = session.spend(self._writer.seq).total.usd
            if ceiling is not None and (self.limit is None or ceiling < self.limit):
                self.arena, self.allowance = self.arena.changed(budget=ceiling), None
            self._has_work = any(workload.values()) and not self._was_settled
            undo.pop_all()

    def _begin(self, arena: Arena | None, models: Sequence[str] | None) -> None:
        if not (self._new and arena):
            with Session(self.path) as session:
                session.verify()
                if not (arena and opening.is_unplayed(session) and opening.differences(session, arena)):
                    self._settle(opening.continued(session, arena) if arena else session.arena, models)
                    self._before = session.arena
                    spend = session.spend()
                    check_cap(self.arena.cap, spend.total)
                    finished = models is None and session.last_stop() is None
                    # Adaptive pairing can be done with games to spare.
                    self._was_settled = (
                        finished and self.arena.pairing == "adaptive" and self.arena == self._before
                    )
                    tallies = spend.tallies.items()
                    check_prices(self.arena, (name for (name, _), tally in tallies if tally.unpriced))
                    lost = opening.lost_calls(session, self._writer.seq)
                    self._writer.write(*lost, opening.started(self.arena, plays=models is None))
                    return
        self._settle(seated(arena), models)
        self._writer.create(PAPER, load_prompts(arena.prompts), opening.started(self.arena))

    def _settle(self, arena: Arena, models: Sequence[str] | None) -> None:
        self._models = list(dict.fromkeys(arena.names if models is None else models))
        self.arena = arena
        check_models(arena, self._models)

    @property
    def limit(self) -> float | None:
        """The session's spend at which this run stops, if there is one."""
        return self.arena.cap if self.allowance is None else self._spent_before + self.allowance

    @property
    def limit_notice(self) -> str:
        """What to say at the start of a run that has no budget; else empty."""
        if self.allowance is None:
            return ""
        return (
            f"No budget is set, so this run stops after {dollars(self.allowance)}, twice the top of its "
            "estimate, and can then be resumed. A budget of inf lifts that."
        )

    def supply(self, open_model: OpenModel) -> "Run[_T]":
        """Has the run get its models from this function, and not from their providers."""
        self._open_model = open_model
        return self

    def start(self, on_facts: OnFacts = lambda _: None) -> "Run[_T]":
        """All that `on_facts` gets comes after what the session holds now."""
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
        """Waits for the job's value, which is None if it raised `Halt`. Raises what else it raised."""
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
        """Calls in flight finish, and no others start."""
        self._send(self._control.pause)

    def proceed(self) -> None:
        self._send(self._control.proceed)

    def stop(self) -> None:
        """Lets the calls in flight finish."""
        self._send(lambda: self._control.halt(STOPPED.reason, STOPPED.cause))

    def abort(self) -> None:
        """Drops the calls in flight, which are charged as lost."""
        self.stop()
        self._send(self._cancel)

    def save(self, fact: Fact) -> bool:
        """Saves a review through this run, which is the session's one writer. False if it has ended."""
        return self._send(lambda: self._context.save(fact) if self._context else None)

    def partial_replies(self, key: RoundKey) -> list[PartialReply]:
        if not (context := self._context):
            return []
        return [
            PartialReply(
                place,
                flight.model,
                *(context.scrub.text("".join(part)) for part in (flight.text, flight.thinking)),
            )
            for place, flight in context.flights.copy().items()
            if place[:3] == key
        ]

    def health(self) -> list[Health]:
        return [each.health() for each in self._context.endpoints.copy().values()] if self._context else []

    def waiting(self) -> list[Wait]:
        if not (context := self._context):
            return []
        waits = [Wait("disk", None, context.journal.trouble)] if context.journal.trouble else []
        waits += filter(None, (each.waiting() for each in context.endpoints.copy().values()))
        if context.budget.queued:
            waits.append(
                Wait("budget", None, "Calls wait for others to end, so that the limit on spending holds.")
            )
        return waits

    def _send(self, command: Callable[[], object]) -> bool:
        with self._turn:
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
            with self._turn:
                self._loop = None
            loop.close()
            self._writer.close()
            if lost := self._writer.lost:
                # An error, since whoever waits for the run would go on to read what is now at its path.
                self._error, self.stopped = lost, Stop("fault", str(lost))
            elif self._new and isinstance(self._error, ArenaError) and not self._spent_anything():
                with suppress(ArenaError):
                    delete_session(self.path)
            self._done.set()

    def _spent_anything(self) -> bool:
        return bool(self._context and self._context.spend.without_trial_calls().calls)

    async def _play(self, context: RunContext) -> None:
        work = self._work = asyncio.create_task(self._prepare_and_work(context))
        watcher = asyncio.create_task(self._on_halt(context))
        await asyncio.wait([work])
        error = Halt.of(self._control.halted or STOPPED) if work.cancelled() else work.exception()
        if error:
            self.stopped = error.stop if isinstance(error, Halt) else Stop("fault", str(error))
            self._control.halt(self.stopped.reason, self.stopped.cause)
        # Work that was done ahead and discarded may still be waiting to try again.
        for endpoint in context.endpoints.values():
            endpoint.close()
        await context.drain()
        watcher.cancel()
        with self._turn:
            self._loop = None
        await asyncio.sleep(0)
        stop = self.stopped
        context.save(RunEnded(time.time(), stop.reason, stop.cause) if stop else RunEnded(time.time(), None))
        await context.journal.close()
        if context.journal.broken:
            self.stopped = Stop("fault", context.journal.broken)
        await asyncio.gather(*(each.model.close() for each in context.endpoints.values()))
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
            probes = await self._get_ready(context, on_progress)
        finally:
            self.preparing = None
        try:
            self._value = await self._job(context)
        finally:
            for probe in probes:
                probe.cancel()

    async def _get_ready(self, context: RunContext, on_progress: OnProgress) -> list[asyncio.Task[None]]:
        """A player can never leave a session, so one that is new and cannot play is not let in."""
        for name in self._models:
            context.enlist(name, self._open_model)
        before = self._before or self.arena
        newcomers = [name for name in self.arena.players if name not in before.players]
        try:
            probes = await get_ready(context, on_progress, self._has_work)
            for name in newcomers:
                await check_newcomer(context, name)
            if reason := context.stopped(*newcomers):
                raise ArenaError(reason, "No player was added to the session.")
        except (ArenaError, Halt, asyncio.CancelledError):
            if newcomers:
                self.turned_away = True
                # Their tables stay, for the calls that tried them out.
                context.save(opening.started(before.changed(models=self.arena.models)))
            raise
        return probes
