"""What a panel's votes decide. A step is settled once the missing votes cannot change it."""

from collections.abc import Sequence
from typing import NamedTuple

from livingarena.engine.rules.types import Step, Verdict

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


def settled(step: Step, verdicts: Sequence[Verdict | None], seats: int) -> Verdict | None:
    """The panel's verdict, or None while it hangs on a missing vote."""
    if step == "validate":
        if "INVALID" in verdicts:
            return "INVALID"
        return "VALID" if verdicts.count("VALID") == seats else None
    if verdicts.count("CORRECT") >= majority(seats):
        return "CORRECT"
    return "WRONG" if verdicts.count("WRONG") >= majority(seats) else None
