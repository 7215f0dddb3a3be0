"""A session's comparisons over time, with the questions that newly fail and those that keep failing."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from livingarena.engine.analysis.records import Figure, Label, Row, plain
from livingarena.engine.analysis.wording import cell
from livingarena.engine.compare.history import comparison, comparison_numbers, saved_records
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.summaries import (
    CONFIRMED,
    FAILED,
    LOST,
    NOT_COMPARED,
    PASSED,
    Summary,
    summaries,
)
from livingarena.engine.rules.types import Dimension, RoundKey
from livingarena.engine.sessions.questions import question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import question_name, round_name
from livingarena.engine.stats.sampling import Array
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import counted

MOST_COLUMNS = 4
"""How many of the latest comparisons the table by dimension has."""
_IN_JSON = (
    *("number", "at", "baseline", "candidate", "margin", "scope", "verdict", "finished", "difference"),
    *("baseline_accuracy", "candidate_accuracy", "collapsed", "undecided", "notes"),
)


@dataclass(frozen=True, slots=True)
class Failure:
    """A question that a comparison's candidate failed."""

    id: str
    dimension: Dimension | None
    question: str
    gold: str
    source: str
    times: int
    """How many candidates in a row have failed the question, among those that were asked it."""
    confirmed: bool
    """Whether the question was asked again in this comparison, and the loss came back."""
    key: RoundKey = field(metadata={"json": False})
    attempt: int = field(metadata={"json": False})


_FAILURE_IN_JSON = tuple(one.name for one in fields(Failure) if one.metadata.get("json", True))


class _History:
    """The session's ledger and question texts, shared by all the comparisons in one `Trend`.

    It stays usable after its session is closed.
    """

    def __init__(
        self,
        session: Session,
    ) -> None:
        self._path, self._last_seq = session.path.resolve(), session.last_seq()
        self.ledger = session.ledger(self._last_seq, with_comparisons=True)
        self.questions = list(self.ledger.bank.questions.values())
        self._texts = question_texts(session)

    def comparison(self, number: int) -> Comparison:
        with Session(self._path) as session:
            [record] = saved_records(session, [number])
            is_current = session.last_seq() == self._last_seq
            ledger = self.ledger if is_current else session.ledger(with_comparisons=True)
            return comparison(session, session.arena, ledger, record)

    def failure(self, position: int, times: int, confirmed: bool) -> Failure:
        question = self.questions[position]
        text, name = self._texts[question.id], question_name(question)
        source = text.source or round_name(question.key)
        return Failure(
            name,
            question.dimension,
            text.text,
            text.gold,
            source,
            times,
            confirmed,
            question.key,
            question.id.attempt,
        )


class Checkpoint:
    """One comparison in the history, with the questions that its candidate failed."""

    def __init__(self, summary: Summary, marks: Array, streaks: Array, history: _History) -> None:
        """Sets up one comparison's entry in the history.

        `marks` holds the code of the candidate's result on each question, and `streaks` how many times in a
        row the question has been failed. Both are indexed by the question's position in the bank.
        """
        self.summary, self._marks, self._streaks, self._history = summary, marks, streaks, history

    @cached_property
    def comparison(self) -> Comparison:
        """The full result, which is read from the session's file on first use. `summary` is much faster."""
        return self._history.comparison(self.summary.number)

    @cached_property
    def newly_failing(self) -> tuple[Failure, ...]:
        """The questions that only the baseline passed, and that the previous candidate had not failed.

        The previous candidate is the last one that was asked the question. If the comparison could ask again,
        only the losses that it confirmed are here.
        """
        return self._failures(_has_mark(self._marks, LOST, CONFIRMED) & (self._streaks == 1))

    @cached_property
    def still_failing(self) -> tuple[Failure, ...]:
        """The questions that this candidate failed, as did the last candidate that was asked them.

        Those that have been failing longest come first.
        """
        return self._failures(_has_mark(self._marks, FAILED, LOST, CONFIRMED) & (self._streaks > 1))

    def _failures(self, chosen: Array) -> tuple[Failure, ...]:
        is_confirmed = _has_mark(self._marks[chosen], CONFIRMED)
        columns = (np.flatnonzero(chosen), self._streaks[chosen], is_confirmed)
        found = map(self._history.failure, *(column.tolist() for column in columns))
        return tuple(sorted(found, key=lambda failure: (-failure.times, failure.key)))


