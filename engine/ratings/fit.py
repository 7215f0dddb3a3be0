"""Fits the logistic model behind the strength rating, with a normal approximation to the posterior.

Each player has three traits: how hard it asks, how often it misses, and how often it is valid. Each asker has
"terms", which are log-odds: of a miss by each answerer, of a valid question, and the effects of a round's
circumstances. They are sums of traits, plus random effects of the asker's own, such as one for each answerer.
All askers are fitted at once. The traits' covariance and the size of the pair effects are estimated from all
the players (empirical Bayes).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from livingarena.engine.ratings.evidence import CIRCUMSTANCES, Evidence, Ints
from livingarena.engine.ratings.likelihood import VALID, Curve, Derivatives, Information, derivatives
from livingarena.engine.ratings.resample import Floats
from livingarena.engine.ui_priority import give_way

ByAsker = Callable[[int], Floats]
"""A function from an asker's index to a matrix with a row for each of that asker's model parameters.

The matrices are made one at a time, since for 200 players they would take 66 MB together.
"""

# The prior, in log-odds. The order is missing, validity, asking.
_MEANS = np.array([0.0, 1.0, -2.0])
_VARIANCE_OF_MEANS = np.diag([0.0, 2.0, 2.5]) ** 2
_TRAIT_SDS = np.array([1.2, 0.6, 0.8])
_TRAITS = np.outer(_TRAIT_SDS, _TRAIT_SDS) * np.array([[1, -0.3, -0.3], [-0.3, 1, 0.3], [-0.3, 0.3, 1]])
_TRAITS_WEIGHT = 4
"""The weight of the prior on the traits' covariance, as a number of players."""
_PAIR_SD, _PAIR_WEIGHT = 0.2, 8
"""The prior standard deviation of one asker's effect on one answerer, and its weight in pairs."""
_EFFECT_SD, _OWN_EFFECT_SD = 0.4, 0.1
"""The prior standard deviation of a circumstance's effect, and of one asker's departure from it."""
_SPREAD, _SPREAD_SD = 1.5, 0.7
"""The prior on the spread of difficulty, which only a question with several answers can show."""

_MAX_SPREAD = 4.0
"""The largest spread of difficulty that the grid of difficulties can resolve."""

_MOST_STEPS = 60
_LONGEST_STEP = 1.5
_NUDGE, _PENALTY_HOLDS = 0.05, 0.2
"""Two settings for the Laplace penalty that is used in fitting the spread of the questions' difficulty.

They are its finite-difference step, and the change in the spread after which it is computed again.
"""


@dataclass(frozen=True, slots=True)
class Prior:
    """The prior variances of the rating model, which are estimated from all the players' results."""

    traits: Floats
    """The covariance of a player's three traits: difficulty as asker, miss rate, and validity rate."""
    pair_sd: float


class Columns(NamedTuple):
    """Parts of a symmetric matrix over each asker's parameters: its diagonal and a few columns.

    The columns are those for the effects of a round's circumstances, such as earlier hits.
    """

    diagonal: Floats
    columns: Floats


class _Informed:
    """The posterior of the parameters that one asker's rounds bear on, given those that all askers share."""

    def __init__(self, information: Information, places: Ints, own: Floats) -> None:
        self.terms, self.places = information.terms, places
        identity = np.eye(len(self.terms))
        self.pairs = self.terms < len(own) + VALID
        self.sums = np.column_stack([identity, self.pairs])
        """The matrix that maps the shared parameters, at the indices `places`, to this asker's log-odds."""
        kept = np.linalg.inv(identity + own[self.terms, None] * information.block)
        self.carried = kept @ self.sums
        """The map `sums` from shared parameters to log-odds, adjusted for the asker's own random effects."""
        self.own = kept * own[self.terms]
        """The posterior covariance of the random effects that belong to this asker alone."""

    def covariance(self, shared: Floats, weights: Floats) -> Floats:
        return np.asarray(weights @ shared[self.places[:, None], self.places] @ weights.T + self.own)


