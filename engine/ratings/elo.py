"""The paper's Elo: one update for each finished game, in schedule order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.ui_priority import give_way

START = 1500.0
K = 32.0
SCALE = 400.0
"""A lead of this many points is odds of ten to one."""


class GameResult(NamedTuple):
    first: str
    second: str
    score: float
    """The first player's: 1, 0.5 or 0."""


@dataclass(frozen=True, slots=True)
class EloHistory:
    games: list[int]
    """The numbers of the rated games, in schedule order."""
    ratings: dict[str, list[float]]
    """For each rated player, the start and then its rating after each of `games`."""


def results(ledger: Ledger) -> list[GameResult]:
    """In schedule order."""
    return [GameResult(game.first, game.second, game.score) for game in ledger.rated_games()]


def elo(games: Iterable[GameResult], *, k: float = K, start: float = START) -> dict[str, float]:
    """The rating of each player that is in `games`."""
    ratings: dict[str, float] = {}
    for game in games:
        _update(ratings, game, k, start)
    return ratings


def elo_history(ledger: Ledger) -> EloHistory:
    games = results(ledger)
    ratings = {name: START for game in games for name in game[:2]}
    history = {name: [START] for name in ledger.players if name in ratings}
    for game in games:
        give_way()
        _update(ratings, game)
        for name, line in history.items():
            line.append(ratings[name])
    return EloHistory([game.number for game in ledger.rated_games()], history)


def elo_change(ledger: Ledger, game_number: int) -> float | None:
    """What the game's first player gained and its second lost; None if the game is not rated.

    It can still move while games that are earlier in the schedule are unfinished.
    """
    ratings: dict[str, float] = {}
    for game in ledger.rated_games():
        step = _update(ratings, GameResult(game.first, game.second, game.score))
        if game.number == game_number:
            return step
    return None


def _update(ratings: dict[str, float], game: GameResult, k: float = K, start: float = START) -> float:
    """Applies a game to `ratings`, and returns the first player's gain."""
    one, two = ratings.get(game.first, start), ratings.get(game.second, start)
    step = k * (game.score - 1 / (1 + 10 ** ((two - one) / SCALE)))
    ratings[game.first], ratings[game.second] = one + step, two - step
    return step
