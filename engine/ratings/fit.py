"""Fits every asker's terms at once, with a normal approximation to the posterior.

Each player has three traits: how hard it asks, how often it misses, and how often it is valid. An asker's
terms are sums of traits, plus random effects of its own, such as one for each answerer. The traits'
covariance and the size of the pair effects are estimated from the field (empirical Bayes).
"""

from dataclasses import dataclass

import numpy as np

from livingarena.engine.ratings.evidence import CIRCUMSTANCES, Evidence
from livingarena.engine.ratings.likelihood import VALID, Curve, Derivatives, derivatives
from livingarena.engine.ratings.resample import Floats

# The prior, in log-odds. The order is missing, validity, asking.
_MEANS = np.array([0.0, 1.0, -2.0])
_VARIANCE_OF_MEANS = np.diag([0.0, 2.0, 2.5]) ** 2
_TRAIT_SDS = np.array([1.2, 0.6, 0.8])
_TRAITS = np.outer(_TRAIT_SDS, _TRAIT_SDS) * np.array([[1, -0.3, -0.3], [-0.3, 1, 0.3], [-0.3, 0.3, 1]])
_TRAITS_WEIGHT = 4
"""The prior on the traits' covariance weighs as much as this many players."""
_PAIR_SD, _PAIR_WEIGHT = 0.2, 8
"""The prior standard deviation of one asker's effect on one answerer, and its weight in pairs."""
_EFFECT_SD, _OWN_EFFECT_SD = 0.4, 0.1
"""The standard deviation of an effect, and of one asker's departure from it."""
_SPREAD, _SPREAD_SD = 1.5, 0.7
"""The prior on the spread of difficulty, which only a question with several answers can show."""

_MAX_SPREAD = 4.0
"""The most that the grid of difficulties can resolve."""

_MOST_STEPS = 60
_LONGEST_STEP = 1.5


@dataclass(frozen=True, slots=True)
class Prior:
    traits: Floats
    """The covariance of a player's three traits."""
    pair_sd: float


class Posterior:
    """The terms' joint normal distribution, given each asker's information about its own.

    Askers are independent once the shared values (all traits, then the circumstances' effects) are given.
    That keeps the work to one small matrix for each asker, though there is a term for every pair.
    """

    def __init__(self, prior: Prior, information: Floats) -> None:
        size, width = information.shape[:2]
        players, effects = np.arange(size), 3 * size + np.arange(CIRCUMSTANCES)
        # Which shared values each asker has, and how they add up to its terms.
        self._places = np.array([np.r_[players, size + at, effects, 2 * size + at] for at in players])
        self._sums = np.column_stack([np.eye(width), np.arange(width) < size])
        # The prior variance of each of an asker's own effects.
        self._own = np.array([prior.pair_sd] * size + [0] + [_OWN_EFFECT_SD] * CIRCUMSTANCES) ** 2
        # `_kept` is the weight left on the shared values once the asker's own effects are fitted.
        self._kept = np.linalg.inv(np.eye(width) + self._own[:, None] * information)
        self._carried = self._kept @ self._sums

        assumed = np.eye(3 * size + CIRCUMSTANCES) * _EFFECT_SD**2
        means = np.kron(_VARIANCE_OF_MEANS, np.ones((size, size)))
        assumed[: 3 * size, : 3 * size] = np.kron(prior.traits, np.eye(size)) + means
        precision = np.linalg.inv(assumed)
        self._pull = precision @ np.r_[np.repeat(_MEANS, size), np.zeros(CIRCUMSTANCES)]
        self._blocks = self._places[:, :, None], self._places[:, None, :]
        np.add.at(precision, self._blocks, self._sums.T @ information @ self._carried)
        self._shared = np.linalg.inv(precision)

    def mode(self, pulls: Floats) -> tuple[Floats, Prior]:
        """The likeliest terms, and the prior that they suggest. `pulls` are the gradients at zero."""
        size = len(pulls)
        pull = self._pull.copy()
        np.add.at(pull, self._places, np.einsum("at,ats->as", pulls, self._carried))
        shared = self._shared @ pull
        plain = shared[self._places] @ self._sums.T
        terms = np.einsum("atu,au->at", self._kept, plain + self._own * pulls)

        traits = shared[: 3 * size].reshape(3, size)
        traits = traits - traits.mean(axis=1, keepdims=True)
        covariance = self._shared[: 3 * size, : 3 * size].reshape(3, size, 3, size)
        scatter = traits @ traits.T + np.einsum("apbp->ab", covariance) - covariance.sum(axis=(1, 3)) / size
        pair_effects = (terms - plain)[:, :size]
        unknown = np.diagonal(self._variances(self._carried - self._sums), 0, 1, 2)[:, :size]
        measured = (1 - unknown / self._own[0]).sum()
        pair_variance = ((pair_effects**2).sum() + _PAIR_WEIGHT * _PAIR_SD**2) / (measured + _PAIR_WEIGHT)
        trait_covariance = (scatter + _TRAITS_WEIGHT * _TRAITS) / (size - 1 + _TRAITS_WEIGHT)
        return terms, Prior(trait_covariance, float(np.sqrt(pair_variance)))

    def variances(self) -> Floats:
        """For each asker, the covariance of its terms."""
        return self._variances(self._carried)

    def covariances(self, loadings: Floats) -> Floats:
        """Of each term with some weighted sums of terms. It and `loadings` go by asker, term and sum."""
        through = np.zeros((len(self._shared), loadings.shape[2]))
        np.add.at(through, self._places, self._carried.mT @ loadings)
        shared = self._carried @ (self._shared @ through)[self._places]
        return np.asarray(shared + (self._kept * self._own) @ loadings)

    def _variances(self, carried: Floats) -> Floats:
        return np.asarray(carried @ self._shared[self._blocks] @ carried.mT + self._kept * self._own)


