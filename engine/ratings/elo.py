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
    """The two players of a finished game, and who won."""

    first: str
    second: str
    score: float
    """The first player's result: 1 for a win, 0.5 for a draw and 0 for a loss."""


@dataclass(frozen=True, slots=True)
class EloHistory:
    """Every player's Elo after each rated game."""

    games: list[int]
    """The numbers of the rated games, in schedule order."""
    ratings: dict[str, list[float]]
    """For each rated player, the starting rating and then the rating after each of `games`."""


def results(ledger: Ledger) -> list[GameResult]:
    """Returns the result of every rated game, in schedule order."""
    return [GameResult(game.first, game.second, game.score) for game in ledger.rated_games()]


def elo(games: Iterable[GameResult], *, k: float = K, start: float = START) -> dict[str, float]:
    """Returns the Elo of every player in `games`, after applying the games in the given order."""
    ratings: dict[str, float] = {}
    for game in games:
        _update(ratings, game, k, start)
    return ratings


def elo_history(ledger: Ledger) -> EloHistory:
    """Returns every player's Elo after each rated game."""
    games = results(ledger)
    ratings = {name: START for game in games for name in (game.first, game.second)}
    history = {name: [START] for name in ledger.players if name in ratings}
    for game in games:
        give_way()
        _update(ratings, game)
        for name, line in history.items():
            line.append(ratings[name])
    return EloHistory([game.number for game in ledger.rated_games()], history)


def elo_change(ledger: Ledger, game_number: int) -> float | None:
    """Returns the Elo that a game's first player gained and its second lost, or None if it is unrated.

    The figure can still change while games that are earlier in the schedule are unfinished.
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
