"""Fits every asker's terms at once, with a normal approximation to the posterior.

Each player has three traits: how hard it asks, how often it misses, and how often it is valid. An asker's
terms are sums of traits, plus random effects of its own, such as one for each answerer. The traits'
covariance and the size of the pair effects are estimated from the field (empirical Bayes).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from livingarena.engine.ratings.evidence import CIRCUMSTANCES, Evidence, Ints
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
_NUDGE, _PENALTY_HOLDS = 0.05, 0.2
"""The spread's penalty is a difference over the first, and is kept until the spread moves by the second."""


@dataclass(frozen=True, slots=True)
class Prior:
    traits: Floats
    """The covariance of a player's three traits."""
    pair_sd: float


class Information(NamedTuple):
    """For each asker, its Fisher information about some of its terms. About the others it has none."""

    terms: Ints
    """As many for each asker, in order, and always with validity and the circumstances."""
    blocks: Floats

    @classmethod
    def of(cls, own: Sequence[tuple[Ints, Floats]]) -> "Information":
        """From each asker's terms and block. Those with fewer terms are padded."""
        unused = np.ones((len(own), len(own) - VALID), dtype=bool)
        for row, (terms, _) in zip(unused, own, strict=True):
            row[terms] = False
        padded = np.sort(np.argsort(unused, kind="stable")[:, : max(len(terms) for terms, _ in own)])
        blocks = np.zeros((*padded.shape, padded.shape[1]))
        for row, whole, (terms, block) in zip(padded, blocks, own, strict=True):
            at = np.searchsorted(row, terms)
            whole[at[:, None], at] = block
        return cls(padded, blocks)


class Columns(NamedTuple):
    """Of a symmetric matrix for each asker: its diagonal, and its columns for the asker's informed terms."""

    diagonal: Floats
    columns: Floats


class Posterior:
    """The terms' joint normal distribution, given each asker's information about its own.

    Askers are independent once the shared values (all traits, then the circumstances' effects) are given.
    That keeps the work to one small matrix for each asker, though there is a term for every pair.
    """

    def __init__(self, prior: Prior, information: Information) -> None:
        size, informed = information.terms.shape
        players, effects = np.arange(size), 3 * size + np.arange(CIRCUMSTANCES)
        self._size, self._informed = size, (players[:, None], information.terms)
        # Each term is one shared value, and a pair's term also has its asker's trait.
        self._values = np.tile(np.r_[players, size, effects], (size, 1))
        self._values[:, VALID] += players
        self._asking = 2 * size + players
        # The prior variance of each of an asker's own effects.
        self._all_own = np.array([prior.pair_sd] * size + [0] + [_OWN_EFFECT_SD] * CIRCUMSTANCES) ** 2

        # From here on, only the informed terms: the shared values that they have, and how those add up.
        self._places = np.column_stack([self._values[self._informed], self._asking])
        identity = np.broadcast_to(np.eye(informed), information.blocks.shape)
        self._sums = np.concatenate([identity, information.terms[..., None] < size], axis=2)
        self._own = self._all_own[information.terms]
        # `_kept` is the weight left on the shared values once the asker's own effects are fitted.
        self._kept = np.linalg.inv(identity + self._own[..., None] * information.blocks)
        self._carried = self._kept @ self._sums

        # The field's mean traits and each player's departure from them are independent.
        mean, of_mean = (
            np.full((size, size), 1 / size),
            np.linalg.inv(prior.traits + size * _VARIANCE_OF_MEANS),
        )
        departures = np.kron(np.linalg.inv(prior.traits), np.eye(size) - mean)
        precision = np.eye(3 * size + CIRCUMSTANCES) / _EFFECT_SD**2
        precision[: 3 * size, : 3 * size] = departures + np.kron(of_mean, mean)
        self._pull = precision @ np.r_[np.repeat(_MEANS, size), np.zeros(CIRCUMSTANCES)]
        self._blocks = self._places[:, :, None], self._places[:, None, :]
        np.add.at(precision, self._blocks, self._sums.mT @ information.blocks @ self._carried)
        self._shared = np.linalg.inv(precision)

    def mode(self, pulls: Floats) -> tuple[Floats, Prior]:
        """The likeliest terms, and the prior that they suggest. `pulls` are the gradients at zero."""
        size, pulls = self._size, pulls[self._informed]
        pull = self._pull.copy()
        np.add.at(pull, self._places, np.einsum("at,ats->as", pulls, self._carried))
        shared = self._shared @ pull
        terms = shared[self._values]
        terms[:, :size] += shared[self._asking, None]
        plain = terms[self._informed]
        terms[self._informed] = np.einsum("atu,au->at", self._kept, plain + self._own * pulls)

        traits = shared[: 3 * size].reshape(3, size)
        traits = traits - traits.mean(axis=1, keepdims=True)
        covariance = self._shared[: 3 * size, : 3 * size].reshape(3, size, 3, size)
        scatter = traits @ traits.T + np.einsum("apbp->ab", covariance) - covariance.sum(axis=(1, 3)) / size
        pairs = self._informed[1] < size
        pair_effects = (terms[self._informed] - plain)[pairs]
        unknown = np.diagonal(self._variances(self._carried - self._sums), 0, 1, 2)[pairs]
        measured = (1 - unknown / self._all_own[0]).sum()
        pair_variance = ((pair_effects**2).sum() + _PAIR_WEIGHT * _PAIR_SD**2) / (measured + _PAIR_WEIGHT)
        trait_covariance = (scatter + _TRAITS_WEIGHT * _TRAITS) / (size - 1 + _TRAITS_WEIGHT)
        return terms, Prior(trait_covariance, float(np.sqrt(pair_variance)))

    def variances(self) -> Columns:
        """For each asker, the covariance of its terms."""
        size, shared, askers = self._size, self._shared, np.arange(self._size)
        with_values = (self._carried @ shared[self._places]).mT
        columns = with_values[askers[:, None], self._values]
        columns[:, :size] += with_values[askers, self._asking][:, None]
        columns[self._informed] = informed = self._variances(self._carried)
        diagonal = np.diag(shared)[self._values] + self._all_own
        diagonal[:, :size] += np.diag(shared)[self._asking, None] + 2 * shared[self._asking, :size]
        diagonal[self._informed] = np.diagonal(informed, 0, 1, 2)
        return Columns(diagonal, columns)

    def covariances(self, loadings: Floats) -> Floats:
        """Of each term with some weighted sums of terms. It and `loadings` go by asker, term and sum."""
        size, informed = self._size, loadings[self._informed]
        by_term = loadings.sum(axis=0)
        through = np.vstack(
            [by_term[:size], loadings[:, size], loadings[:, :size].sum(axis=1), by_term[size + 1 :]]
        )
        np.add.at(through, self._places, (self._carried - self._sums).mT @ informed)
        values = self._shared @ through
        found = self._all_own[:, None] * loadings
        found[:, :size] += values[:size]
        found[:, :size] += values[self._asking, None]
        found[self._informed] = (
            self._carried @ values[self._places] + (self._kept * self._own[:, None]) @ informed
        )
        return np.asarray(found)

    def laplace_penalty(self, added: Floats) -> float:
        """What a little more information, in blocks, takes from the log of the marginal likelihood."""
        return float((self._variances(self._carried) * added).sum() / 2)

    def _variances(self, carried: Floats) -> Floats:
        return np.asarray(carried @ self._shared[self._blocks] @ carried.mT + self._kept * self._own[:, None])


