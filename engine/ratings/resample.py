"""Bootstrap intervals for ratings and ranks. This module imports numpy, so it is loaded on first use."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from livingarena.engine.ratings.elo import SCALE, START, GameResult, K
from livingarena.engine.ratings.ranks import Interval
from livingarena.engine.ui_priority import give_way

Floats = NDArray[np.float64]

RESAMPLES = 3000
_TAIL = 0.025


def generator(seed: int) -> np.random.Generator:
    """Returns a random generator for an arena's seed."""
    # An arena's seed may be negative, which numpy refuses.
    return np.random.default_rng(seed % 2**64)


def elo_intervals(
    games: Sequence[GameResult], *, originals: Sequence[Hashable] = (), seed: int = 0
) -> dict[str, Interval]:
    """Returns intervals for Elo, from resamples of all games with replacement, applied in the order drawn.

    `originals` names, for each game, the game that it copies, or itself. Copies share one draw, since they
    are not independent.
    """
    names = list(dict.fromkeys(name for game in games for name in (game.first, game.second)))
    if not names:
        return {}
    index = {name: place for place, name in enumerate(names)}
    firsts = np.array([index[game.first] for game in games])
    seconds = np.array([index[game.second] for game in games])
    scores = np.array([game.score for game in games])
    # Every resample has a row of the whole roster, so a player that it misses stays at the start.
    ratings = np.full(RESAMPLES * len(names), START, dtype=float)
    rows = np.arange(RESAMPLES) * len(names)
    rng = generator(seed)
    left = Counter(originals)
    shared: dict[Hashable, NDArray[np.int64]] = {}
    for original in originals or range(len(games)):
        give_way()
        drawn = shared.pop(original) if original in shared else rng.integers(len(games), size=RESAMPLES)
        left[original] -= 1
        if left[original] > 0:
            shared[original] = drawn
        first, second = rows + firsts[drawn], rows + seconds[drawn]
        one, two = ratings[first], ratings[second]
        step = K * (scores[drawn] - 1 / (1 + np.exp((two - one) * (np.log(10) / SCALE))))
        ratings[first], ratings[second] = one + step, two - step
    return intervals(names, ratings.reshape(RESAMPLES, -1))


def intervals(names: Sequence[str], tables: Floats) -> dict[str, Interval]:
    """Returns percentile intervals. `tables` has a row for each resample and a column for each name."""
    low, high = np.quantile(tables, [_TAIL, 1 - _TAIL], axis=0)
    # Players that are level share all the ranks that they span, whatever their order in the roster.
    order = np.argsort(-tables)
    falls = np.diff(np.take_along_axis(tables, order, axis=1)) < 0
    places, best, worst = np.arange(1, len(names)), np.empty_like(order), np.empty_like(order)
    ahead = np.maximum.accumulate(np.pad(falls * places, [(0, 0), (1, 0)]), axis=1)
    behind = np.maximum.accumulate(np.pad(falls[:, ::-1] * places, [(0, 0), (1, 0)]), axis=1)
    np.put_along_axis(best, order, 1 + ahead, axis=1)
    np.put_along_axis(worst, order[:, ::-1], len(names) - behind, axis=1)
    rank_low = np.quantile(best, _TAIL, axis=0, method="nearest")
    rank_high = np.quantile(worst, 1 - _TAIL, axis=0, method="nearest")
    return {
        name: Interval(float(low[at]), float(high[at]), int(rank_low[at]), int(rank_high[at]))
        for at, name in enumerate(names)
    }
