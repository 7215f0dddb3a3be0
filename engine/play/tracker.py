"""Following a run from another thread, for a progress bar or a callback."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from livingarena.engine.play.progress import Pacer
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import AnswerGraded, CallEnded, Fact
from livingarena.engine.rules.probe import unasked
from livingarena.engine.rules.spend import tally_of
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted, dollars, megabytes, plural


@dataclass(frozen=True, slots=True)
class RunProgress:
    """A snapshot of how far a run has come."""

    status: str
    """The whole of the progress, as one line of text."""
    done: int
    total: int
    """The amount of which `done` is a part: rounds, or bytes while a model downloads. It is 0 if unknown."""
    spent_usd: float
    """The dollars that the whole session has spent, on the calls whose price is known."""


class Tracker:
    """Keeps a ledger up to date from a run's facts.

    Make the tracker before the run starts, and pass its `facts.extend` to `Run.start`.
    """

    def __init__(self, run: Run[Any]) -> None:
        self.facts: deque[Fact] = deque()
        self._run = run
        with Session(run.path) as session:
            self.ledger, self._spent = session.ledger(), session.cost()
        self._pacer = Pacer(self.ledger)
        self._graded = 0

    def take(self) -> Iterator[Fact]:
        """Yields the facts that have arrived, each after it has been applied to the ledger."""
        while self.facts:
            self.ledger.apply(fact := self.facts.popleft())
            if isinstance(fact, CallEnded):
                self._spent.add(tally_of(fact))
            if isinstance(fact, AnswerGraded):
                self._graded += 1
            yield fact

    def progress(self, status: str = "") -> RunProgress:
        """Returns the progress so far.

        For a job that plays no games, `status` replaces the count of games.
        """
        run, usd = self._run, self._spent.usd
        if preparing := run.preparing:
            self._pacer = Pacer(self.ledger)
            what, done, total = preparing
            size = f": {megabytes(done)} of {megabytes(total)}" if total else ""
            return RunProgress(what + size, done, total, usd)
        spent = str(self._spent) + ("" if run.limit is None else f" of {dollars(run.limit)}")
        if status or not run.plays:
            graded = f"{counted(self._graded, 'answer')} graded" if self._graded else "Working"
            return RunProgress(f"{status or graded}, {spent}", 0, 0, usd)
        now = self._pacer.progress(self.ledger)
        waiting = len(unasked(self.ledger)) if now.rounds == now.planned_rounds else 0
        games = f"{plural(run.arena.kind.game)} {now.games}/{now.planned_games}"
        only_questions = run.arena.is_probe and not run.arena.askers
        parts = (
            "" if only_questions else games,
            f"{'questions' if only_questions else 'rounds'} {now.rounds}/{now.planned_rounds}",
            f"{counted(waiting, 'answer')} to come" if waiting else "",
            spent,
            now.time_left,
        )
        return RunProgress(", ".join(filter(None, parts)), now.rounds, now.planned_rounds, usd)
