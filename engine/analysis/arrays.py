"""The ledger as arrays, with a row for each match and a column for each round."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from livingarena.engine.analysis.records import Estimate
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.points import bonus_rounds
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, RoundKey
from livingarena.engine.stats.sampling import Array, Resampler, nan_to_none, percentiles
from livingarena.engine.subjects.subject import Subject

UNPLAYED, SELF_HARM, CORRECT, HIT = range(4)
_OUTCOMES = {"self_harm": SELF_HARM, "correct": CORRECT, "hit": HIT}
_CAUSES = {name: index for index, name in enumerate(NO_ANSWER_CAUSES)}
_BY_MATCH = ("matches", "asker", "answerer", "outcome", "played", "dimension", "no_answer", "fresh")


@dataclass(frozen=True, slots=True)
class RoundArrays:
    """A session's rounds as numpy arrays, from which the analyses count."""

    subject: Subject
    players: tuple[str, ...]
    resampler: Resampler
    bonus: Array
    """For each column, whether its round is a bonus round."""
    # For each match:
    matches: Array
    """The game number and the match number of each row."""
    asker: Array
    """The index of each match's asker in `players`.

    Imported questions have the index after the last player's.
    """
    answerer: Array
    """The index of each match's answerer, numbered as `asker` is."""
    # For each match and round:
    outcome: Array
    """Each round's outcome after reviews."""
    played: Array
    """Each round's outcome as it was played, before any review."""
    dimension: Array
    """The index of each round's dimension among the subject's, or -1 if it has none."""
    no_answer: Array
    """For a round with no answer, the index of the cause in `NO_ANSWER_CAUSES`. Otherwise -1."""
    fresh: Array
    """Whether each round's question is new, and not a repeat. Intervals and tests count only these rounds."""

    @classmethod
    def of(cls, ledger: Ledger, seed: int, repeats: Iterable[RoundKey]) -> "RoundArrays":
        index = {name: number for number, name in enumerate(ledger.players)}
        blocks = ledger.blocks()
        matches = [match for match in ledger.matches() if match.rounds]
        nobody = [len(index)] * (len(blocks) - len(matches))
        dimensions = _indexes(ledger.subject)
        cells: list[int] = []
        for match in matches:
            for scored in match.rounds:
                cells += (
                    _OUTCOMES[scored.outcome],
                    _OUTCOMES[scored.played],
                    dimensions.get(scored.dimension, -1),
                )
            cells += (UNPLAYED, UNPLAYED, -1) * (ledger.length - len(match.rounds))
        cells += (UNPLAYED, UNPLAYED, -1) * ledger.length * len(nobody)
        grid = np.array(cells, dtype=np.int16).reshape(-1, ledger.length, 3)
        rows = {(block.game, block.match): row for row, block in enumerate(blocks)}
        no_answer = np.full((len(blocks), ledger.length), -1, dtype=np.int8)
        for scored in ledger.rounds:
            if scored.no_answer:
                no_answer[rows[scored.key.game, scored.key.match], scored.key.round - 1] = _CAUSES[
                    scored.no_answer
                ]
        fresh = np.ones(no_answer.shape, dtype=bool)
        for key in repeats:
            fresh[rows[key.game, key.match], key.round - 1] = False
        return cls(
            subject=ledger.subject,
            players=tuple(ledger.players),
            resampler=Resampler(seed, ledger.independent),
            bonus=np.arange(1, ledger.length + 1) >= bonus_rounds(ledger.length).start,
            matches=np.array(list(rows), dtype=int).reshape(-1, 2),
            asker=np.array([index[match.asker] for match in matches] + nobody, dtype=int),
            answerer=np.array([index[match.answerer] for match in matches] + nobody, dtype=int),
            outcome=grid[..., 0],
            played=grid[..., 1],
            dimension=grid[..., 2],
            no_answer=no_answer,
            fresh=fresh,
        )

    def only(self, rows: Array) -> "RoundArrays":
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_MATCH})

    def faced_by(self, name: str, results: Mapping[RoundKey, Result]) -> "RoundArrays":
        """The arrays of one answerer of a probe, as if it had answered in every match.

        Only the rounds in `results` count as played.
        """
        rows, outcome, no_answer = self.rows(), np.zeros_like(self.outcome), np.full_like(self.no_answer, -1)
        dimension, dimensions = self.dimension.copy(), _indexes(self.subject)
        for key, result in results.items():
            at = rows[key.game, key.match], key.round - 1
            outcome[at] = CORRECT if result.correct else HIT
            dimension[at] = dimensions.get(result.dimension, -1)
            no_answer[at] = _CAUSES[result.no_answer] if result.no_answer else -1
        answerer, fresh = np.full_like(self.answerer, self.players.index(name)), np.ones_like(self.fresh)
        return replace(
            self, answerer=answerer, outcome=outcome, dimension=dimension, no_answer=no_answer, fresh=fresh
        )

    def joined(self, others: Sequence["RoundArrays"]) -> "RoundArrays":
        """A copy of these arrays whose rows are those of all the `others`, one after another."""
        parts = [self.only(np.zeros(0, dtype=int)), *others]
        rows: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_MATCH
        }
        return replace(self, **rows)

    def rows(self) -> dict[tuple[int, int], int]:
        """Each match's row in the arrays, by its game number and match number."""
        return {(game, match): row for row, (game, match) in enumerate(self.matches.tolist())}

    def lazy_keys(self, where: Array, first: Array) -> Callable[[], list[RoundKey]]:
        """Returns a function that lists the keys of the rounds that the mask `where` marks.

        The rounds that the mask `first` also marks come at the front.
        """
        return partial(_round_keys, self.matches, where, first)

    def rate(self, yes: Array, among: Array, first: Array | None = None) -> Estimate:
        """The share of the rounds marked in `among` that are marked in `yes`.

        The interval counts a repeat once.
        """
        rounds = self.lazy_keys(among, yes if first is None else first)
        fresh = among & self.fresh
        unrepeated = self.share((yes & fresh).sum(1), fresh.sum(1), rounds)
        if (n := int(np.count_nonzero(among))) == unrepeated.n:
            return unrepeated
        count = int(np.count_nonzero(yes & among))
        value = count / n
        low = None if unrepeated.low is None else min(unrepeated.low, value)
        high = None if unrepeated.high is None else max(unrepeated.high, value)
        basis = (unrepeated.count or 0, unrepeated.n)
        return Estimate(value, low, high, n, count, rounds=rounds, without_repeats=basis)

    def share(self, counts: Array, sizes: Array, rounds: Callable[[], list[RoundKey]]) -> Estimate:
        """A rate with its interval, from the numerator and the denominator of each match."""
        count, n = int(counts.sum()), int(sizes.sum())
        low, high = self.resampler.interval(counts, sizes) or (None, None)
        return Estimate(count / n if n else None, low, high, n, count, rounds=rounds)


def _indexes(subject: Subject) -> dict[str | None, int]:
    return {name: index for index, name in enumerate(subject.names)}


def _round_keys(matches: Array, where: Array, first: Array) -> list[RoundKey]:
    rows, columns = np.hstack([np.nonzero(where & first), np.nonzero(where & ~first)])
    # A probe's question has a row for each answerer.
    return list(dict.fromkeys(map(RoundKey._make, np.column_stack([matches[rows], columns + 1]).tolist())))


def estimate(draws: Array, n: int, rounds: Callable[[], list[RoundKey]]) -> Estimate:
    """An `Estimate` from `draws`, which holds a statistic's observed value and then its resampled values."""
    value = nan_to_none(draws[0])
    if value is None or (ends := percentiles(draws[1:])) is None:
        return Estimate(value, None, None, n, rounds=rounds)
    return Estimate(value, min(value, ends[0]), max(value, ends[1]), n, rounds=rounds)


def side_of_zero(figure: Estimate) -> int:
    """1 if an estimate's whole interval is above zero, -1 if it is below zero, and otherwise 0."""
    if figure.low is None or figure.high is None:
        return 0
    if figure.low > 0:
        return 1
    return -1 if figure.high < 0 else 0
