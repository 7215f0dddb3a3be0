"""Each player's finished games against each other player."""

from dataclasses import dataclass

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.points import POINT


@dataclass(frozen=True, slots=True)
class Meeting:
    """The results of one player's games against one opponent."""

    wins: int
    draws: int
    losses: int
    net: float
    """The player's points minus the opponent's, over all of `games`."""
    games: tuple[int, ...]
    """The numbers of the games, in schedule order."""

    @property
    def score(self) -> float:
        """The share of the games that the player won, with a draw as half a win."""
        return (self.wins + self.draws / 2) / len(self.games)


def head_to_head(ledger: Ledger) -> dict[tuple[str, str], Meeting]:
    """Returns the results by (player, opponent), in both orders, for each pair with a finished game."""
    nets: dict[tuple[str, str], dict[int, int]] = {}
    for game in ledger.rated_games():
        first, second = game.tenths
        nets.setdefault((game.first, game.second), {})[game.number] = first - second
        nets.setdefault((game.second, game.first), {})[game.number] = second - first
    return {
        pair: Meeting(
            wins=sum(net > 0 for net in games.values()),
            draws=sum(net == 0 for net in games.values()),
            losses=sum(net < 0 for net in games.values()),
            net=sum(games.values()) / POINT,
            games=tuple(games),
        )
        for pair, games in nets.items()
    }