@dataclass(frozen=True, slots=True)
class Fit:
    evidence: Evidence
    terms: Floats
    """A row for each asker."""
    curve: Curve
    prior: Prior
    derivatives: list[Derivatives]

    @property
    def information(self) -> Information:
        return Information.of([(each.terms, each.information) for each in self.derivatives])


def fit(
    evidence: Evidence,
    *,
    start: Fit | None = None,
    precision: float = 4e-3,
    stopped: Callable[[], object] = bool,
) -> Fit:
    """By Newton's method. An earlier fit of the same players, as `start`, saves steps.

    Once `stopped`, it gives what it has so far.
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
        current, information = _derivatives(evidence, terms, curve)
        pulls = np.zeros_like(terms)
        for pull, each, own in zip(pulls, current, terms, strict=True):
            pull[each.terms] = each.gradient + each.information @ own[each.terms]
        posterior = Posterior(prior, information)
        mode, prior = posterior.mode(pulls)
        step = np.abs(mode - terms).max()
        # Far from the mode, errors in the terms would look like a spread of difficulty.
        if borrowed and step < _LONGEST_STEP:
            # A wider spread lets the terms fit noise, and unchecked it runs away in a large field.
            if abs(curve.spread - penalty_at) > _PENALTY_HOLDS:
                wider = _derivatives(evidence, terms, Curve(curve.spread + _NUDGE))[1]
                penalty = posterior.laplace_penalty(wider.blocks - information.blocks) / _NUDGE
                penalty_at = curve.spread
            widening = _spread_step(curve, current, penalty)
            damping *= 0.7 if widening * widened < 0 else 1
            widened = damping * widening
            curve = Curve(curve.spread + widened)
        terms = terms + (mode - terms) * _LONGEST_STEP / max(step, _LONGEST_STEP)
        if max(step, abs(widened)) < precision or stopped():
            break
    return Fit(evidence, terms, curve, prior, current)


def _derivatives(evidence: Evidence, terms: Floats, curve: Curve) -> tuple[list[Derivatives], Information]:
    found = [derivatives(asked, own, curve) for asked, own in zip(evidence.asked, terms, strict=True)]
    return found, Information.of([(each.terms, each.information) for each in found])


def _spread_step(curve: Curve, current: list[Derivatives], penalty: float) -> float:
    gradient = sum(each.spread_gradient for each in current) + (_SPREAD - curve.spread) / _SPREAD_SD**2
    information = sum(each.spread_information for each in current) + 1 / _SPREAD_SD**2
    step = (gradient - penalty) / information
    return float(np.clip(step, -curve.spread / 2, min(0.5, _MAX_SPREAD - curve.spread)))
