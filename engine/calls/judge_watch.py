"""Finds a judge that is not worth paying: one that gives no usable votes, or alone vetoes nearly all."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.types import Step

MISSING, OF_VOTES = 10, 12
_VETOES_ON_A_PANEL, _VETOES_OF_A_SOLE_JUDGE = (18, 20), (38, 40)
"""So many among so many questions in a row. With nobody to disagree with a judge, it takes more."""
_REMEDY = "Mend it and go on, or start a new session with another judge."


class _Fault(NamedTuple):
    number: int
    asker: str = ""
    shared: bool | None = None
    """For a veto: whether another judge gave one too. None if no other voted."""


class JudgeWatch:
    """For one run. `missed` and `validated` give the reason to stop it, if there is one."""

    def __init__(self, seats: int) -> None:
        self._sole = seats == 1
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
        streak = f"{MISSING} of {OF_VOTES} {task} in a row"
        return f"The judge {judge} gave no usable vote on {streak}. {why} {_REMEDY}"

    def validated(self, asker: str, votes: Sequence[VoteCast], numbers: Mapping[int, int]) -> str | None:
        """`numbers` are by seat."""
        vetoes = [vote for vote in votes if vote.verdict == "INVALID"]
        shared = len(vetoes) > 1 if sum(bool(vote.verdict) for vote in votes) > 1 else None
        size, among = _VETOES_OF_A_SOLE_JUDGE if self._sole else _VETOES_ON_A_PANEL
        for vote in (each for each in vetoes if each.seat in numbers):
            streaks = _streaks(
                self._vetoes[vote.judge], _Fault(numbers[vote.seat], asker, shared), size, among
            )
            if any(map(self._is_unfair, streaks)):
                streak = f"{size} of {among} questions in a row"
                return f"The judge {vote.judge} vetoed {streak}, mostly alone. {_REMEDY}"
        return None

    def _is_unfair(self, vetoes: list[_Fault]) -> bool:
        """Vetoes that others share, or that a sole judge gives mostly to one asker, may well be deserved."""
        if self._sole:
            return 3 * max(Counter(each.asker for each in vetoes).values()) <= 2 * len(vetoes)
        shared = Counter(each.shared for each in vetoes)
        return shared[False] > max(shared[True], 1)


def _streaks(faults: list[_Fault], new: _Fault, size: int, among: int) -> Iterator[list[_Fault]]:
    """Adds a fault, and gives each `size` of them, with it, that lie within `among` votes in a row."""
    faults.insert(at := bisect_left(faults, new), new)
    for start in range(max(at - size + 1, 0), min(at, len(faults) - size) + 1):
        if faults[start + size - 1].number - faults[start].number < among:
            yield faults[start : start + size]
