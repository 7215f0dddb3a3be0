"""A session's comparisons over time, with the questions that newly fail and those that keep failing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from livingarena.engine.analysis.records import Figure, Label, Row, plain
from livingarena.engine.analysis.wording import cell
from livingarena.engine.compare.history import comparisons
from livingarena.engine.compare.results import Comparison
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import Dimension, QuestionId, RoundKey
from livingarena.engine.sessions.questions import question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import question_name, round_name
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import counted

_MOST_COLUMNS = 4
_IN_JSON = (
    *("number", "at", "baseline", "candidate", "margin", "scope", "verdict", "finished", "difference"),
    *("baseline_accuracy", "candidate_accuracy", "dimensions", "collapsed", "undecided", "notes"),
)


@dataclass(frozen=True, slots=True)
class Failure:
    id: str
    dimension: Dimension | None
    question: str
    gold: str
    source: str
    times: int
    """How many checkpoints in a row have failed it, of those that were asked it."""
    confirmed: bool
    """Whether this checkpoint was asked again, and the loss came back."""
    key: RoundKey = field(metadata={"json": False})


@dataclass(frozen=True, slots=True)
class Checkpoint:
    comparison: Comparison
    newly_failing: tuple[Failure, ...]
    """Its baseline passed these, and the last checkpoint that was asked them did too, if any was.
    If the comparison could ask again, only the losses that it confirmed are here."""
    still_failing: tuple[Failure, ...]
    """The last checkpoint that was asked these failed them too. The longest failing come first."""


@dataclass(frozen=True, slots=True)
class Trend:
    checkpoints: tuple[Checkpoint, ...]
    """Oldest first."""
    sentence: str
    by_dimension: Figure

    def to_json(self) -> dict[str, Any]:
        return {
            "comparisons": [
                {name: plain(getattr(each.comparison, name)) for name in _IN_JSON}
                | {"newly_failing": plain(each.newly_failing), "still_failing": plain(each.still_failing)}
                for each in self.checkpoints
            ]
        }


def trend(session: Session, found: Sequence[Comparison] | None = None) -> Trend:
    """`found` is the session's `comparisons`, if they are at hand."""
    found = comparisons(session) if found is None else found
    ledger, label = session.ledger(with_comparisons=True), session.arena.label
    checkpoints, subject = _checkpoints(session, ledger, found) if found else (), ledger.subject
    sentence = "No comparison has been made in this session yet."
    if found:
        verdicts = ", ".join(f"{n} {word}" for word, n in Counter(each.state for each in found).items())
        new, still = len(checkpoints[-1].newly_failing), len(checkpoints[-1].still_failing)
        sentence = (
            f"{counted(len(found), 'comparison')}: {verdicts}. The latest, {label(found[-1].candidate)}, "
            f"newly fails {counted(new, 'question')} and keeps failing {still:,}."
        )
        if found[-1].can_confirm and (unsure := sum(1 for loss in found[-1].lost if not loss.confirmed)):
            sentence += f" It missed {unsure:,} more that were not asked again, and may be chance."
    return Trend(checkpoints, sentence, _by_dimension(found[-_MOST_COLUMNS:], subject, label))


def _checkpoints(session: Session, ledger: Ledger, found: Sequence[Comparison]) -> tuple[Checkpoint, ...]:
    questions, texts = ledger.bank.questions, question_texts(session)
    streaks: dict[QuestionId, int] = {}

    def failure(id: QuestionId) -> Failure:
        question, text = questions[id], texts[id]
        about = (
            question_name(question),
            question.dimension,
            text.text,
            text.gold,
            text.source or round_name(id.key),
        )
        return Failure(*about, streaks[id], lost.get(id, False), id.key)

    checkpoints = []
    for comparison in found:
        lost = {QuestionId(loss.key, loss.attempt): loss.confirmed for loss in comparison.lost}
        new, still = [], []
        for pair in comparison.pairs:
            id = pair.item.id
            if pair.candidate == "correct":
                streaks[id] = 0
                continue
            streaks[id] = streaks.get(id, 0) + 1
            is_loss = lost.get(id, False) if comparison.can_confirm else pair.change < 0
            if streaks[id] > 1:
                still.append(failure(id))
            elif is_loss:
                new.append(failure(id))
        checkpoints.append(
            Checkpoint(comparison, tuple(new), tuple(sorted(still, key=lambda one: -one.times)))
        )
    return tuple(checkpoints)


def _by_dimension(found: Sequence[Comparison], subject: Subject, label: Label) -> Figure:
    names = found[-1].dimensions if found else ()
    gaps = {name: [each.dimensions[name].difference for each in found] for name in names}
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
        columns=tuple(f"{each.number}. {label(each.candidate)}" for each in found),
        rows=tuple(
            Row(
                subject[name].heading,
                tuple(cell(gap, "points", marked=(gap.high or 0) < 0) for gap in gaps[name]),
            )
            for name in order
        ),
    )
