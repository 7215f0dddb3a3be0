"""The Python API. Models are called on a thread and loop of their own, so it works inside a running loop."""

import asyncio
import logging
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livingarena.engine.analysis.records import Insights
from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.results import Comparison
from livingarena.engine.config import files
from livingarena.engine.config.arena import Arena, parse_arena
from livingarena.engine.costs import estimate as estimating
from livingarena.engine.operations import jobs
from livingarena.engine.operations.status import summarise
from livingarena.engine.play.run import Run
from livingarena.engine.ratings.standings import Standings, standings
from livingarena.engine.rules.spend import Spend
from livingarena.engine.rules.types import Ruling
from livingarena.engine.sessions import exports
from livingarena.engine.sessions.analyses import against_table, session_insights
from livingarena.engine.sessions.library import find_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import parse_round, save_review

if TYPE_CHECKING:
    from livingarena.engine.analysis.outside import OutsideRanking

__all__ = ["Arena", "Results", "estimate", "load_arena", "open_session", "run", "run_async"]

ArenaLike = Arena | Mapping[str, Any] | str | Path
"""An arena, the keys of an arena file, or the path of one."""
_POLL = 0.05


@dataclass(frozen=True)
class Results:
    """A saved session. It holds no file open, and each method reads the session as it stands."""

    path: Path

    @property
    def arena(self) -> Arena:
        with Session(self.path) as session:
            return session.arena

    @property
    def finished(self) -> bool:
        """Whether every game has been played."""
        return summarise(self.path).state == "finished"

    def standings(self) -> Standings:
        """The table, best first: `.players`, or `[name]` for one row."""
        with Session(self.path) as session:
            return standings(session.ledger(), seed=session.arena.seed, label=session.arena.label)

    def insights(self) -> Insights:
        """Every analysis: `.findings`, `.figures`, `.pages`, and `.to_json()` as the command prints it."""
        with Session(self.path) as session:
            return session_insights(session)

    def against(self, table: str | Path, column: str | None = None) -> "OutsideRanking":
        """How the ranking agrees with a leaderboard in a CSV file."""
        with Session(self.path) as session:
            return against_table(session, self.standings(), table, column)

    def rounds(self) -> Iterator[dict[str, Any]]:
        """Each scored round in schedule order, as in the jsonl export."""
        with Session(self.path) as session:
            yield from exports.round_records(session)

    def spend(self) -> Spend:
        """Tokens and dollars: `.total`, or `.of(model, role)`."""
        with Session(self.path) as session:
            return session.spend()

    def export(self, path: str | Path, format: exports.Format | None = None) -> int:
        """Gives the number of records written."""
        with Session(self.path) as session:
            return exports.export_file(session, format or exports.usual_format(path), path)

    def report(self, path: str | Path, against: str | Path | None = None) -> None:
        """HTML or Markdown, by the file's ending."""
        from livingarena.engine.report.write import write_report

        with Session(self.path) as session:
            write_report(session, path, against)

    def review(self, round: str | tuple[int, int, int], ruling: Ruling, note: str = "") -> None:
        """Overrules the round at (game, match, round), which may be written as "12.1.7"."""
        name = round if isinstance(round, str) else ".".join(map(str, round))
        save_review(self.path, parse_round(name), ruling, note)

    def resume(self, budget: float | None = None) -> "Results":
        return _play(jobs.plan_resume(self.path, budget).run())

    def add(self, model: str, config: str | Path | None = None, budget: float | None = None) -> "Results":
        """Plays a new model's games. `config` is a file that defines it."""
        return _play(jobs.plan_addition(self.path, model, config, budget).run())

    def label(self, model: str, config: str | Path | None = None, budget: float | None = None) -> "Results":
        """Has a model label vetoed questions and bonus plans, for two of the insights."""
        plan = jobs.plan_labels(self.path, model, config=config, budget=budget)
        return _play(plan.run()) if plan.calls else self

    def compare(
        self,
        baseline: str,
        candidate: str,
        config: str | Path | None = None,
        margin: float = 100 * DEFAULT_MARGIN,
        budget: float | None = None,
        write_more: bool = False,
    ) -> Comparison:
        """Whether the candidate regressed: `.verdict` and `.difference`. `margin` is in points."""
        plan = jobs.plan_comparison(self.path, baseline, candidate, config, margin / 100, budget, write_more)
        if plan.has_work:
            _play(plan.run())
        return plan.result()


def load_arena(arena: ArenaLike) -> Arena:
    """A checked arena. Bad input raises `ArenaError`."""
    if isinstance(arena, Arena):
        return arena
    return parse_arena(dict(arena)) if isinstance(arena, Mapping) else files.load_arena(arena)


def estimate(arena: ArenaLike) -> estimating.CostEstimate:
    """Calls, dollars and seconds, before any is spent."""
    return estimating.estimate(load_arena(arena))


def open_session(session: str | Path) -> Results:
    """By its path, or its name among the saved sessions."""
    with Session(find_session(session)) as opened:
        return Results(opened.path.absolute())


def run(arena: ArenaLike, session: str | Path | None = None) -> Results:
    """Plays an arena, or continues `session` if it exists. If it stops early, it warns of why.

    An interrupt lets the calls in flight finish, and a second one drops them.
    """
    return _play(_tournament(arena, session))


async def run_async(arena: ArenaLike, session: str | Path | None = None) -> Results:
    """`run`, without blocking the caller's loop. Cancelling it lets the calls in flight finish."""
    playing = _start(_tournament(arena, session))
    try:
        while not playing.done:
            await asyncio.sleep(_POLL)
    except asyncio.CancelledError:
        playing.stop()
        await asyncio.to_thread(playing.wait)
        raise
    return _results(playing)


def _tournament(arena: ArenaLike, session: str | Path | None) -> Run[None]:
    title = Path(arena).stem if isinstance(arena, str | Path) else "arena"
    return jobs.plan_tournament(load_arena(arena), session, title).run()


def _start(playing: Run[Any]) -> Run[Any]:
    if playing.limit_notice:
        logging.getLogger("livingarena").warning(playing.limit_notice)
    return playing.start()


def _play(playing: Run[Any]) -> Results:
    _start(playing)
    try:
        # In steps, since on Windows a plain wait cannot be interrupted.
        while not playing.wait(_POLL):
            pass
    except KeyboardInterrupt:
        try:
            playing.stop()
            playing.wait()
        finally:
            playing.abort()
            playing.wait()
        raise
    return _results(playing)


def _results(playing: Run[Any]) -> Results:
    playing.result()
    if playing.stopped:
        warnings.warn(f"{playing.path} stopped early: {playing.stopped}", RuntimeWarning, stacklevel=4)
    return Results(playing.path.absolute())
