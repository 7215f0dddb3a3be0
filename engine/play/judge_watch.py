"""Finds a judge that is not worth paying: one that gives no usable votes, or alone vetoes nearly all."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.types import Step

MISSING, OF_VOTES = 10, 12
VETOES, OF_QUESTIONS = 18, 20


class _Fault(NamedTuple):
    number: int
    asker: str = ""
    alone: bool = False
    """For a veto: whether no other judge gave one."""


class JudgeWatch:
    """For one run. `missed` and `validated` give the reason to stop it, if there is one."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, Step], count[int]] = defaultdict(count)
        self._missing: dict[tuple[str, Step], list[_Fault]] = defaultdict(list)
        self._vetoes: dict[str, list[_Fault]] = defaultdict(list)

    def number(self, judge: str, step: Step) -> int:
        """Votes count in the order in which they were asked for, since faults come back in bunches."""
        return next(self._numbers[judge, step])

    def missed(self, judge: str, step: Step, number: int, why: str) -> str | None:
        if not any(_streaks(self._missing[judge, step], _Fault(number), MISSING, OF_VOTES)):
            return None
        task = "questions" if step == "validate" else "answers"
        return f"The judge {judge} gave no usable vote on {MISSING} of {OF_VOTES} {task} in a row. {why}"

    def validated(self, asker: str, votes: Sequence[VoteCast], numbers: Mapping[int, int]) -> str | None:
        """`numbers` are by seat."""
        vetoes = [vote for vote in votes if vote.verdict == "INVALID"]
        for vote in (each for each in vetoes if each.seat in numbers):
            veto = _Fault(numbers[vote.seat], asker, alone=len(vetoes) == 1)
            if any(map(_is_unfair, _streaks(self._vetoes[vote.judge], veto, VETOES, OF_QUESTIONS))):
                return (
                    f"The judge {vote.judge} vetoed {VETOES} of {OF_QUESTIONS} questions in a row, most of "
                    "them alone. Start a new session with another judge, or resume to give it another chance."
                )
        return None


def _streaks(faults: list[_Fault], new: _Fault, size: int, among: int) -> Iterator[list[_Fault]]:
    """Adds a fault, and gives each `size` of them, with it, that lie within `among` votes in a row."""
    faults.insert(at := bisect_left(faults, new), new)
    for start in range(max(at - size + 1, 0), min(at, len(faults) - size) + 1):
        if faults[start + size - 1].number - faults[start].number < among:
            yield faults[start : start + size]


def _is_unfair(vetoes: list[_Fault]) -> bool:
    """Vetoes that others share, or that mostly fall on one asker, may well be deserved."""
    most_of_one = max(Counter(each.asker for each in vetoes).values())
    return 2 * sum(each.alone for each in vetoes) > len(vetoes) and 3 * most_of_one <= 2 * len(vetoes)
