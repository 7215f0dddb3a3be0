"""What a panel's votes decide. A step is settled once the missing votes cannot change it."""

from collections.abc import Sequence
from typing import NamedTuple

from livingarena.engine.rules.types import Step, Verdict
from livingarena.engine.subjects.question_kinds import QuestionKind

AUDITED = 0.1
"""The share of rounds that get a full panel at a thrifty pace, so that the judge audit stays unbiased."""


class Ballot(NamedTuple):
    """A vote without its text."""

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
    """What a vote says of right and wrong. To decline is right only where there is no answer."""
    if verdict != "DECLINED":
        return verdict
    return "CORRECT" if kind == "unanswerable" else "WRONG"


def settled(step: Step, verdicts: Sequence[Verdict | None], seats: int) -> Verdict | None:
    """The panel's verdict from what its votes are `counted_as`, or None while it hangs on a missing vote."""
    if step == "validate":
        if "INVALID" in verdicts:
            return "INVALID"
        return "VALID" if verdicts.count("VALID") == seats else None
    if verdicts.count("CORRECT") >= majority(seats):
        return "CORRECT"
    return "WRONG" if verdicts.count("WRONG") >= majority(seats) else None
