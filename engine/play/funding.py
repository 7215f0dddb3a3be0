"""Forecasts which games the budget can finish. Half a game is never rated, so only those get money."""

from collections.abc import Collection
from functools import cache
from itertools import starmap
from math import sqrt

from livingarena.engine.calls.context import RunContext
from livingarena.engine.costs.forecast import CostBasis
from livingarena.engine.costs.workload import Workload, match_calls
from livingarena.engine.rules.ledger import Game
from livingarena.engine.rules.types import Purpose

_GUESSED: dict[CostBasis, float] = {"pooled": 2.0, "assumed": 3.0}
"""The factor by which a cost that has not been measured is raised, to be safe."""
_MARGIN = 1.05
_SCATTER = 0.6
"""The standard deviation of a call's cost, as a share of the mean."""
_LAST_CHANCE = 0.8
"""The share of its expected cost that must be left for a begun game to go on, if no other needs money."""


class Funding:
    """A forecast of what games will cost against the money left, as of the moment when it is made."""

    def __init__(self, run: RunContext) -> None:
        self._run = run
        self.left = run.budget.left
        rounds = run.ledger.rounds
        # The share of questions that are valid, with ten valid ones added to steady it at the start.
        self._valid = (sum(1 for scored in rounds if scored.played != "self_harm") + 10) / (len(rounds) + 10)
        self._call = cache(self._call_usd)
        self._round = cache(self._round_usd)
        self._call_reserve = cache(run.forecast.reserve)
        self._round_reserve = cache(lambda *players: max(starmap(self._call_reserve, self._calls(*players))))

    def covers(self, games: Collection[Game]) -> int:
        """Returns how many of these games, counting from the first, the money can finish together."""
        need = reserve = 0.0
        for count, game in enumerate(games):
            need += (cost := self._cost(game, careful=True))
            reserve = max(reserve, self._reserve(game))
            if cost and need + reserve > self.left:
                return count
        return len(games)

    def covers_alone(self, game: Game) -> bool:
        """Whether the money can finish one game. With no other game at risk, the expected cost is enough."""
        cost = self._cost(game, careful=False)
        if not cost or not self._run.spend.without_trial_calls().replies:
            return True
        begun = any(match.rounds for match in game.matches)
        return cost * (_LAST_CHANCE if begun else _MARGIN) + self._reserve(game) <= self.left

    def _reserve(self, game: Game) -> float:
        """The money that must be left over for the game's last call to be allowed to start."""
        return max(self._round_reserve(match.asker, match.answerer) for match in game.matches)

    def _cost(self, game: Game, careful: bool) -> float:
        return sum(
            self._round(match.asker, match.answerer, careful) * (match.length - len(match.rounds))
            for match in game.matches
        )

    def _calls(self, asker: str, answerer: str) -> Workload:
        return match_calls(self._run.arena, {asker: 1}, {answerer: 1}, self._valid)

    def _round_usd(self, asker: str, answerer: str, careful: bool) -> float:
        return sum(times * self._call(*call, careful) for call, times in self._calls(asker, answerer).items())

    def _call_usd(self, model: str, purpose: Purpose, careful: bool) -> float:
        expected = self._run.forecast.call(model, purpose)
        usd = expected.usd or 0.0
        if expected.basis != "measured":
            return usd * _GUESSED[expected.basis] if careful else usd
        tally = self._run.spend.tallies[model, purpose]
        # Failed tries are paid for too.
        usd = max(usd, tally.usd / tally.replies)
        return usd * (_MARGIN + _SCATTER / sqrt(tally.replies)) if careful else usd
