"""Turns the fitted model into the Bradley-Terry ratings that an unlimited number of games would give."""

import numpy as np

from livingarena.engine.ratings.elo import SCALE
from livingarena.engine.ratings.evidence import CIRCUMSTANCES, FREE_HITS, circumstances
from livingarena.engine.ratings.fit import ByAsker, Fit
from livingarena.engine.ratings.likelihood import VALID, dots, sigmoid
from livingarena.engine.ratings.resample import Floats
from livingarena.engine.ui_priority import give_way

_POINTS = SCALE / np.log(10)
_LEAST_SCORE = 1e-9
"""The lowest expected score of a game. A floor keeps the equations solvable."""
_DECAY_PRIOR_HITS = 10
"""The weight, in hits, of all players' mean when estimating the points that an asker loses to decay.

Decay is the rule that repeated hits in one dimension are worth less.
"""
_STEP = 1e-4


def bradley_terry(scores: Floats) -> Floats:
    """Returns ratings in Elo points with mean 0. `scores[a, b]` is the expected score of `a` against `b`."""
    scores = scores + _LEAST_SCORE
    ratings = np.log(scores / scores.T).mean(axis=1)
    for _ in range(200):
        expected = sigmoid(ratings[:, None] - ratings)
        step = _response(ratings) @ (scores * expected.T - scores.T * expected).sum(axis=1)
        ratings += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-7:
            break
    return np.asarray(_POINTS * (ratings - ratings.mean()))


def _response(ratings: Floats) -> Floats:
    """Returns the derivatives of the ratings, in log-odds, by each player's total score."""
    expected = sigmoid(ratings[:, None] - ratings)
    links = expected * expected.T
    np.fill_diagonal(links, 0)
    return np.linalg.inv(np.diag(links.sum(axis=1)) - links + links.mean())


class Projection:
    """The ratings that a fit implies. Arrays are indexed by asker, then answerer, then hits in a match."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        decayed, decayable = np.array(
            [(asked.decayed, asked.decayable_hits) for asked in fit.evidence.asked]
        ).T
        usual = decayed.sum() / (decayable.sum() + 1)
        self._decay = (decayed + _DECAY_PRIOR_HITS * usual) / (decayable + _DECAY_PRIOR_HITS)
        self._hits = self._hit_chances(fit.terms)
        self._payoffs = self._payoffs_against(self._hits, self._decay)
        self.ratings = bradley_terry(dots(self._hits, self._payoffs))
        """Each player's rating in Elo points, with mean 0."""

    def loadings(self) -> ByAsker:
        """Returns the derivatives of the ratings by each asker's fitted parameters.

        Each asker's matrix has a row for each parameter and a column for each rated player.
        """
        terms = self._fit.terms
        size, width = terms.shape
        response = _POINTS * _response(self.ratings / _POINTS)

        def gain(places: slice | int) -> Floats:
            """Returns the derivative of each asker's expected score against each answerer.

            The derivative is by the fitted parameters at the indices `places`.
            """
            step = np.zeros(width)
            step[places] = _STEP
            return np.asarray(dots(self._hit_chances(terms + step) - self._hits, self._payoffs) / _STEP)

        pairs, others = gain(slice(size)), np.zeros((size, width - size, size))
        # Validity, and the circumstances that a standard game has.
        for place in np.flatnonzero(np.r_[1, circumstances(1, 1, 0)]).tolist():
            gains = gain(size + place)
            others[:, place] = gains.sum(axis=1, keepdims=True) * response - gains @ response

        def of_asker(asker: int) -> Floats:
            return np.vstack([pairs[asker, :, None] * (response[asker] - response), others[asker]])

        return of_asker

    def asking(self) -> Floats:
        """The part of each rating that is owed to asking; the rest is owed to answering.

        It is a Shapley value: the mean of what differences in asking add to a field whose players all answer
        alike, and to one whose players answer as they really do.
        """
        terms = self._fit.terms
        answer_alike = terms.copy()
        answer_alike[:, :VALID] = terms[:, :VALID].mean(axis=1, keepdims=True)
        ask_alike = np.broadcast_to(terms.mean(axis=0), terms.shape)
        only_asking = self._ratings(answer_alike, self._decay)
        only_answering = self._ratings(ask_alike, np.full(len(terms), self._decay.mean()))
        return (only_asking + self.ratings - only_answering) / 2

    def _ratings(self, terms: Floats, decay: Floats) -> Floats:
        hits = self._hit_chances(terms)
        return bradley_terry(dots(hits, self._payoffs_against(hits, decay)))

    def _hit_chances(self, terms: Floats) -> Floats:
        size, length = len(terms), self._fit.evidence.length
        # With the hits first, each slice is one block of memory.
        chances = np.zeros((length + 1, size, size))
        chances[0] = 1
        valid = sigmoid(terms[:, VALID, None])
        for played in range(length):
            give_way()
            shifts = circumstances(np.arange(played + 1), (played + 0.5) / length, 0)
            odds = terms[:, :VALID] + (shifts @ terms[:, -CIRCUMSTANCES:].T)[..., None]
            hitting = chances[: played + 1] * valid * self._fit.curve.average(odds)
            chances[: played + 1] -= hitting
            chances[1 : played + 2] += hitting
        return chances.transpose(1, 2, 0)

    @staticmethod
    def _payoffs_against(hits: Floats, decay: Floats) -> Floats:
        """Each asker's expected game score against each opponent, for each number of hits that it may make.

        A hit moves the lead in points by its worth plus the point that any other outcome would have lost.
        """
        counts = np.arange(hits.shape[2])
        decayable = np.maximum(counts - FREE_HITS, 0)
        nets = 2 * counts - decay[:, None] * decayable
        # The decay of a given number of hits varies with their dimensions, which blurs a close finish.
        blur = 0.15 * np.sqrt(decayable[:, None] + decayable) + 1e-3
        conceded = hits.transpose(1, 0, 2)
        wins = (sigmoid((nets[:, own, None, None] - nets) / blur[own]) for own in counts)
        return np.stack([dots(conceded, chances) for chances in wins], axis=2)
