"""A summary of each comparison, from which its history is shown without reading its answers again.

A summary is saved when its comparison ends. It is worked out afresh if a later review bears on it.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from math import inf
from typing import Any, Literal

from livingarena.engine.analysis.records import Estimate, plain
from livingarena.engine.compare.history import comparison, comparison_numbers, saved_records
from livingarena.engine.compare.results import Comparison, Conclusion, Scores
from livingarena.engine.compare.saved import SavedComparison
from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.facts import ComparisonEnded, ComparisonSummarised, RoundReviewed
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import Dimension, QuestionId, Scope
from livingarena.engine.sessions.reader import Session

NOT_COMPARED, PASSED, FAILED, LOST, CONFIRMED = ".pflc"
"""The one-character codes for a candidate's result on a question.

`LOST` means that only the baseline passed, in a comparison that could not ask its candidate again.
`CONFIRMED` means that the loss held when the question was asked again.
"""
_ESTIMATES = ("difference", "baseline_accuracy", "candidate_accuracy")


@dataclass(frozen=True)
class Summary:
    """A comparison without its answers. The fields that it shares with `Comparison` are explained there."""

    number: int
    at: float = field(compare=False)
    baseline: str
    candidate: str
    margin: float
    scope: Scope
    verdict: Conclusion
    finished: bool
    difference: Estimate
    baseline_accuracy: Estimate
    candidate_accuracy: Estimate
    collapsed: tuple[Dimension, ...]
    undecided: int
    title: str
    sentence: str
    notes: tuple[str, ...]
    untested_losses: int
    """The number of losses that the comparison could have asked again, and did not."""
    saved: ComparisonSummarised = field(compare=False, repr=False)

    @classmethod
    def read(cls, fact: ComparisonSummarised) -> "Summary":
        values = json.loads(fact.result)
        values |= {name: Estimate(**values[name]) for name in _ESTIMATES}
        values |= {name: tuple(values[name]) for name in ("collapsed", "notes")}
        return cls(number=fact.number, saved=fact, **values)

    @property
    def state(self) -> Conclusion | Literal["unfinished"]:
        """The verdict, or "unfinished" if the comparison stopped early."""
        return self.verdict if self.finished else "unfinished"

    @cached_property
    def dimensions(self) -> Mapping[Dimension, Scores]:
        """The scores in each dimension."""
        return {
            name: Scores(**{side: Estimate(**estimate) for side, estimate in scores.items()})
            for name, scores in json.loads(self.saved.dimensions).items()
        }

    def difference_in(self, dimension: Dimension) -> Estimate:
        """The difference in one dimension. It has no value if the dimension came after the comparison."""
        scores = self.dimensions.get(dimension)
        return scores.difference if scores else Estimate(None, None, None, 0)


def summaries(session: Session, ledger: Ledger, upto: int | None = None) -> list[Summary]:
    """The summaries of the comparisons that have a result, oldest first, and up to the number `upto`.

    `ledger` must include comparisons.
    """
    numbers = [number for number in comparison_numbers(session) if upto is None or number <= upto]
    facts = _still_valid(session, ledger)
    for record in saved_records(session, set(numbers) - facts.keys()):
        facts[record.number] = _summarise(session, session.arena, ledger, record)
    found = (Summary.read(facts[number]) for number in numbers)
    return [summary for summary in found if summary.difference.n or summary.undecided]


def unsaved_summaries(session: Session, arena: Arena, ledger: Ledger) -> Iterator[ComparisonSummarised]:
    """A new summary for each comparison that has ended, and has none that is up to date."""
    ended = {fact.number for fact in session.facts(ComparisonEnded)}
    for record in saved_records(session, ended - _still_valid(session, ledger).keys()):
        yield _summarise(session, arena, ledger, record)


def _still_valid(session: Session, ledger: Ledger) -> dict[int, ComparisonSummarised]:
    """The latest saved summary of each comparison, by number, unless a later review may have changed it."""
    latest = "seq IN (SELECT max(seq) FROM comparison_summaries GROUP BY number)"
    facts = session.facts(ComparisonSummarised, latest)
    everywhere, by_sample = 0, dict[int, int]()
    for review in session.facts(RoundReviewed, "seq > ?", facts[0].seq if facts else inf):
        if (samples := ledger.bank.samples_affected(review)) is None:
            everywhere = review.seq
        else:
            by_sample |= dict.fromkeys(samples, review.seq)
    return {
        fact.number: fact
        for fact in facts
        if fact.seq > max(everywhere, *(by_sample.get(sample, 0) for sample in json.loads(fact.samples)))
    }


def _summarise(
    session: Session, arena: Arena, ledger: Ledger, record: SavedComparison
) -> ComparisonSummarised:
    result = comparison(session, arena, ledger, record)
    shared = {one.name for one in fields(Comparison)} - {"number"}
    values: dict[str, Any] = {
        one.name: plain(getattr(result, one.name)) for one in fields(Summary) if one.name in shared
    }
    values["untested_losses"] = sum(1 for loss in result.lost if result.can_confirm and not loss.confirmed)
    samples = [*record.samples.values(), *(sample for pair in record.repeats for sample in pair)]
    if record.check_sample is not None:
        samples.append(record.check_sample)
    marks = _marks(result)
    return ComparisonSummarised(
        number=record.number,
        samples=json.dumps(samples),
        result=json.dumps(values),
        dimensions=json.dumps(plain(result.dimensions)),
        marks="".join(marks.get(id, NOT_COMPARED) for id in ledger.bank.questions),
    )


def _marks(result: Comparison) -> dict[QuestionId, str]:
    """A one-character code for the candidate's result on each question that has a grade for both models."""
    confirmed = {QuestionId(loss.key, loss.attempt) for loss in result.lost if loss.confirmed}
    marks = {}
    for pair in result.pairs:
        if pair.candidate == "correct":
            marks[pair.item.id] = PASSED
        elif pair.item.id in confirmed:
            marks[pair.item.id] = CONFIRMED
        else:
            marks[pair.item.id] = LOST if pair.change < 0 and not result.can_confirm else FAILED
    return marks
