"""Each player's veto rate, hit rate and accuracy, overall and by dimension, after reviews."""

from collections.abc import Mapping
from dataclasses import replace
from math import comb

import numpy as np

from livingarena.engine.analysis.arrays import CORRECT, HIT, SELF_HARM, UNPLAYED, RoundArrays
from livingarena.engine.analysis.records import DimensionRates, Estimate, Rates, Spread
from livingarena.engine.rules.types import NO_ANSWER_CAUSES
from livingarena.engine.stats.sampling import ENOUGH, FAMILY_RISK, chance_of_as_many

_RATES = ("self_harm_rate", "hit_rate", "accuracy")


def rates(asked: RoundArrays, faced: RoundArrays, self_play: RoundArrays) -> Rates:
    valid = asked.outcome >= CORRECT
    dimensions = {}
    played = {*np.unique(asked.dimension).tolist(), *np.unique(faced.dimension).tolist()}
    unplayed = DimensionRates(Estimate(None, None, None, 0, 0), asked.rate(np.zeros_like(valid), valid))
    for index, name in enumerate(asked.subject.names):
        # Documents can have thousands of dimensions, few of which have been reached.
        if index not in played:
            dimensions[name] = replace(unplayed, share_asked=replace(unplayed.share_asked, rounds=list))
            continue
        there = valid & (asked.dimension == index)
        share = replace(asked.rate(there, valid), rounds=asked.lazy_keys(there, asked.outcome == HIT))
        dimensions[name] = DimensionRates(_accuracy(faced, index), share)
    valid_faced = faced.outcome >= CORRECT
    causes = {
        cause: faced.rate(faced.no_answer == at, valid_faced) for at, cause in enumerate(NO_ANSWER_CAUSES)
    }
    return Rates(
        self_harm_rate=asked.rate(asked.outcome == SELF_HARM, asked.outcome != UNPLAYED),
        hit_rate=asked.rate(asked.outcome == HIT, valid),
        accuracy=_accuracy(faced),
        self_play_accuracy=_accuracy(self_play),
        no_answer_rate=faced.rate(faced.no_answer >= 0, valid_faced),
        no_answer_causes=causes,
        dimensions=dimensions,
    )


def player_rates(rated: RoundArrays, answered: RoundArrays, self_play: RoundArrays) -> dict[str, Rates]:
    """The rates of each player, with its weak dimensions marked.

    `answered` is the same as `rated`, except in a probe, where it has every answerer's result on each
    question.
    """
    players, subject = {}, rated.subject
    tested = len(np.unique(answered.dimension)) if subject.documents else len(subject.names)
    risk = FAMILY_RISK / max(1, len(set(answered.answerer.tolist())) * tested)
    for index, name in enumerate(rated.players):
        faced = answered.only(answered.answerer == index)
        own = rates(rated.only(rated.asker == index), faced, self_play.only(self_play.asker == index))
        dimensions = {
            dimension: replace(
                there,
                weak=_below(there.accuracy, own.accuracy, dealt=bool(subject.documents))
                and _is_weak(faced, number, risk),
            )
            for number, (dimension, there) in enumerate(own.dimensions.items())
        }
        players[name] = replace(own, dimensions=dimensions)
    return players


def spreads(players: Mapping[str, Rates]) -> dict[str, Spread]:
    """The lowest and the highest player for each rate on which at least two players have enough data."""
    found = {}
    for rate in _RATES:
        known: dict[str, Estimate] = {name: getattr(own, rate) for name, own in players.items()}
        order = sorted((value.value or 0, name) for name, value in known.items() if value.n >= ENOUGH)
        if len(order) > 1:
            lowest, highest = order[0][1], order[-1][1]
            # Bonferroni: the two ends were picked from all pairs of players, in either order.
            risk = FAMILY_RISK / (2 * comb(len(order), 2) * len(_RATES))
            found[rate] = Spread(lowest, highest, differ_significantly(known[lowest], known[highest], risk))
    return found


def _accuracy(faced: RoundArrays, dimension: int | None = None) -> Estimate:
    among = faced.outcome >= CORRECT
    if dimension is not None:
        among &= faced.dimension == dimension
    return faced.rate(faced.outcome == CORRECT, among, first=faced.outcome == HIT)


def _below(part: Estimate, whole: Estimate, dealt: bool) -> bool:
    """Whether the interval of accuracy in one dimension lies below the player's overall accuracy.

    `dealt` means that the engine chose the dimensions, and favoured weak ones. A weak one then makes up much
    of the whole, so it is compared with the other dimensions instead.
    """
    if part.high is None or whole.value is None or part.n == whole.n:
        return False
    rest = ((whole.count or 0) - (part.count or 0)) / (whole.n - part.n)
    return part.high < (rest if dealt else whole.value)


def _is_weak(faced: RoundArrays, dimension: int, risk: float) -> bool:
    """Whether a player misses more in one dimension than elsewhere, beyond chance.

    The test is stratified by asker, or a strong asker's favourite dimension would look weak for everyone.
    """
    valid = (faced.outcome >= CORRECT) & faced.fresh
    missed, there = (faced.outcome == HIT)[valid], (faced.dimension == dimension)[valid]
    return chance_of_as_many(missed, there, faced.asker[np.nonzero(valid)[0]]) < risk


def differ_significantly(lower: Estimate, higher: Estimate, risk: float) -> bool:
    if lower.high is None or higher.low is None or lower.high >= higher.low:
        return False
    counts = [rate.without_repeats or (rate.count or 0, rate.n) for rate in (lower, higher)]
    yes = np.concatenate([np.arange(n) < count for count, n in counts])
    return chance_of_as_many(yes, np.arange(len(yes)) >= counts[0][1], np.zeros(len(yes), dtype=int)) < risk
