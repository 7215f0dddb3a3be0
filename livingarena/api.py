"""The Python API.

Models are called on a separate thread with its own event loop, so the API also works inside a running loop.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livingarena.engine.analysis.records import Insights
from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.results import Comparison
from livingarena.engine.config import files
from livingarena.engine.config.arena import Arena, parse_arena
from livingarena.engine.config.models import function_name
from livingarena.engine.costs import estimate as estimating
from livingarena.engine.hunt import DEFAULT_QUESTIONS
from livingarena.engine.operations import jobs
from livingarena.engine.operations.models import ModelSource, full_name, sources_of
from livingarena.engine.operations.status import summarise
from livingarena.engine.play.run import Run
from livingarena.engine.play.tracker import RunProgress
from livingarena.engine.ratings.table import Standings
from livingarena.engine.report import exporting
from livingarena.engine.rules.spend import Spend
from livingarena.engine.rules.types import Ruling, Scope
from livingarena.engine.sessions import exports
from livingarena.engine.sessions.analyses import against_table, session_insights
from livingarena.engine.sessions.answer_costs import session_standings
from livingarena.engine.sessions.library import find_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import find_place, save_review
from livingarena.running import OnProgress, play, play_async

if TYPE_CHECKING:
    from livingarena.engine.analysis.agreement import Agreement
    from livingarena.engine.analysis.outside import OutsideRanking
    from livingarena.engine.compare.trend import Trend
    from livingarena.engine.hunt.results import HuntResult
    from livingarena.engine.operations.blind_review import BlindAnswer

__all__ = ["Arena", "Results", "RunProgress", "estimate", "load_arena", "open_session", "run", "run_async"]

ArenaLike = Arena | Mapping[str, Any] | str | Path
"""An `Arena`, a dictionary with the keys of an arena file, or the path of an arena file."""
ModelLike = str | Callable[[str], Any]
"""A model's name, or your own system as a function from a question to its answer."""


@dataclass(frozen=True)
class Results:
    """A saved session, with methods to read it and to go on with it.

    No file is held open, and each method reads the session as it is at that moment.
    """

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
        """The standings, best first. Use `.players` for all the rows, or `[name]` for one."""
        with Session(self.path) as session:
            return session_standings(session, session.ledger())

    def insights(self) -> Insights:
        """The analyses of the session, with `.findings`, `.figures`, `.pages` and `.to_json()`."""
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

    def answers(self) -> Iterator[dict[str, Any]]:
        """Each graded answer from games, probes and comparisons, as in the answers export."""
        with Session(self.path) as session:
            yield from exports.answer_records(session)

    def failures(self) -> Iterator[dict[str, Any]]:
        """The answers that are not correct."""
        with Session(self.path) as session:
            yield from exports.answer_records(session, failures=True)

    def trend(self) -> "Trend":
        """The comparisons over time: `.checkpoints`, and `.to_json()` as the command prints it."""
        from livingarena.engine.compare.trend import trend

        with Session(self.path) as session:
            return trend(session)

    def spend(self) -> Spend:
        """The calls, tokens and dollars so far. Use `.total`, or `.of(model, role)` for one model's."""
        with Session(self.path) as session:
            return session.spend()

    def export(
        self, path: str | Path, format: exporting.Format | None = None, *, comparison: int | None = None
    ) -> int:
        """Writes an export to a file, and returns the number of records written."""
        with Session(self.path) as session:
            return exporting.export_file(session, format or exporting.usual_format(path), path, comparison)

    def report(
        self, path: str | Path, against: str | Path | None = None, *, comparison: int | None = None
    ) -> None:
        """Writes a report, as HTML or as Markdown according to the file's ending."""
        from livingarena.engine.report.write import write_report

        with Session(self.path) as session:
            write_report(session, path, against, comparison=comparison)

    def review(
        self,
        round: str | tuple[int, int, int],
        ruling: Ruling,
        note: str = "",
        answerer: str = "",
        comparison: int | None = None,
    ) -> None:
        """Saves your ruling on a round such as "12.1.7", or on a row named by its id.

        If several models answered the question, `answerer` says whose answer is meant.
        """
        name = round if isinstance(round, str) else ".".join(map(str, round))
        whose = answerer and full_name(self.arena, answerer)
        with Session(self.path) as session:
            key = find_place(session.ledger(), name)
        save_review(self.path, key, ruling, note, whose, comparison)

    def review_blind(self, count: int, grade: "Callable[[BlindAnswer], bool | None]") -> "Agreement":
        """Has `grade` label random answers without their grades, and returns the `agreement`.

        `grade` gets an answer's `.question`, `.gold` and `.response`. It returns True if the answer is right,
        False if it is wrong, and None to skip it.
        """
        from livingarena.engine.operations.blind_review import label_answers

        label_answers(self.path, count, grade)
        return self.agreement()

    def agreement(self) -> "Agreement":
        """How well the judges agree with the grades that you have given in blind review.

        `.agreed` is the rate of agreement. `.leans` says whether the judges are more often too lenient or too
        strict, and `.overturn` whether their errors overturn the session's verdict or lead.
        """
        from livingarena.engine.operations.blind_review import read_agreement

        return read_agreement(self.path)

    def retire(self, model: str, replace_with: ModelLike = "", config: ModelSource = None) -> "Results":
        """Takes a model out of future play and keeps its results, or replaces a judge."""
        [name], config = _named([replace_with], config)
        return Results(play(jobs.plan_retirement(self.path, model, name, config).run(), False))

    def resume(
        self, budget: float | None = None, config: ModelSource = None, *, progress: OnProgress = False
    ) -> "Results":
        """Continues a stopped session.

        `config` defines the models that a session cannot call by itself, such as your own functions.
        """
        return Results(play(jobs.plan_resume(self.path, budget, config).run(), progress))

    def add(
        self,
        model: ModelLike,
        config: ModelSource = None,
        budget: float | None = None,
        *,
        progress: OnProgress = False,
    ) -> "Results":
        """Adds a model and plays its games.

        `config` defines the model: an arena, or tables and callables by name.
        """
        [name], config = _named([model], config)
        return Results(play(jobs.plan_addition(self.path, name, config, budget).run(), progress))

    def label(
        self,
        model: str,
        config: ModelSource = None,
        budget: float | None = None,
        *,
        progress: OnProgress = False,
    ) -> "Results":
        """Has a model classify why questions were vetoed, and whether askers aimed at earlier failures."""
        plan = jobs.plan_labels(self.path, model, config=config, budget=budget)
        return Results(play(plan.run(), progress)) if plan.calls else self

    def compare(
        self,
        baseline: ModelLike,
        candidate: ModelLike,
        config: ModelSource = None,
        margin: float = 100 * DEFAULT_MARGIN,
        budget: float | None = None,
        write_more: bool = False,
        *,
        all: bool = False,
        scope: Scope = "similar",
        progress: OnProgress = False,
    ) -> Comparison:
        """Tests whether the candidate is worse than the baseline by more than `margin` points.

        The result has `.verdict` and `.difference`. The `scope` says whether the verdict is about "similar"
        questions, or exactly "these".
        """
        (old, new), config = _named([baseline, candidate], config)
        plan = jobs.plan_comparison(self.path, old, new, config, margin / 100, budget, write_more, all, scope)
        if plan.has_work:
            play(plan.run(), progress)
        return plan.result()

    def hunt(
        self,
        model: ModelLike,
        config: ModelSource = None,
        budget: float | None = None,
        *,
        questions: int = DEFAULT_QUESTIONS,
        progress: OnProgress = False,
    ) -> "HuntResult":
        """Names a model's weaknesses and confirms them on fresh questions: `.weaknesses` and `.suspects`."""
        [name], config = _named([model], config)
        plan = jobs.plan_hunt(self.path, name, config, budget, questions)
        if plan.questions:
            play(plan.run(), progress)
        return plan.result()


