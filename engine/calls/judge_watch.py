"""Detects a faulty judge: one that gives no usable votes, or that alone vetoes nearly every question."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.types import Step

MISSING, OF_VOTES = 10, 12
_VETOES_ON_A_PANEL, _VETOES_OF_A_SOLE_JUDGE = (18, 20), (38, 40)
"""A judge is suspect after this many vetoes among this many questions in a row.

A sole judge is allowed more, since no other judge can show it to be wrong.
"""
_REMEDY = "Fix that judge and resume, or start a new session with another judge."


class _Fault(NamedTuple):
    """A judge's missing vote or veto, with its position among the votes requested from that judge."""

    number: int
    asker: str = ""
    shared: bool | None = None
    """For a veto, whether another judge also vetoed the question. None if no other judge voted."""


class JudgeWatch:
    """Tracks the judges' votes during one run.

    `missed` and `validated` return a reason to stop the run, if there is one.
    """

    def __init__(self, seats: int) -> None:
        self._sole = seats == 1
        self._numbers: dict[tuple[str, Step], count[int]] = defaultdict(count)
        self._missing: dict[tuple[str, Step], list[_Fault]] = defaultdict(list)
        self._vetoes: dict[str, list[_Fault]] = defaultdict(list)

    def number(self, judge: str, step: Step) -> int:
        """Returns the position of the vote that is about to be requested from this judge.

        Votes are counted in the order of their requests, since failures tend to come back in bunches.
        """
        return next(self._numbers[judge, step])

    def missed(self, judge: str, step: Step, number: int, why: str) -> str | None:
        """Records an unusable vote, and returns a reason to stop the run if the judge has given too many."""
        if not any(_streaks(self._missing[judge, step], _Fault(number), MISSING, OF_VOTES)):
            return None
        task = "questions" if step == "validate" else "answers"
        streak = f"{MISSING} of {OF_VOTES} {task} in a row"
        return f"The judge {judge} gave no usable vote on {streak}. {why} {_REMEDY}"

    def validated(self, asker: str, votes: Sequence[VoteCast], numbers: Mapping[int, int]) -> str | None:
        """Records a question's vetoes, and returns a reason to stop the run if a judge vetoes too many.

        `numbers` maps each seat to the position that `number` gave its vote.
        """
        vetoes = [vote for vote in votes if vote.verdict == "INVALID"]
        shared = len(vetoes) > 1 if sum(1 for vote in votes if vote.verdict) > 1 else None
        size, among = _VETOES_OF_A_SOLE_JUDGE if self._sole else _VETOES_ON_A_PANEL
        for vote in (veto for veto in vetoes if veto.seat in numbers):
            streaks = _streaks(
                self._vetoes[vote.judge], _Fault(numbers[vote.seat], asker, shared), size, among
            )
            if any(map(self._is_unfair, streaks)):
                streak = f"{size} of {among} questions in a row"
                return f"The judge {vote.judge} vetoed {streak}, mostly alone. {_REMEDY}"
        return None

    def _is_unfair(self, vetoes: list[_Fault]) -> bool:
        """Whether a streak of one judge's vetoes (votes that a question is invalid) shows it to be faulty.

        Vetoes may be deserved if other judges share them, or if a sole judge gives most to one asker.
        """
        if self._sole:
            return 3 * max(Counter(veto.asker for veto in vetoes).values()) <= 2 * len(vetoes)
        shared = Counter(veto.shared for veto in vetoes)
        return shared[False] > max(shared[True], 1)


def _streaks(faults: list[_Fault], new: _Fault, size: int, among: int) -> Iterator[list[_Fault]]:
    """Inserts `new` into `faults`, and yields each streak of `size` faults that includes it and spans at most
    `among` votes.
    """
    faults.insert(at := bisect_left(faults, new), new)
    for start in range(max(at - size + 1, 0), min(at, len(faults) - size) + 1):
        if faults[start + size - 1].number - faults[start].number < among:
            yield faults[start : start + size]
