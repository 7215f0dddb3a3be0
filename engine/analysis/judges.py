"""The analyses of the judges: their agreement, their vetoes, and any bias towards their own model.

Only panels that were chosen in advance to be full are read, since stopping a panel early biases its votes.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np

from livingarena.engine.analysis.arrays import RoundArrays, estimate, side_of_zero
from livingarena.engine.analysis.records import BiasKind, Estimate, JudgeRates, Judges, SelfBias
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.panel import Ballot, counted_as
from livingarena.engine.stats.sampling import ENOUGH, FAMILY_RISK, Array, chance_of_as_many, ratio
from livingarena.engine.subjects.question_kinds import QuestionKind

_Votes = tuple[Array, Array, Array]


class _Place(NamedTuple):
    """A round that was chosen to get a vote from every judge."""

    cell: int
    """The round's position in the flattened arrays."""
    answerer: str
    seq: int
    kind: QuestionKind


@dataclass(frozen=True, slots=True)
class _Panels:
    """The votes on validation or on grading, by match, round and seat.

    A repeated question, or a panel that lacks a vote, is left out.
    """

    judge: Array
    """The index of the judge in each seat, or -1 if the seat's vote is left out."""
    yes: Array
    full: Array
    """Whether every seat voted, by match and round."""

    @property
    def split(self) -> Array:
        return np.asarray(self.yes.any(2) & ~self.yes.all(2))

    def votes(self, judge: int, twins: Sequence[int] = ()) -> _Votes:
        """Three arrays for one judge: the rounds that it judged, its votes, and the other judges' mean vote.

        The mean leaves out `twins`, the judges that are the same model as this one. It is NaN where no other
        judge remains.
        """
        own = self.judge == judge
        others = ~own & self.full[..., None]
        for twin in twins:
            others &= self.judge != twin
        return own.any(2), (self.yes & own).any(2), ratio((self.yes & others).sum(2), others.sum(2))


def judges(
    rated: RoundArrays, ledger: Ledger, votes: Iterable[Ballot], identity: Callable[[str], Hashable]
) -> Judges:
    names, validation, grading = _panels(rated, ledger, votes)
    seats = validation.judge.shape[2]
    by_judge = {}
    tests: list[tuple[SelfBias, float]] = []
    for index, name in enumerate(names):
        sat, valid, others = validation.votes(index)
        graded, correct, _ = grading.votes(index)
        outvoted = correct != (2 * grading.yes.sum(2) > seats)
        by_judge[name] = JudgeRates(
            rated.rate(~valid, sat),
            rated.rate(~valid & (others == 1), sat & (seats > 1)),
            rated.rate(outvoted, graded & (seats > 1)),
        )
        players = tuple(player for player in rated.players if identity(player) == identity(name))
        if players and seats > 1:
            # The same model in another seat would share its bias, and so hide it.
            twins = [at for at, other in enumerate(names) if identity(other) == identity(name)]
            own_votes = validation.votes(index, twins), grading.votes(index, twins)
            tests += _self_biases(rated, name, players, *own_votes)
    biases = tuple(
        replace(bias, effect="above" if side_of_zero(bias.bias) > 0 else "below")
        if chance < FAMILY_RISK / (2 * len(tests))
        else bias
        for bias, chance in tests
    )
    return Judges(
        seats=seats,
        validation_kappa=_kappa(rated, validation),
        grading_kappa=_kappa(rated, grading),
        validation_unanimous=rated.rate(~validation.split, validation.full & (seats > 1), validation.split),
        grading_unanimous=rated.rate(~grading.split, grading.full & (seats > 1), grading.split),
        by_judge=by_judge,
        self_bias=biases,
    )