@dataclass(frozen=True, slots=True)
class Trend:
    """The history of a session's comparisons."""

    checkpoints: tuple[Checkpoint, ...]
    """A checkpoint for each comparison that has a result, oldest first."""
    sentence: str
    by_dimension: Figure

    def to_json(self) -> dict[str, Any]:
        def listed(failures: Sequence[Failure]) -> list[dict[str, Any]]:
            return [{name: getattr(failure, name) for name in _FAILURE_IN_JSON} for failure in failures]

        return {
            "comparisons": [
                {
                    **{name: plain(getattr(checkpoint.summary, name)) for name in _IN_JSON},
                    "dimensions": json.loads(checkpoint.summary.saved.dimensions),
                    "newly_failing": listed(checkpoint.newly_failing),
                    "still_failing": listed(checkpoint.still_failing),
                }
                for checkpoint in self.checkpoints
            ]
        }


def trend(session: Session, upto: int | None = None) -> Trend:
    """The history of the session's comparisons, up to the one with the number `upto` if that is given."""
    label = session.arena.label
    history = _History(session) if comparison_numbers(session) else None
    if not history or not (found := summaries(session, history.ledger, upto)):
        sentence = "No comparison has been made in this session yet."
        return Trend((), sentence, _by_dimension((), session.subject, label))
    checkpoints, states = _checkpoints(history, found), Counter(summary.state for summary in found)
    verdicts = ", ".join(f"{times} {state}" for state, times in states.items())
    new, still = len(checkpoints[-1].newly_failing), len(checkpoints[-1].still_failing)
    sentence = (
        f"{counted(len(found), 'comparison')}: {verdicts}. The latest, {label(found[-1].candidate)}, "
        f"newly fails {counted(new, 'question')} and keeps failing {still:,}."
    )
    if untested := found[-1].untested_losses:
        sentence += f" It also lost {untested:,} that were not asked again, which may be chance."
    return Trend(checkpoints, sentence, _by_dimension(found[-MOST_COLUMNS:], history.ledger.subject, label))


def _has_mark(marks: Array, *wanted: str) -> Array:
    found: Array = np.logical_or.reduce([marks == ord(mark) for mark in wanted])
    return found


def _checkpoints(history: _History, found: Sequence[Summary]) -> tuple[Checkpoint, ...]:
    questions = history.questions
    checkpoints, streaks = [], np.zeros(len(questions), dtype=np.int32)
    for summary in found:
        # A run may have added questions since the summary was saved, or since the ledger was read.
        padded = summary.saved.marks.ljust(len(questions), NOT_COMPARED)
        marks = np.frombuffer(padded.encode(), np.uint8, count=len(questions))
        streaks = np.select(
            [_has_mark(marks, PASSED), _has_mark(marks, NOT_COMPARED)], [0, streaks], streaks + 1
        )
        checkpoints.append(Checkpoint(summary, marks, streaks, history))
    return tuple(checkpoints)


def _by_dimension(found: Sequence[Summary], subject: Subject, label: Label) -> Figure:
    gaps = {name: [summary.difference_in(name) for summary in found] for name in subject.names}
    # The worst come first, since there may be many.
    order = sorted(
        (name for name in gaps if any(gap.n for gap in gaps[name])), key=lambda n: gaps[n][-1].value or 0
    )
    return Figure(
        id="trend_by_dimension",
        section="Trend",
        title="By dimension",
        sentence="The latest checkpoints, each against its own baseline.",
        definition="The difference in points. Its bounds allow neither for early stopping nor for their "
        "number, so a mark is a hint of where to look.",
        kind="table",
        heading="Dimension",
        columns=tuple(f"{summary.number}. {label(summary.candidate)}" for summary in found),
        rows=tuple(
            Row(
                subject[name].heading,
                tuple(cell(gap, "points", marked=(gap.high or 0) < 0) for gap in gaps[name]),
            )
            for name in order
        ),
    )
