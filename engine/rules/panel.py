"""Decides a step from the judges' votes. A step is settled once the missing votes cannot change it."""

from collections.abc import Sequence
from typing import NamedTuple

from livingarena.engine.rules.types import Step, Verdict
from livingarena.engine.subjects.question_kinds import QuestionKind

AUDITED = 0.1
"""The share of rounds that get every judge's vote at the thrifty pace, so that judges can be
audited fairly.
"""


class Ballot(NamedTuple):
    """A judge's vote without its explanation, which is all that the analyses need."""

    game: int
    match: int
    round: int
    attempt: int
    step: Step
    answerer: str
    seat: int
    judge: str
    verdict: Verdict | None
    sample: int = 0
    basis: int = 0
    seq: int = 0


def majority(seats: int) -> int:
    return seats // 2 + 1


def counted_as(verdict: Verdict | None, kind: QuestionKind) -> Verdict | None:
    """Maps DECLINED to CORRECT for an unanswerable question, and else to WRONG. Other verdicts are kept."""
    if verdict != "DECLINED":
        return verdict
    return "CORRECT" if kind == "unanswerable" else "WRONG"


def settled(step: Step, verdicts: Sequence[Verdict | None], seats: int) -> Verdict | None:
    """Returns the panel's verdict, or None while a missing vote could change it.

    The `verdicts` must already have been through `counted_as`.
    """
    if step == "validate":
        if "INVALID" in verdicts:
            return "INVALID"
        return "VALID" if verdicts.count("VALID") == seats else None
    if verdicts.count("CORRECT") >= majority(seats):
        return "CORRECT"
    return "WRONG" if verdicts.count("WRONG") >= majority(seats) else None