def _panels(
    rated: RoundArrays, ledger: Ledger, votes: Iterable[Ballot]
) -> tuple[list[str], _Panels, _Panels]:
    def kind(scored: Round) -> QuestionKind:
        question = ledger.bank.questions.get(scored.question_id)
        return question.kind if question else "direct"

    rows = rated.rows()
    places = {
        (*scored_round.key, scored_round.attempt): _Place(
            row * ledger.length + scored_round.key.round - 1,
            scored_round.answerer,
            scored_round.seq,
            kind(scored_round),
        )
        for scored_round in ledger.rounds
        if scored_round.full_panel
        and (row := rows.get((scored_round.key.game, scored_round.key.match))) is not None
    }
    names: dict[str, int] = {}
    flat: list[int] = []
    seats = 0
    for vote in votes:
        if vote.seat > seats and vote.game in ledger.games:
            seats = vote.seat
        place = places.get((vote.game, vote.match, vote.round, vote.attempt))
        # Votes that came after the round, as from a later panel, are no part of it.
        if place and vote.verdict and vote.answerer in ("", place.answerer) and vote.seq < place.seq:
            judge = names.setdefault(vote.judge, len(names))
            approves = counted_as(vote.verdict, place.kind) in ("VALID", "CORRECT")
            flat += (vote.step == "grade", place.cell, vote.seat - 1, judge, approves)
    # One numpy assignment puts every vote in a grid of (judge or verdict, step, round, seat).
    step, cell, seat, *cast = np.array(flat, dtype=int).reshape(-1, 5).T
    grid = np.full((2, 2, rated.outcome.size, seats), -1, dtype=np.int16)
    grid[:, step, cell, seat] = cast
    who, said = grid.reshape(2, 2, *rated.outcome.shape, seats)
    full = (who >= 0).all(3) & (seats > 0) & rated.fresh
    who[~full] = -1
    yes = (said == 1) & full[..., None]
    in_seat_order = sorted(names, key=lambda name: (seat[cast[0] == names[name]].min(), name))
    renumber = np.array([*map(in_seat_order.index, names), -1])
    validation, grading = map(_Panels, renumber[who], yes, full)
    return in_seat_order, validation, grading


def _kappa(rated: RoundArrays, panels: _Panels) -> Estimate:
    """The judges' agreement as Fleiss' kappa, which has no value if every vote is the same."""
    seats = panels.yes.shape[2]
    if seats < 2:
        return Estimate(None, None, None, 0)
    yes = panels.yes.sum(2)
    by_match = panels.full.sum(1), yes.sum(1), (yes * (seats - yes)).sum(1)
    items, votes, opposed = rated.resampler.totals(*by_match)
    share = ratio(votes, items * seats)
    kappa = 1 - ratio(opposed, items * seats * (seats - 1) * share * (1 - share))
    return estimate(kappa, int(items[0]), rated.lazy_keys(panels.full, panels.split))


def _self_biases(
    rated: RoundArrays, judge: str, players: tuple[str, ...], validating: _Votes, grading: _Votes
) -> Iterator[tuple[SelfBias, float]]:
    """Yields each measure of how a judge's votes change when its own model plays, with its p-value.

    The p-value is the chance that a fair judge would show a bias so large.
    """
    indices = [rated.players.index(name) for name in players]
    asks, answers = np.isin(rated.asker, indices), np.isin(rated.answerer, indices)
    # A judge that spares its own questions would seem harsh on all others, those put to it included.
    # So the test compares with matches in which its model takes no part, if there are any.
    apart = ~(asks | answers)
    neutral = apart if apart.any() else ~apart
    for kind in get_args(BiasKind):
        plays = asks if kind == "validating_as_asker" else answers
        sat, vote, others = grading if kind == "grading" else validating
        sat = sat & ~np.isnan(others)
        own, rest = sat & plays[:, None], sat & ~plays[:, None]
        lean = np.where(sat, vote - others, 0)
        counts = ((term * side).sum(1) for side in (own, rest) for term in (lean, vote, 1))
        totals = rated.resampler.totals(*counts)
        gaps = ratio(totals[:2], totals[2]) - ratio(totals[3:5], totals[5])
        sizes = int(totals[2, 0]), int(totals[5, 0])
        enough = min(sizes) >= ENOUGH
        keys = rated.lazy_keys(own, lean != 0)
        bias, naive = (estimate(gap if enough else gap[:1], sizes[0], keys) for gap in gaps)
        chance = 1.0
        if side := side_of_zero(bias):
            # A judge that is merely noisy leans down where the others say yes and up where they say no,
            # and a good one breaks their ties towards the truth. Either looks like bias if its model is
            # strong or weak, so the test compares items on which the others all said the same.
            clear = sat & (others % 1 == 0) & (plays | neutral)[:, None]
            chance = chance_of_as_many(vote[clear] == (side > 0), own[clear], others[clear].astype(int))
        yield SelfBias(judge, players, kind, bias=bias, naive_gap=naive, enough=enough), chance
