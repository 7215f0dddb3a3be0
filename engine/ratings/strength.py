"""Strength: the rating that unlimited standard games would give, estimated from every round."""

from dataclasses import dataclass

import numpy as np

from livingarena.engine.ratings.elo import START
from livingarena.engine.ratings.evidence import evidence
from livingarena.engine.ratings.fit import ByAsker, Posterior, fit
from livingarena.engine.ratings.projection import Projection
from livingarena.engine.ratings.ranks import Interval
from livingarena.engine.ratings.resample import RESAMPLES, Floats, generator, intervals
from livingarena.engine.rules.ledger import Ledger

_Z_95, _Z_95_ONE_SIDED = 1.96, 1.645


@dataclass(frozen=True, slots=True)
class Strength:
    """One player's strength, with its uncertainty."""

    value: float
    asking: float | None
    """The part of the value above 1500 that is owed to asking; the rest is owed to answering.

    None with two players, since nothing then tells hard questions from poor answers.
    """
    interval: Interval
    upset: float
    """How far this player and any other may be out of order, in rating points.

    It is the largest one-sided 95% bound, from `upsets`, on how far the lower-rated of the two is truly
    ahead.
    """


def strengths(ledger: Ledger, *, seed: int = 0) -> dict[str, Strength]:
    """Returns the strength of each player with a rated game. Only the rank intervals depend on the seed."""
    names = sorted({name for game in ledger.rated_games() for name in (game.first, game.second)})
    if not names:
        return {}
    found = fit(evidence(ledger, names))
    projection = Projection(found)
    loadings = projection.loadings()
    shared = Posterior(found.prior, found.information).covariances(loadings)
    covariance = rating_covariance(loadings, shared, len(names))
    values, asking = START + projection.ratings, projection.asking()
    margins = _Z_95 * np.sqrt(np.abs(np.diag(covariance)))
    tables = generator(seed).multivariate_normal(values, covariance, RESAMPLES, check_valid="ignore")
    ranks = intervals(names, tables)
    worst_upsets = upsets(np.abs(values[:, None] - values), gap_variances(covariance)).max(axis=1)
    rows = np.column_stack([values, asking, margins, worst_upsets]).tolist()
    return {
        name: Strength(
            value,
            part if len(names) > 2 else None,
            ranks[name]._replace(low=value - margin, high=value + margin),
            upset,
        )
        for name, (value, part, margin, upset) in zip(names, rows, strict=True)
    }


def rating_covariance(loadings: ByAsker, covariances: ByAsker, size: int) -> Floats:
    """Returns the covariance matrix of the players' ratings."""
    return np.asarray(sum(loadings(asker).T @ covariances(asker) for asker in range(size)))


def gap_variances(covariance: Floats) -> Floats:
    """Returns the variance of the difference between each pair of ratings."""
    own = np.diag(covariance)
    return np.asarray(np.maximum(own[:, None] + own - 2 * covariance, 1e-9))


def upsets(gaps: Floats, variances: Floats) -> Floats:
    """Returns, for each pair, a one-sided 95% bound on how far the lower-rated player is truly ahead."""
    return np.asarray(_Z_95_ONE_SIDED * np.sqrt(variances) - gaps)