def load_arena(arena: ArenaLike) -> Arena:
    """Reads and checks an arena. Bad input raises `ArenaError`.

    Paths in a file are relative to that file, and paths in a dictionary to the current folder.
    """
    if isinstance(arena, str | Path):
        return files.load_arena(arena)
    return files.with_paths_from(Path(), arena if isinstance(arena, Arena) else parse_arena(dict(arena)))


def estimate(arena: ArenaLike, session: str | Path | None = None) -> estimating.CostEstimate:
    """Estimates the calls, dollars and seconds of a run, without calling any model.

    With a `session`, only what is missing is counted, and `.changes` says what is out of date.
    """
    return jobs.plan_tournament(load_arena(arena), session).estimate()


def open_session(session: str | Path) -> Results:
    """Opens a session by its path, or by its name among the saved sessions."""
    with Session(find_session(session)) as opened:
        return Results(opened.path.absolute())


def run(arena: ArenaLike, session: str | Path | None = None, *, progress: OnProgress = False) -> Results:
    """Runs an arena, or brings `session` up to date if it exists. A run that stops early gives a warning.

    An interrupt lets the calls in flight finish, and a second one drops them.
    """
    return Results(play(_tournament(arena, session), progress))


async def run_async(
    arena: ArenaLike, session: str | Path | None = None, *, progress: OnProgress = False
) -> Results:
    """Does what `run` does, without blocking the caller's event loop.

    A cancel lets the calls in flight finish.
    """
    return Results(await play_async(_tournament(arena, session), progress))


def _tournament(arena: ArenaLike, session: str | Path | None) -> Run[None]:
    title = Path(arena).stem if isinstance(arena, str | Path) else "arena"
    return jobs.plan_tournament(load_arena(arena), session, title).run()


def _named(models: Sequence[ModelLike], config: ModelSource) -> tuple[list[str], ModelSource]:
    """The name of each model, and the config with each callable added under its own name."""
    names = [function_name(model) if callable(model) else model for model in models]
    if functions := {name: model for name, model in zip(names, models, strict=True) if callable(model)}:
        config = [*sources_of(config), functions]
    return names, config