class Posterior:
    """The joint normal posterior of the rating model's parameters ("terms") for all askers.

    It is built from each asker's Fisher information about its own terms.

    Askers are independent once the shared values (all traits, then the circumstances' effects) are given.
    That keeps the work to one small matrix for each asker, though there is a term for every pair.
    """

    def __init__(self, prior: Prior, information: Sequence[Information]) -> None:
        self._size = size = len(information)
        players, effects = np.arange(size), 3 * size + np.arange(CIRCUMSTANCES)
        # Each term is one shared value, and a pair's term also has its asker's trait, which comes last here.
        self._values = np.tile(np.r_[players, size, effects, 2 * size], (size, 1))
        self._values[:, [size, -1]] += players[:, None]
        # The prior variance of each of an asker's own effects.
        self._own = np.array([prior.pair_sd] * size + [0] + [_OWN_EFFECT_SD] * CIRCUMSTANCES) ** 2

        # The field's mean traits and each player's departure from them are independent.
        of_player, of_mean = np.linalg.inv([prior.traits, prior.traits + size * _VARIANCE_OF_MEANS])
        precision = np.eye(3 * size + CIRCUMSTANCES) / _EFFECT_SD**2
        precision[: 3 * size, : 3 * size] = ((of_mean - of_player) / size).repeat(size, 0).repeat(size, 1)
        traits = np.arange(3 * size).reshape(3, size)
        precision[traits[:, None], traits] += of_player[..., None]
        self._pull = precision @ np.r_[np.repeat(_MEANS, size), np.zeros(CIRCUMSTANCES)]
        self._askers = []
        for known, values in zip(information, self._values, strict=True):
            asker = _Informed(known, values[np.append(known.terms, -1)], self._own)
            precision[asker.places[:, None], asker.places] += asker.sums.T @ known.block @ asker.carried
            self._askers.append(asker)
        self._shared: Floats = np.asarray(np.linalg.inv(precision))

    def mode(self, pulls: Sequence[Floats]) -> tuple[Floats, Prior]:
        """Returns the likeliest parameters of each asker, and the prior variances that they suggest.

        `pulls` holds the gradient of each asker's log-likelihood, taken where all parameters are zero.
        """
        size, total = self._size, self._pull.copy()
        for asker, pull in zip(self._askers, pulls, strict=True):
            total[asker.places] += pull @ asker.carried
        shared = self._shared @ total
        terms = shared[self._values[:, :-1]]
        terms[:, :size] += shared[self._values[:, -1:]]
        squares, measured = _PAIR_WEIGHT * _PAIR_SD**2, _PAIR_WEIGHT
        for asker, pull, row in zip(self._askers, pulls, terms, strict=True):
            to_effects = asker.carried - asker.sums
            effects = to_effects @ shared[asker.places] + asker.own @ pull
            row[asker.terms] += effects
            squares += effects**2 @ asker.pairs
            measured += (
                1 - asker.covariance(self._shared, to_effects).diagonal() / self._own[0]
            ) @ asker.pairs

        traits = shared[: 3 * size].reshape(3, size)
        traits = traits - traits.mean(axis=1, keepdims=True)
        covariance = self._shared[: 3 * size, : 3 * size].reshape(3, size, 3, size)
        scatter = traits @ traits.T + np.einsum("apbp->ab", covariance) - covariance.sum(axis=(1, 3)) / size
        trait_covariance = (scatter + _TRAITS_WEIGHT * _TRAITS) / (size - 1 + _TRAITS_WEIGHT)
        return terms, Prior(trait_covariance, float(np.sqrt(squares / measured)))

    def variances(self) -> Columns:
        """Returns parts of the covariance matrix of each asker's parameters.

        The parts are the diagonal, and the columns for the effects of a round's circumstances.
        """
        size, shared, values, asking = self._size, self._shared, self._values[:, :-1], self._values[:, -1]
        diagonal = np.diag(shared)[values] + self._own
        diagonal[:, :size] += np.diag(shared)[asking, None] + 2 * shared[asking, :size]
        columns = np.empty((*values.shape, CIRCUMSTANCES))
        for at, asker in enumerate(self._askers):
            with_values = (asker.carried[-CIRCUMSTANCES:] @ shared[asker.places]).T
            columns[at] = with_values[values[at]]
            columns[at, :size] += with_values[asking[at]]
            informed = asker.covariance(shared, asker.carried)
            diagonal[at, asker.terms] = informed.diagonal()
            columns[at, asker.terms] = informed[:, -CIRCUMSTANCES:]
        return Columns(diagonal, columns)

    def covariances(self, loadings: ByAsker) -> ByAsker:
        """Returns the covariance of each model parameter with some weighted sums of the parameters.

        `loadings` gives the weights, with a column for each sum.
        """
        size = self._size
        through = np.zeros((len(self._shared), loadings(0).shape[1]))
        for at, asker in enumerate(self._askers):
            own = loadings(at)
            through[:size] += own[:size]
            through[self._values[at, size:]] += np.vstack([own[size:], own[:size].sum(axis=0)])
            through[asker.places] += (asker.carried - asker.sums).T @ own[asker.terms]
        values = self._shared @ through

        def of_asker(at: int) -> Floats:
            give_way()
            asker, own = self._askers[at], loadings(at)
            found = self._own[:, None] * own
            found[:size] += values[:size]
            found[:size] += values[self._values[at, -1]]
            found[asker.terms] = asker.carried @ values[asker.places] + asker.own @ own[asker.terms]
            return np.asarray(found)

        return of_asker

    def laplace_penalty(self, added: Sequence[Floats]) -> float:
        """Returns the fall in log marginal likelihood if each asker's Fisher information gains `added`."""
        covariances = (asker.covariance(self._shared, asker.carried) for asker in self._askers)
        return float(sum((one * two).sum() for one, two in zip(covariances, added, strict=True)) / 2)


