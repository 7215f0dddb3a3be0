"""The ledger as arrays, with a row for each match and a column for each round."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from livingarena.engine.analysis.records import Estimate
from livingarena.engine.analysis.stats import Array, Resampler, known, percentiles, ratio, wilson
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.points import bonus_rounds
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, RoundKey
from livingarena.engine.subjects.subject import Subject

UNPLAYED, SELF_HARM, CORRECT, HIT = range(4)
_OUTCOMES = {"self_harm": SELF_HARM, "correct": CORRECT, "hit": HIT}
_CAUSES = {name: index for index, name in enumerate(NO_ANSWER_CAUSES)}


@dataclass(frozen=True, slots=True)
class RoundArrays:
    subject: Subject
    players: tuple[str, ...]
    resampler: Resampler
    bonus: Array
    """By round."""
    matches: Array
    """Each row's game, match, asker and answerer; players are indices."""
    cells: Array
    """Each round's outcome, outcome as played, and dimension (or -1)."""
    no_answer: Array
    """For each round, the place of its cause in `NO_ANSWER_CAUSES`, or -1."""
    fresh: Array
    """For each round, whether it is no repeat. Intervals and tests count only these."""

    @classmethod
    def of(cls, ledger: Ledger, seed: int, repeats: Iterable[RoundKey]) -> "RoundArrays":
        index = {name: number for number, name in enumerate(ledger.players)}
        matches = [match for match in ledger.matches() if match.rounds]
        dimensions = {None: -1} | {name: number for number, name in enumerate(ledger.subject.names)}
        cells: list[int] = []
        for match in matches:
            for each in match.rounds:
                cells += (_OUTCOMES[each.outcome], _OUTCOMES[each.played], dimensions[each.dimension])
            cells += (UNPLAYED, UNPLAYED, -1) * (ledger.length - len(match.rounds))
        heads = [(*match.key, index[match.asker], index[match.answerer]) for match in matches]
        rows = {match.key[:]: row for row, match in enumerate(matches)}
        no_answer = np.full((len(matches), ledger.length), -1, dtype=np.int8)
        for each in ledger.rounds:
            if each.no_answer:
                no_answer[rows[each.key[:2]], each.key.round - 1] = _CAUSES[each.no_answer]
        fresh = np.ones(no_answer.shape, dtype=bool)
        for key in repeats:
            fresh[rows[key[:2]], key.round - 1] = False
        return cls(
            ledger.subject,
            tuple(ledger.players),
            Resampler(seed),
            np.arange(1, ledger.length + 1) >= bonus_rounds(ledger.length).start,
            np.array(heads, dtype=int).reshape(-1, 4),
            np.array(cells, dtype=np.int8).reshape(-1, ledger.length, 3),
            no_answer,
            fresh,
        )

    @property
    def asker(self) -> Array:
        return self.matches[:, 2]

    @property
    def answerer(self) -> Array:
        return self.matches[:, 3]

    @property
    def outcome(self) -> Array:
        """After reviews."""
        return self.cells[..., 0]

    @property
    def played(self) -> Array:
        return self.cells[..., 1]

    @property
    def dimension(self) -> Array:
        return self.cells[..., 2]

    def only(self, rows: Array) -> "RoundArrays":
        return replace(
            self,
            matches=self.matches[rows],
            cells=self.cells[rows],
            no_answer=self.no_answer[rows],
            fresh=self.fresh[rows],
        )

    def rows(self) -> dict[tuple[int, int], int]:
        """Each match's row, by its key."""
        return {(game, match): row for row, (game, match, *_) in enumerate(self.matches.tolist())}

    def each_round(self, by_match: Array) -> Array:
        return np.broadcast_to(by_match[:, None], self.outcome.shape)

    def keys(self, where: Array, first: Array | None = None) -> list[RoundKey]:
        """In schedule order, but with those in `first` before the others."""
        if first is not None:
            return self.keys(where & first) + self.keys(where & ~first)
        rows, columns = np.nonzero(where)
        return list(map(RoundKey._make, np.column_stack([self.matches[rows, :2], columns + 1]).tolist()))

    def behind(self, where: Array, first: Array) -> Callable[[], list[RoundKey]]:
        return partial(self.keys, where, first)

    def rate(self, yes: Array, among: Array, first: Array | None = None) -> Estimate:
        """The share of the rounds in `among` that are in `yes`. Its interval counts a repeat once."""
        rounds = self.behind(among, yes if first is None else first)
        fresh = among & self.fresh
        once = self.share((yes & fresh).sum(1), fresh.sum(1), rounds)
        if (n := int(np.count_nonzero(among))) == once.n:
            return once
        count = int(np.count_nonzero(yes & among))
        value = count / n
        low = None if once.low is None else min(once.low, value)
        high = None if once.high is None else max(once.high, value)
        return Estimate(value, low, high, n, count, rounds, (once.count or 0, once.n))

    def share(self, counts: Array, sizes: Array, rounds: Callable[[], list[RoundKey]]) -> Estimate:
        """A rate, from its counts by match."""
        count, n = int(counts.sum()), int(sizes.sum())
        if np.count_nonzero(sizes) < 2:
            return Estimate(count / n if n else None, None, None, n, count, rounds)
        # Resamples of few matches, or of a rate near 0 or 1, barely vary, and would claim false certainty.
        low, high = wilson(count, n)
        if 0 < count < n and (drawn := percentiles(ratio(*self.resampler.totals(counts, sizes))[1:])):
            low, high = min(low, drawn[0]), max(high, drawn[1])
        return Estimate(count / n, low, high, n, count, rounds)


def estimate(draws: Array, n: int, rounds: Callable[[], list[RoundKey]]) -> Estimate:
    """From a statistic of `Resampler.totals`: as observed, then in each resample."""
    value = known(draws[0])
    if value is None or (ends := percentiles(draws[1:])) is None:
        return Estimate(value, None, None, n, None, rounds)
    return Estimate(value, min(value, ends[0]), max(value, ends[1]), n, None, rounds)


def side_of_zero(figure: Estimate) -> int:
    """1 or -1 if the whole interval is above or below 0; else 0."""
    if figure.low is None or figure.high is None:
        return 0
    return (figure.low > 0) - (figure.high < 0)
