"""Chooses a tournament's next work: whatever most reduces the ranking's uncertainty for its cost.

The work is games and borrowed answers, in which a player answers a question from someone else's match.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from livingarena.engine.config.arena import Arena
from livingarena.engine.ratings.evidence import evidence
from livingarena.engine.ratings.fit import Fit, fit
from livingarena.engine.ratings.ranks import groups
from livingarena.engine.ratings.resample import Floats
from livingarena.engine.ratings.standings import FEWEST_GAMES
from livingarena.engine.ratings.uncertainty import RankUncertainty
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey

LOANS_PER_ROUND = 2
"""How many loans use up as much of the `max_games` limit as one round does.

A loan puts a question from one match to a further player.
"""
_GAME_BONUS = 1.4
"""The factor by which a game is worth more than its rounds, since other players can reuse its questions."""
_COARSE = 0.02
_LARGE_FIELD = 60
"""The number of players above which many pieces of work are chosen in one step.

In such a field, one piece of work hardly changes the worth of another.
"""


class Loan(NamedTuple):
    """A question of someone else's match, to be answered by this player."""

    key: RoundKey
    answerer: str


class Costs(NamedTuple):
    """What each player costs, all in the same unit."""

    game: Mapping[str, float]
    """The cost of each player's half of a game."""
    loan: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Situation:
    """The state of a tournament from which the next work is chosen."""

    ledger: Ledger
    costs: Costs
    game_room: int
    loan_room: int
    """How many more loans (questions put to a player outside their match) may start now."""
    playing: Sequence[tuple[str, str]] = ()
    lent: Collection[Loan] = ()
    """The loans (questions put to a player outside their match) that are in flight."""
    absent: Collection[str] = ()
    """Players that cannot be called."""


@dataclass(slots=True)
class Choice:
    """The games and loans to start next."""

    games: list[tuple[str, str]] = field(default_factory=list)
    loans: list[Loan] = field(default_factory=list)


class Chooser:
    """Chooses the next work of an adaptive tournament.

    An empty choice, with nothing in flight, means that the order is settled or `max_games` is used up.
    """

    def __init__(self, arena: Arena, only: str | None = None) -> None:
        """With `only`, all work involves that player, and only its place needs to be settled."""
        self._arena = arena
        self._only = only
        # Equal gains go to the first in this order, so that the order in which players are listed is no help.
        self._names = random.Random(arena.seed).sample(sorted(arena.players), len(arena.players))
        self._fit: Fit | None = None

    def opening(self) -> list[tuple[str, str]]:
        """Returns the first games, which link all the players in a ring.

        They are ordered so that, if `max_games` cuts the ring short, as many players as possible still play.
        """
        names = [name for name in self._names if name not in self._arena.retired]
        ring = list(zip(names, names[1:] + names[:1], strict=True))
        return (ring[::2] + ring[1::2])[: self._arena.rated_games] if len(ring) > 1 else []

    def choose(self, now: Situation, stopped: Callable[[], object] = bool) -> Choice:
        """Chooses the next work.

        This takes seconds in a large field, so it gives up once `stopped` is true.
        """
        seen = evidence(now.ledger, self._names)
        # Whether to end depends on the ledger alone, so that a finished session is still finished if resumed.
        if now.playing or now.lent:
            self._fit = fit(seen, start=self._fit, precision=_COARSE, stopped=stopped)
        else:
            self._fit = fit(seen, stopped=stopped)
        if stopped():
            return Choice()
        plan = _ChoiceBuilder(self._arena, self._fit, now, self._only)
        while not stopped() and plan.extend():
            pass
        return plan.choice