@dataclass(frozen=True, slots=True)
class Fit:
    """The fitted rating model, with the rounds and answers that it was fitted to."""

    evidence: Evidence
    terms: Floats
    """The fitted log-odds, with a row for each asker."""
    curve: Curve
    prior: Prior
    derivatives: list[Derivatives]

    @property
    def information(self) -> list[Information]:
        return [derived.information for derived in self.derivatives]


def fit(
    evidence: Evidence,
    *,
    start: Fit | None = None,
    precision: float = 4e-3,
    stopped: Callable[[], object] = bool,
) -> Fit:
    """Fits the model by Newton's method. An earlier fit of the same players, as `start`, saves steps.

    As soon as `stopped()` is true, the fit so far is returned.
    """
    size = len(evidence.names)
    if start:
        terms, curve, prior = start.terms, start.curve, start.prior
    else:
        terms = np.zeros((size, size + 1 + CIRCUMSTANCES))
        terms[:, :VALID], terms[:, VALID] = _MEANS[2], _MEANS[1]
        curve, prior = Curve(_SPREAD), Prior(_TRAITS, _PAIR_SD)
    borrowed = any(len(asked.question) > len(asked.keys) for asked in evidence.asked)
    damping, widened = 1.0, 0.0
    penalty, penalty_at = 0.0, -np.inf
    for _ in range(_MOST_STEPS):
        current = _derivatives(evidence, terms, curve)
        posterior = Posterior(prior, [derived.information for derived in current])
        mode, prior = posterior.mode(list(map(Derivatives.pull, current, terms)))
        step = np.abs(mode - terms).max()
        # Far from the mode, errors in the terms would look like a spread of difficulty.
        if borrowed and step < _LONGEST_STEP:
            # A wider spread lets the terms fit noise, and unchecked it runs away in a large field.
            if abs(curve.spread - penalty_at) > _PENALTY_HOLDS:
                wider = _derivatives(evidence, terms, Curve(curve.spread + _NUDGE))
                pairs = zip(wider, current, strict=True)
                added = [one.information.block - two.information.block for one, two in pairs]
                penalty = posterior.laplace_penalty(added) / _NUDGE
                penalty_at = curve.spread
            widening = _spread_step(curve, current, penalty)
            damping *= 0.7 if widening * widened < 0 else 1
            widened = damping * widening
            curve = Curve(curve.spread + widened)
        terms = terms + (mode - terms) * _LONGEST_STEP / max(step, _LONGEST_STEP)
        if max(step, abs(widened)) < precision or stopped():
            break
    return Fit(evidence, terms, curve, prior, current)


def _derivatives(evidence: Evidence, terms: Floats, curve: Curve) -> list[Derivatives]:
    return [derivatives(asked, own, curve) for asked, own in zip(evidence.asked, terms, strict=True)]


def _spread_step(curve: Curve, current: list[Derivatives], penalty: float) -> float:
    gradient = sum(derived.spread_gradient for derived in current) + (_SPREAD - curve.spread) / _SPREAD_SD**2
    information = sum(derived.spread_information for derived in current) + 1 / _SPREAD_SD**2
    step = (gradient - penalty) / information
    return float(np.clip(step, -curve.spread / 2, min(0.5, _MAX_SPREAD - curve.spread)))
