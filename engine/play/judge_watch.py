"""Finds a judge that is not worth paying: one that gives no usable votes, or alone vetoes nearly all."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import count

from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.words import Step

MISSING, OF_VOTES = 10, 12
VETOES, OF_QUESTIONS = 18, 20
_REMEDY = "Start a new session with another judge, or resume to give this one another chance."


class JudgeWatch:
    """For one run. Each method gives the reason to stop it, if there is one."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, Step], count[int]] = defaultdict(count)
        self._missing: dict[tuple[str, Step], list[int]] = defaultdict(list)
        self._vetoed: dict[str, deque[str | None]] = defaultdict(lambda: deque(maxlen=OF_QUESTIONS))
        """For the latest questions that no other judge vetoed: the asker of each that this one did."""

    def number(self, judge: str, step: Step) -> int:
        """Votes count in the order in which they were asked for, since failures come back in bunches."""
        return next(self._numbers[judge, step])

    def missed(self, judge: str, step: Step, number: int, why: str) -> str | None:
        missing = self._missing[judge, step]
        missing.insert(at := bisect_left(missing, number), number)
        near = missing[max(at - MISSING + 1, 0) : at + MISSING]
        if not any(last - first < OF_VOTES for first, last in zip(near, near[MISSING - 1 :], strict=False)):
            return None
        task = "questions" if step == "validate" else "answers"
        return f"The judge {judge} gave no usable vote on {MISSING} of {OF_VOTES} {task} in a row. {why}"

    def validated(self, asker: str, votes: Sequence[VoteCast]) -> str | None:
        vetoes = [vote for vote in votes if vote.verdict == "INVALID"]
        if len(vetoes) > 1:
            return None
        for vote in vetoes or [each for each in votes if each.verdict]:
            self._vetoed[vote.judge].append(asker if vetoes else None)
        askers = [each for each in self._vetoed[vetoes[0].judge] if each] if vetoes else []
        # Vetoes that mostly fall on one asker may well be deserved.
        if len(askers) < VETOES or len(askers) - max(map(askers.count, askers)) < VETOES // 3:
            return None
        return (
            f"The judge {vetoes[0].judge} vetoed {len(askers)} of the last "
            f"{len(self._vetoed[vetoes[0].judge])} questions that no other judge vetoed. {_REMEDY}"
        )
