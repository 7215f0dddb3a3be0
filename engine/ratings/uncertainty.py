"""How uncertain the ranking is, and how much one more game or one more answer would reduce that."""

import numpy as np
from numpy.typing import NDArray

from livingarena.engine.ratings.evidence import CIRCUMSTANCES, AskerEvidence, circumstances
from livingarena.engine.ratings.fit import Columns, Fit, Posterior
from livingarena.engine.ratings.likelihood import (
    VALID,
    Curve,
    Derivatives,
    Information,
    design,
    dots,
    sigmoid,
)
from livingarena.engine.ratings.projection import Projection
from livingarena.engine.ratings.resample import Floats
from livingarena.engine.ratings.strength import gap_variances, rating_covariance, upsets

_LEAST_WEIGHT = 1e-9
"""The least weight that a pair of players has in the ranking's uncertainty.

It keeps the gain from every game above zero, so that games can still be compared once the order is certain.
"""


class _LoanDesign:
    """What would be learnt by putting each of one asker's questions to each further player.

    An answer by player `p` to question `q` measures one weighted sum of the asker's fitted parameters:
    `direct[q, p]` times its log-odds, minus `hidden[q, p]` times `confounding[q]`.
    """

    def __init__(self, asked: AskerEvidence, derivatives: Derivatives, terms: Floats, curve: Curve) -> None:
        self.circumstances = circumstances(asked.earlier_hits[asked.starts], asked.progress[asked.starts], 1)
        self.confounding = np.zeros((len(asked.keys), len(terms)))
        self.confounding[:, derivatives.information.terms] = derivatives.confounding
        chances = curve.by_difficulty(terms[:VALID] + (self.circumstances @ terms[-CIRCUMSTANCES:])[:, None])
        weighted = chances * derivatives.difficulty[:, None]
        miss = weighted.sum(axis=2)
        noise = np.sqrt(miss * np.abs(1 - miss) + 1e-12)
        self.direct = curve.stretch * (miss - dots(weighted, chances)) / noise
        self.hidden = dots(weighted, derivatives.direction[:, None]) / noise


