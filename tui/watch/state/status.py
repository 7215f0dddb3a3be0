"""The words and figures that say how far a run or a replay has got, and why it has stopped."""

import math
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.content import Content

from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.status import why_unfinished
from livingarena.engine.play.progress import Pacer, Progress
from livingarena.engine.rules.spend import Spend
from livingarena.engine.rules.types import Stop
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted, dollars, megabytes
from livingarena.tui.watch.state.background_result import BackgroundResult
from livingarena.tui.watch.state.playhead import Playhead, Scene
from livingarena.tui.watch.state.session_feed import SessionFeed
from livingarena.tui.widgets import safe

_WAITS_SECONDS = 0.5
"""How often a run is asked what holds it up, which takes a look at every model and call."""


class TimelineState(NamedTuple):
    """What the timeline shows: a word for the state, the share that is done, and the counts."""

    state: Content
    share: float
    counts: str
    knob: bool = False


class WatchStatus:
    def __init__(self, session_feed: SessionFeed) -> None:
        self.session_feed = session_feed
        self._pacer: Pacer | None = None
        self._progress: tuple[object, Progress] | None = None
        self._unfinished = (-1, 0)
        """The sequence number at which the unfinished games were last counted, and their count."""
        self._waits: list[str] = []
        self._waits_read_at = -math.inf
        self._spend: BackgroundResult[Spend] = BackgroundResult()

    def spend(self, scene: Scene) -> Spend | None:
        """Returns the money spent by the scene's moment, or None while it is being added up."""
        session_feed = self.session_feed
        if not session_feed.loaded or session_feed.trouble or (session_feed.spend and scene.at is None):
            return session_feed.spend
        upto = session_feed.seq if scene.at is None and session_feed.going else scene.at
        stamp = (upto, upto is None and session_feed.seq - len(session_feed.ledger.reviews))
        return self._spend.get(scene, stamp, lambda: partial(_spend, session_feed.path, upto), scene.seeks)

    def money(self, spend: Spend | None) -> str:
        budget = self.session_feed.arena.budget_usd
        return f"{spend.total}{'' if budget is None else f' of {dollars(budget)}'}" if spend else ""

    def position(self, head: Playhead, scene: Scene) -> TimelineState:
        session_feed, run = self.session_feed, self.session_feed.run
        if not session_feed.loaded:
            return TimelineState(Content.styled("Opening", "$muted"), 0, "")
        preparing = run.preparing if run else None
        if not self._pacer or preparing or not scene.live or (run and run.paused):
            self._pacer = Pacer(session_feed.ledger)
        if preparing:
            _, done, total = preparing
            counts = f"{megabytes(done)} of {megabytes(total)}" if total else ""
            return TimelineState(Content.styled("Preparing", "$primary bold"), done / (total or 1), counts)
        # A live run's progress is the engine's own, which gives no score away.
        ledger = session_feed.ledger if scene.live else scene.ledger
        stamp = (scene.stamp, scene.live)
        if not self._progress or self._progress[0] != stamp:
            self._progress = stamp, self._pacer.progress(ledger)
        now = self._progress[1]
        counts = f"{session_feed.noun} {now.rounds:,}/{now.planned_rounds:,}"
        if now.planned_games > 1:
            counts += f" · {session_feed.arena.kind.game} {now.games:,}/{now.planned_games:,}"
        if head.behind:
            counts += f" · {head.behind:,} to show"
        if not scene.live:
            sign = "▶" if head.playing else "‖"
            state = "■ End" if head.at_end else f"{sign} {head.speed:g}×"
            share = head.position / len(session_feed.ledger.rounds) if session_feed.ledger.rounds else 1
            return TimelineState(Content.styled(state, "$primary bold"), share, counts, knob=True)
        words, colour = "● Live" if head.speed == 1 else f"● Live {head.speed:g}×", "$success"
        if run and not run.done and (run.stopping or run.paused):
            words, colour = "■ Stopping" if run.stopping else "‖ Paused", "$warning"
        elif now.time_left:
            counts += f" · {now.time_left}"
        share = now.rounds / (now.planned_rounds or 1)
        return TimelineState(Content.styled(words, f"{colour} bold"), share, counts)

    @property
    def failure(self) -> BaseException | None:
        """The exception that ended the app's own run, if there was one."""
        if run := self.session_feed.run:
            try:
                return run.result() if run.done else None
            except Exception as error:
                return error
        return None

    @property
    def stopped(self) -> Stop | None:
        """The reason why the session is unfinished, or None if it is finished or still being played."""
        session_feed = self.session_feed
        if session_feed.going or not session_feed.loaded:
            return None
        if self._unfinished[0] != session_feed.seq:
            self._unfinished = session_feed.seq, session_feed.ledger.unfinished_games()
        games, stop = len(session_feed.ledger.games), (session_feed.run and session_feed.run.stopped) or None
        arena, finished = session_feed.arena, games - self._unfinished[1]
        return why_unfinished(games, finished, arena.pairing, arena.is_probe, stop or session_feed.stopped)

    def notice(self, scene: Scene, key: str) -> tuple[Content | None, Content | None]:
        """Returns two lines: why the run is waiting or has stopped, and a hint such as how to go on.

        Either is None if there is nothing to say. `key` names the keyboard key that continues the run.
        """
        session_feed, run = self.session_feed, self.session_feed.run
        go_on = None
        if self.stopped and session_feed.path.exists():
            go_on = Content.assemble("Press ", (key, "bold $primary"), " to continue.")
        if failure := self.failure or session_feed.trouble:
            words = str(failure) if isinstance(failure, ArenaError) else f"The run failed: {failure!r}"
            return safe.line(f"✗ {words}", "$error", 1000), None if session_feed.trouble else go_on
        if reason := scene.at is None and self.stopped:
            return safe.line(f"■ {reason}", "$warning", 1000), go_on
        if not run or run.done:
            return None, None
        if preparing := run.preparing:
            return safe.line(f"{preparing.what}…", "$primary"), None
        if run.stopping or run.paused:
            flying = sum(state.in_flight for state in run.health())
            words = f"{counted(flying, 'call')} in flight will finish." if flying else "No call is in flight."
            return safe.line(f"{'Stopping' if run.stopping else 'Paused'}. {words}", "$warning"), None
        if time.monotonic() > self._waits_read_at + _WAITS_SECONDS:
            self._waits_read_at = time.monotonic()
            self._waits = [f"Stopped: {health.stopped}" for health in run.health() if health.stopped]
            self._waits += [wait.text for wait in run.waiting()]
        waits = self._waits
        more = Content.styled(f"({len(waits) - 1} more under Models)", "$muted") if len(waits) > 1 else None
        return (safe.line(waits[0], "$warning", 1000), more) if waits else (None, None)


def _spend(path: Path, upto: int | None) -> Spend:
    with Session(path) as session:
        return session.spend(upto)
