"""Showing a run on the command line: a progress bar on a terminal, plain lines elsewhere, and Ctrl-C."""

import shlex
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from typing import TypeVar

from livingarena.cli.output import tell, unheard
from livingarena.engine.config.addresses import has_mask
from livingarena.engine.config.person import person_in
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.run import Run
from livingarena.engine.play.tracker import Tracker
from livingarena.engine.rules.facts import Fact, MatchLeftUnfinished, ModelNoted, RoundScored, RoundSetAside
from livingarena.engine.rules.types import Stop
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import counted, one_line

_T = TypeVar("_T")
_Show = Callable[[str, int, int], None]
"""A function that shows progress, given the status, how much is done, and the total (0 if unknown)."""
_TICK = 0.2
_PLAIN_EVERY = 10.0
_SAME_WAIT_EVERY = 60.0


def watch(run: Run[_T], status: Callable[[], str] | None = None) -> _T | None:
    """Starts the run and waits for it. `status` replaces the count of games, for a job that plays none."""
    watcher = _Watcher(run, status)
    if run.limit_notice:
        tell(run.limit_notice)
    # A user's function may print, and standard output is for results.
    with _signals(run), redirect_stdout(sys.stderr), _display() as display:
        run.start(watcher.tracker.facts.extend)
        try:
            while not (run.wait(_TICK) or unheard()):
                watcher.update(display)
        finally:
            # If the output is closed under us, the replies in flight are still paid for.
            run.stop()
            run.wait()
        watcher.update(display)
    return run.result()


def tell_session(run: Run[_T]) -> None:
    tell(f"Session: {run.path}{' (simulated players)' if run.arena.simulated else ''}")
    with Session(run.path) as session:
        if note := session.subject.left_out_note:
            tell(f"{note} To see why, run `livingarena passages` on the session.")


def tell_how_to_resume(run: Run[_T]) -> None:
    """Says why a run of games stopped early and how to resume it. Prints nothing if the run finished."""
    if not (stop := run.stopped):
        return
    if run.turned_away:
        tell_stopped(replace(stop, reason=f"{stop} No player was added to the session."))
    elif person_in(run.arena):
        tell(f'Stopped early: {stop}\nTo go on, run livingarena-tui and choose "Play a model".')
    elif any(
        spec.needs_arena_file or has_mask(spec.address) for spec in map(run.arena.spec, run.arena.active)
    ):
        # The session alone cannot call that model.
        tell_stopped(stop)
    else:
        tell_stopped(stop, f"livingarena resume {shlex.quote(str(run.path))}")


def tell_stopped(stop: Stop, command: str = "") -> None:
    """Says why a run stopped early, and how to go on."""
    if stop.cause == "budget":
        way = f"Go on with: {command} --budget USD" if command else "To go on, run it with a higher --budget."
    else:
        way = f"Go on with: {command}" if command else "To go on, run the same command again."
    tell(f"Stopped early: {stop}\n{way}")


class _Watcher:
    def __init__(self, run: Run[_T], status: Callable[[], str] | None) -> None:
        self.tracker = Tracker(run)
        self._run = run
        self._status = status
        self._waits_told: dict[object, float] = {}
        self._stop_told = False
        self._told: set[str] = set()

    def update(self, display: _Show) -> None:
        run = self._run
        for fact in self.tracker.take():
            self._tell(fact)
        if run.stopping and not self._stop_told and (flying := sum(row.in_flight for row in run.health())):
            self._stop_told = True
            tell(f"Letting {counted(flying, 'call')} in flight finish. Press Ctrl-C again to leave at once.")
        for wait in run.waiting():
            kind = wait.kind, wait.model
            if time.monotonic() >= self._waits_told.get(kind, float("-inf")) + _SAME_WAIT_EVERY:
                self._waits_told[kind] = time.monotonic()
                tell(f"Waiting: {wait.text}")
        # If the file has been replaced, the run ends with an error that says more.
        with suppress(ArenaError):
            now = self.tracker.progress(self._status() if self._status else "")
            display(now.status, now.done, now.total)

    def _tell(self, fact: Fact) -> None:
        match fact:
            case ModelNoted():
                tell(f"{'Stopped' if fact.kind == 'stopped' else 'Note'}: {fact.note}")
                self._told.add(fact.note)
            case RoundSetAside():
                tell(f"Round {round_name(fact.key)} set aside: {one_line(fact.reason, 600)}")
            case MatchLeftUnfinished() if fact.reason not in self._told:
                tell(f"Match {fact.game}.{fact.match} left unfinished: {one_line(fact.reason, 600)}")
                self._told.add(fact.reason)
            case RoundScored() if (game := self.tracker.ledger.games.get(fact.game)) and game.finished:
                first, second = map(self._run.arena.label, (game.first, game.second))
                if game.origin == "probe":
                    [match] = game.matches
                    right = f"{match.correct} of {match.correct + match.hits}"
                    tell(f"Match {game.number}: {first} asked {second}, which got {right} right")
                else:
                    points = f"{game.tenths[0] / 10:g} : {game.tenths[1] / 10:g}"
                    tell(f"Game {game.number}: {first} {points} {second}")


@contextmanager
def _display() -> Iterator[_Show]:
    if not sys.stderr.isatty():
        due, last = time.monotonic() + _PLAIN_EVERY / 5, ""

        def plain(status: str, done: int, total: int) -> None:
            nonlocal due, last
            if status != last and (time.monotonic() > due or 0 < done == total):
                due, last = time.monotonic() + _PLAIN_EVERY, status
                tell(status)

        yield plain
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    with Progress(BarColumn(20), TextColumn("{task.description}", markup=False), console=console) as bar:
        task = bar.add_task("", total=None)
        yield lambda status, done, total: bar.update(
            task, description=one_line(status), completed=done, total=total or None
        )


@contextmanager
def _signals(run: Run[_T]) -> Iterator[None]:
    presses = 0

    def on_signal(*_: object) -> None:
        nonlocal presses
        presses += 1
        (run.stop if presses == 1 else run.abort)()

    before = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