class RankUncertainty:
    """The uncertainty of a ranking, and how much each further game or answer would reduce it.

    Players are indices into the fit's names. Work passed to `expect_match` or `expect_answer` counts as if it
    were done.
    """

    def __init__(self, fit: Fit, tolerance: float, pairs: NDArray[np.bool_]) -> None:
        """Starts from a fit. Call `update` before asking for gains.

        `pairs` marks the pairs whose order matters.
        """
        self._fit = fit
        self._tolerance = tolerance
        self._pairs = pairs
        projection = Projection(fit)
        self._gaps = np.abs(projection.ratings[:, None] - projection.ratings)
        self._loadings = projection.loadings()
        self._information = fit.information
        askers = zip(fit.evidence.asked, fit.derivatives, fit.terms, strict=True)
        self._lending = [_LoanDesign(*parts, fit.curve) for parts in askers]
        self._match_circumstances, self._match_weights, self._valid_weights = _matches(fit)

    def update(self) -> None:
        """Recomputes the uncertainty, including the work that has been expected since the last call."""
        posterior = Posterior(self._fit.prior, self._information)
        shared = posterior.covariances(self._loadings)
        variances = gap_variances(rating_covariance(self._loadings, shared, len(self._gaps)))
        self.settled = bool((upsets(self._gaps, variances)[self._pairs] <= self._tolerance).all())
        """Whether each pair's order is right to within the tolerance, with 95% confidence."""
        # How fast each pair's chance of being in the wrong order falls with the variance of its gap.
        weights = self._pairs * (np.exp(-(self._gaps**2) / variances / 2) + _LEAST_WEIGHT) / variances
        weights = np.diag(weights.sum(axis=1)) - weights
        diagonals, self._informed_stakes = [], []
        for asker, (terms, _) in enumerate(self._information):
            weighted = (own := shared(asker)) @ weights
            diagonals.append(dots(weighted, own))
            self._informed_stakes.append((terms, own[terms] @ weighted.T))
        columns = [stakes[-CIRCUMSTANCES:].T for _, stakes in self._informed_stakes]
        self._stakes = Columns(np.array(diagonals), np.array(columns))
        self._variances = posterior.variances()

    def game_gains(self) -> Floats:
        """Returns a matrix of how much one more game between each pair would reduce the uncertainty."""
        shifts, weights, valid = self._match_circumstances, self._match_weights, self._valid_weights

        def of_matches(matrix: Columns) -> Floats:
            """Returns the quadratic form of `matrix` in the design row of each possible match.

            The row has 1 for the answerer's parameter, and the match's circumstances for their effects.
            """
            mixed = 2 * matrix.columns[:, :VALID] + shifts @ matrix.columns[:, -CIRCUMSTANCES:]
            return np.asarray(matrix.diagonal[:, :VALID] + dots(mixed, shifts))

        gains = weights * of_matches(self._stakes) / (1 + weights * of_matches(self._variances))
        validity = valid * self._stakes.diagonal[:, VALID] / (1 + valid * self._variances.diagonal[:, VALID])
        gains += validity[:, None]
        return np.asarray(gains + gains.T)

    def answer_gains(self, asker: int) -> Floats:
        """Returns how much each answer to the asker's questions would reduce the uncertainty.

        The matrix is indexed by question and answerer, and includes answers that have already been given.
        """
        lending, (terms, stakes) = self._lending[asker], self._informed_stakes[asker]
        shift = lending.circumstances @ stakes[-CIRCUMSTANCES:]
        hidden = lending.confounding[:, terms] @ stakes

        def with_odds(vectors: Floats) -> Floats:
            return vectors[:, :VALID] + dots(vectors[:, -CIRCUMSTANCES:], lending.circumstances)[:, None]

        return np.asarray(
            lending.direct**2 * (self._stakes.diagonal[asker, :VALID] + shift[:, :VALID] + with_odds(shift))
            - 2 * lending.direct * lending.hidden * with_odds(hidden)
            + lending.hidden**2 * dots(hidden, lending.confounding)[:, None]
        )

    def expect_match(self, asker: int, answerer: int) -> None:
        """Counts a match that has been started as if its result were known."""
        (row,) = design(np.array([answerer]), self._match_circumstances[asker, answerer], len(self._gaps))
        self._measure(asker, row * np.sqrt(self._match_weights[asker, answerer]))
        self._information[asker].block[VALID, VALID] += self._valid_weights[asker]

    def expect_answer(self, asker: int, question: int, answerer: int) -> None:
        """Counts a player's pending answer to another game's question as if its result were known."""
        lending = self._lending[asker]
        (row,) = design(np.array([answerer]), lending.circumstances[question], len(self._gaps))
        row *= lending.direct[question, answerer]
        row -= lending.hidden[question, answerer] * lending.confounding[question]
        self._measure(asker, row)

    def _measure(self, asker: int, row: Floats) -> None:
        before, known = self._information[asker]
        terms = np.union1d(before, np.flatnonzero(row))
        block, at = np.outer(row[terms], row[terms]), np.searchsorted(terms, before)
        block[at[:, None], at] += known
        self._information[asker] = Information(terms, block)


def _matches(fit: Fit) -> tuple[Floats, Floats, Floats]:
    """Returns what one more match between each asker and answerer would tell the rating model.

    The three arrays are the match's expected circumstances, its Fisher information on the log-odds of a miss,
    and its Fisher information on the log-odds of a valid question.
    """
    terms, length = fit.terms, fit.evidence.length
    valid = sigmoid(terms[:, VALID])
    midway = length / 2 * valid[:, None] * fit.curve.average(terms[:, :VALID])
    shifts = circumstances(midway, 0.5, 0)
    odds = terms[:, :VALID] + dots(shifts, terms[:, None, -CIRCUMSTANCES:])
    miss = fit.curve.average(odds)
    slope = (fit.curve.average(odds + 0.05) - fit.curve.average(odds - 0.05)) / 0.1
    return shifts, length * valid[:, None] * slope**2 / (miss * (1 - miss)), length * valid * (1 - valid)