class _ChoiceBuilder:
    """Picks a tournament's next games and extra answers one at a time, the most useful first.

    Work that is chosen counts as done, so that it is not chosen again.
    """

    def __init__(self, arena: Arena, found: Fit, now: Situation, only: str | None) -> None:
        self.choice = Choice()
        self._now = now
        self._names = names = found.evidence.names
        self._keys = [asked.keys for asked in found.evidence.asked]
        self._index = {name: place for place, name in enumerate(names)}
        present = np.array([name not in now.absent for name in names])
        concerned = np.array([only in (None, name) for name in names])
        self._allowed = (concerned[:, None] | concerned) & ~np.eye(len(names), dtype=bool)
        self._lendable = [
            np.tile(row & present, (len(keys), 1))
            for row, keys in zip(self._allowed, self._keys, strict=True)
        ]
        self._allowed &= present[:, None] & present
        self._uncertainty = RankUncertainty(found, arena.tolerance, self._allowed)
        self._game_costs, self._loan_costs = (
            np.array([costs[name] for name in names]) for costs in now.costs
        )

        self._loans_per_game = 2 * arena.rounds * LOANS_PER_ROUND
        self._borrowed = now.ledger.bank.borrowed()
        planned = len(now.ledger.rival_games())
        given = len(self._borrowed)
        self._left = (arena.rated_games - planned) * self._loans_per_game - given
        """What remains of the `max_games` limit, counted in loans (single answers to reused questions)."""
        self._met = [(game.first, game.second) for game in now.ledger.rated_games()]
        self._games_short = FEWEST_GAMES * (present & concerned)
        """How many more games each player needs before its rating stops being provisional."""
        np.subtract.at(self._games_short, [self._index[name] for pair in self._met for name in pair], 1)
        self._take_in_flight()

    def _take_in_flight(self) -> None:
        now, index = self._now, self._index
        places = {key: (asker, at) for asker, keys in enumerate(self._keys) for at, key in enumerate(keys)}
        # A model has nothing more to show on a question that it has faced, in whichever round.
        questions = {scored.key: scored.fingerprint or scored.key for scored in now.ledger.rounds}
        faced = defaultdict(list)
        answered = [(scored.key, scored.answerer) for scored in now.ledger.rounds]
        answered += [(result.key, result.answerer) for result in self._borrowed]
        for key, name in answered:
            if key in places and name in index:
                faced[questions[key]].append(index[name])
        for key, (asker, question) in places.items():
            for answerer in faced[questions[key]]:
                self._lendable[asker][question, answerer] = False
        for first, second in now.playing:
            self._expect_game(index[first], index[second])
        for loan in now.lent:
            if loan.key in places:
                self._expect_loan(*places[loan.key], index[loan.answerer])

    def extend(self) -> bool:
        """Adds work to the choice. Returns False if none is wanted, or if the best must wait for room."""
        full = len(self.choice.games) >= self._now.game_room and len(self.choice.loans) >= self._now.loan_room
        if full:
            return False
        self._uncertainty.update()
        required = self._required_games()
        if self._uncertainty.settled and not required.any():
            return False
        games = self._uncertainty.game_gains() * _GAME_BONUS / (self._game_costs[:, None] + self._game_costs)
        games *= required if required.any() else self._allowed
        if self._left < self._loans_per_game:
            games[:] = 0
        spare = self._left - math.ceil(self._games_short.clip(0).sum() / 2) * self._loans_per_game
        loans = [] if spare <= 0 or self._uncertainty.settled else self._best_loans(games.max())
        if not loans:
            return self._add_games(games)
        loans = loans[: min(spare, self._now.loan_room - len(self.choice.loans))]
        for asker, question, answerer in loans:
            self._expect_loan(asker, question, answerer)
            self.choice.loans.append(Loan(self._keys[asker][question], self._names[answerer]))
        return bool(loans)

    def _required_games(self) -> Floats:
        """Returns a weight for each pair of players, which is above 0 if a game between them is required.

        Games are required while a player has too few for a firm rating, or no chain of games links it to the
        rest.
        """
        short = (self._games_short > 0).astype(float)
        if short.any():
            return np.asarray(self._allowed * (short[:, None] + short) ** 2)
        group = {name: number for number, names in enumerate(groups(self._met)) for name in names}
        numbers = np.array([group.get(name, -1) for name in self._names])
        return np.asarray(self._allowed * (numbers[:, None] != numbers), dtype=float)

    def _best_loans(self, best_game: float) -> list[tuple[int, int, int]]:
        """Returns a few loans that would tell more about the ranking, for their cost, than the best game.

        A loan puts a question from one match to a further player. Each is given as asker, question and
        answerer.
        """
        found: list[tuple[float, int, int, int]] = []
        for asker, lendable in enumerate(self._lendable):
            gains = self._uncertainty.answer_gains(asker) * lendable / self._loan_costs
            best, answerers = gains.max(axis=1), gains.argmax(axis=1)
            found += [
                (best[at], asker, at, answerers[at]) for at in np.argsort(-best)[:8] if best[at] > best_game
            ]
        most = len(self._names) if len(self._names) <= _LARGE_FIELD else None
        best_first = sorted(found, reverse=True)[:most]
        return [(asker, question, answerer) for _, asker, question, answerer in best_first]

    def _add_games(self, gains: Floats) -> bool:
        # In a large field, games with no player in common are nearly independent, so take several.
        size = len(self._names)
        wanted = min(
            1 + size // (12 if size <= _LARGE_FIELD else 2), self._now.game_room - len(self.choice.games)
        )
        before = len(self.choice.games)
        for _ in range(min(wanted, self._left // self._loans_per_game)):
            first, second = divmod(int(gains.argmax()), len(gains))
            if gains[first, second] > 0:
                gains[[first, second]] = gains[:, [first, second]] = 0
                self._expect_game(first, second)
                self._left -= self._loans_per_game
                self.choice.games.append((self._names[first], self._names[second]))
        return len(self.choice.games) > before

    def _expect_game(self, first: int, second: int) -> None:
        self._uncertainty.expect_match(first, second)
        self._uncertainty.expect_match(second, first)
        self._games_short[[first, second]] -= 1
        self._met.append((self._names[first], self._names[second]))

    def _expect_loan(self, asker: int, question: int, answerer: int) -> None:
        self._uncertainty.expect_answer(asker, question, answerer)
        # This answer will show whether the question is worth lending again.
        self._lendable[asker][question] = False
        self._left -= 1
