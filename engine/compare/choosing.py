"""Choosing which of a session's results a report or a check is about."""

from collections.abc import Sequence

from livingarena.engine.compare.history import comparisons, paired_results, saved_records
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.saved import SavedComparison
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import AnswerGraded, ComparisonBegun
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.results import Result
from livingarena.engine.sessions.reader import Session


def comparisons_upto(session: Session, number: int | None, last: int) -> list[Comparison]:
    """The `last` few comparisons up to the one with this number, or up to the newest, oldest first."""
    found = comparisons(session, number, last)
    if number is None or (found and found[-1].number == number):
        return found
    newest = comparisons(session, last=1)
    raise ArenaError(
        f"{session.path} has no comparison {number} with a result.",
        f"The newest is comparison {newest[0].number}." if newest else "Run `livingarena compare` first.",
    )


def has_newer_standings(session: Session, number: int) -> bool:
    """Whether a run has graded answers for the standings since a comparison ended."""
    record = _record(session, number)
    return record.last_seq is not None and _has_graded_since(session, record.last_seq)


def candidate_without_result(session: Session, shown: Sequence[Comparison]) -> str:
    """The candidate of an attempt that has no result and is the session's newest news, or else "".

    `shown` ends with the newest comparison that has a result, whose verdict must not pass for the attempt's.
    """
    begun = session.facts(ComparisonBegun, "seq = (SELECT max(seq) FROM comparisons_begun)")
    if (
        not begun
        or (shown and shown[-1].number >= begun[0].number)
        or _has_graded_since(session, begun[0].seq)
    ):
        return ""
    return begun[0].candidate


def no_result(candidate: str) -> str:
    """The sentence for an attempt that has no result."""
    return f"The newest comparison, of {candidate}, has no question that was graded for both models."


def _has_graded_since(session: Session, seq: int) -> bool:
    return bool(session.facts_of_play(AnswerGraded, f"seq > {seq}"))


def compared_results(session: Session, ledger: Ledger, comparison: Comparison) -> tuple[list[Result], ...]:
    """The baseline's results and the candidate's, on the questions that were decided for both."""
    record = _record(session, comparison.number)
    return tuple(
        [side[pair.item.id] for pair in comparison.pairs if pair.item.id in side]
        for side in paired_results(ledger.bank.as_of(record.ended), record)
    )


def _record(session: Session, number: int) -> SavedComparison:
    [record] = saved_records(session, [number])
    return record