@dataclass(frozen=True, slots=True)
class Fit:
    evidence: Evidence
    terms: Floats
    """A row for each asker."""
    curve: Curve
    prior: Prior
    derivatives: list[Derivatives]

    @property
    def information(self) -> Floats:
        return np.array([each.information for each in self.derivatives])


def fit(evidence: Evidence, *, start: Fit | None = None, precision: float = 4e-3) -> Fit:
    """By Newton's method. An earlier fit of the same players, as `start`, saves steps."""
    size = len(evidence.names)
    if start:
        terms, curve, prior = start.terms, start.curve, start.prior
    else:
        terms = np.zeros((size, size + 1 + CIRCUMSTANCES))
        terms[:, :VALID], terms[:, VALID] = _MEANS[2], _MEANS[1]
        curve, prior = Curve(_SPREAD), Prior(_TRAITS, _PAIR_SD)
    borrowed = any(len(asked.question) > len(asked.keys) for asked in evidence.asked)
    damping, widened = 1.0, 0.0
    for _ in range(_MOST_STEPS):
        current = [derivatives(asked, own, curve) for asked, own in zip(evidence.asked, terms, strict=True)]
        pulls = [each.gradient + each.information @ own for each, own in zip(current, terms, strict=True)]
        information = np.array([each.information for each in current])
        mode, prior = Posterior(prior, information).mode(np.array(pulls))
        step = np.abs(mode - terms).max()
        terms = terms + (mode - terms) * _LONGEST_STEP / max(step, _LONGEST_STEP)
        # Far from the mode, errors in the terms would look like a spread of difficulty.
        if borrowed and step < _LONGEST_STEP:
            widening = _spread_step(curve, current)
            damping *= 0.7 if widening * widened < 0 else 1
            widened = damping * widening
            curve = Curve(curve.spread + widened)
        if max(step, abs(widened)) < precision:
            break
    return Fit(evidence, terms, curve, prior, current)


def _spread_step(curve: Curve, current: list[Derivatives]) -> float:
    gradient = sum(each.spread_gradient for each in current) + (_SPREAD - curve.spread) / _SPREAD_SD**2
    information = sum(each.spread_information for each in current) + 1 / _SPREAD_SD**2
    return float(np.clip(gradient / information, -curve.spread / 2, min(0.5, _MAX_SPREAD - curve.spread)))
