"""The likelihood of one asker's rounds under the rating model, with its derivatives.

An asker's `terms` are log-odds: of a miss by each answerer, then of its question being valid, then the effect
of each circumstance. Each question also has an unknown difficulty, the same for all who answer it, which is
summed out over a grid. Since that takes in every answer to a question, the first one too, choosing questions
by their earlier answers biases nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from livingarena.engine.ratings.evidence import CIRCUMSTANCES, AskerEvidence, Ints
from livingarena.engine.ratings.resample import Floats
from livingarena.engine.ui_priority import give_way

VALID = -CIRCUMSTANCES - 1
"""The index, among an asker's parameters, of the log-odds that its question is valid."""
DIFFICULTIES = np.linspace(-4, 4, 17)
_SHARES = np.exp(-(DIFFICULTIES**2) / 2) / np.exp(-(DIFFICULTIES**2) / 2).sum()
_FLATTENING = 0.346
"""The logistic curve, averaged over normal noise of variance v, is flatter by about sqrt(1 + this * v)."""
_TABLE = np.linspace(-12, 12, 1201)


def sigmoid(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -35, 35))))


@dataclass(frozen=True)
class Curve:
    """The curve that turns log-odds into the chance of a miss."""

    spread: float
    """The standard deviation of the questions' hidden difficulty, in log-odds."""

    @property
    def stretch(self) -> float:
        """The factor on the log-odds that keeps the mean chance of a miss nearly the same at any `spread`.

        This lets the log-odds and the spread of the questions' difficulty be fitted in turn.
        """
        return float(np.sqrt(1 + _FLATTENING * self.spread**2))

    def by_difficulty(self, odds: Floats) -> Floats:
        """Returns the chance of a miss at each of `DIFFICULTIES`, along a new last axis."""
        # The sigmoid of a sum, with one exponential for each part and not for each sum.
        against = np.exp(np.minimum(-self.stretch * odds, 60))[..., None] * np.exp(
            -self.spread * DIFFICULTIES
        )
        against += 1 + 1e-15
        return np.asarray(np.reciprocal(against, out=against))

    def average(self, odds: Floats) -> Floats:
        """Returns the chance of a miss on a new question, which is the average over all difficulties."""
        # The table's steps are equal, so this is quicker than np.interp, which searches.
        place = (np.clip(odds, _TABLE[0], _TABLE[-1] - 1e-9) - _TABLE[0]) / (_TABLE[1] - _TABLE[0])
        below = place.astype(np.intp)
        return np.asarray(self._averages[below] + (place - below) * np.diff(self._averages)[below])

    @cached_property
    def _averages(self) -> Floats:
        return dots(self.by_difficulty(_TABLE), _SHARES)


def design(answerer: Ints, circumstances: Floats, players: int) -> Floats:
    """Returns the design matrix. An answer's row, times the asker's parameters, is its log-odds of a miss."""
    rows = np.zeros((len(answerer), players + 1 + CIRCUMSTANCES))
    rows[np.arange(len(answerer)), answerer] = 1
    rows[:, -CIRCUMSTANCES:] = circumstances
    return rows


class Information(NamedTuple):
    """The Fisher information about some of an asker's parameters ("terms"). There is none about the rest."""

    terms: Ints
    """The sorted indices of the parameters that the information is about.

    They are those for the answerers that the asker has met, for validity, and for a round's circumstances.
    """
    block: Floats


@dataclass(frozen=True, slots=True)
class Derivatives:
    """The gradient and Fisher information of the log-likelihood of one asker's rounds.

    Both are given for the asker's parameters ("terms"), and for the spread of the questions' difficulty.
    """

    information: Information
    gradient: Floats
    """The log-likelihood's gradient for the parameters that `information.terms` lists."""
    spread_gradient: float
    spread_information: float
    # For each question:
    difficulty: Floats
    """The chance of each of `DIFFICULTIES`, given the question's answers."""
    direction: Floats
    """The question's expected misses at each difficulty, standardised to mean 0 and variance 1."""
    confounding: Floats
    """For each question, how much a shift in its difficulty looks like a change in each parameter.

    The shift is along `direction`, and the parameters are those that `information.terms` lists.
    """

    def pull(self, terms: Floats) -> Floats:
        """Returns the log-likelihood's gradient where all parameters are zero.

        It is extrapolated in a straight line from the gradient at the parameters `terms`.
        """
        return np.asarray(self.gradient + self.information.block @ terms[self.information.terms])


def derivatives(asked: AskerEvidence, terms: Floats, curve: Curve) -> Derivatives:
    """Returns the derivatives of the log-likelihood of one asker's rounds, at the given terms."""
    give_way()
    met = np.flatnonzero(np.bincount(asked.answerer))
    touched = np.concatenate([met, np.arange(len(terms) + VALID, len(terms))])
    rows = design(met.searchsorted(asked.answerer), asked.circumstances, len(met))
    odds = rows @ terms[touched]
    chance = curve.by_difficulty(odds)

    def by_question(values: Floats) -> Floats:
        return values if len(values) == len(asked.starts) else np.add.reduceat(values, asked.starts)

    logs = by_question(np.log(np.abs(1 - asked.missed[:, None] - chance)))
    difficulty = _SHARES * np.exp(logs - logs.max(axis=1, keepdims=True))
    difficulty /= difficulty.sum(axis=1, keepdims=True)
    direction = by_question(chance)
    direction = direction - dots(difficulty, direction)[:, None]
    direction /= np.sqrt(dots(difficulty, direction**2) + 1e-18)[:, None]

    weights = difficulty[asked.question]
    weighted = weights * chance
    expected = weighted.sum(axis=1)
    residual = asked.missed - expected
    rows *= curve.stretch
    confounding = by_question(rows * dots(weighted, direction[asked.question])[:, None])
    gradient = residual @ rows
    # The complete-data information, minus the part lost to unknown difficulties (Louis, 1982).
    information = (rows.T * (expected - dots(weighted, chance))) @ rows - confounding.T @ confounding

    valid = float(sigmoid(terms[VALID]))
    gradient[VALID] = len(asked.keys) - asked.rounds * valid
    information[VALID, VALID] = asked.rounds * valid * (1 - valid)

    spread_scores = by_question(
        asked.missed * (weights @ DIFFICULTIES)
        - weighted @ DIFFICULTIES
        + residual * odds * _FLATTENING * curve.spread / curve.stretch
    )
    return Derivatives(
        information=Information(touched, information),
        gradient=gradient,
        spread_gradient=spread_scores.sum(),
        spread_information=(spread_scores**2).sum(),
        difficulty=difficulty,
        direction=direction,
        confounding=confounding,
    )


def dots(one: Floats, two: Floats) -> Floats:
    """Returns the sums of products along the last axis."""
    return np.asarray(np.einsum("...k,...k->...", one, two))
