"""Starts games as concurrency and money allow, and says why any game is left unfinished."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterable
from functools import partial
from typing import Any

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt
from livingarena.engine.play.funding import Funding
from livingarena.engine.play.match import OnScored, play_match
from livingarena.engine.rules.facts import GamePlanned
from livingarena.engine.rules.ledger import Game
from livingarena.engine.rules.types import MatchKey, Origin, Stop
from livingarena.engine.text import counted

_MOST_MATCHES = 2000
_STALE = 0.99
"""The forecast of which games the budget can finish is redone once the money left falls below this share.

The share is of the money that was left when the forecast was made.
"""


class Scheduler:
    """Runs matches and other work side by side, within the limits on matches at once and on money."""

    def __init__(self, run: RunContext, on_scored: OnScored = lambda _: None) -> None:
        self.run = run
        self._on_scored = on_scored
        self.halt: Halt | None = None
        """Why some work could not be done."""
        self.tasks: set[asyncio.Task[None]] = set()
        """The tasks in progress: matches, and any other work that was added."""
        self._matches: set[MatchKey] = set()
        self._games: dict[int, Game] = {}
        """The games in progress, in the order in which they get money."""
        self._funding = Funding(run)
        self._funded: set[int] = set()
        self._unfunded_matches = 0
        self._changed = asyncio.Event()
        self._middle_game = float("inf")
        self._error: BaseException | None = None
        arena = run.arena
        all_local = all(arena.spec(name).local for name in (*arena.players, *arena.askers, *arena.judges))
        self.room = arena.matches_at_once or (1 if all_local else _MOST_MATCHES)

    def plan(self, first: str, second: str, origin: Origin) -> Game:
        """Saves a new game between two models, and returns it."""
        number = len(self.run.ledger.games) + 1
        self.run.save(GamePlanned(number, first, second, origin))
        return self.run.ledger.games[number]

    async def play(self, games: Iterable[Game]) -> None:
        """Plays games to their end, starting them in order. Raises `Halt` if any is left unfinished."""
        games = [game for game in games if not game.finished]
        if games:
            self._middle_game = games[len(games) // 2].number
        passed_over = False
        # Games that are begun have the first claim on the money.
        for game in sorted(games, key=lambda game: not game.matches[0].rounds):
            if self.stop:
                break
            # Once a game is too expensive, what is left may still buy a cheaper one.
            if (not passed_over or self._funding.covers_alone(game)) and await self._afford(game):
                await self._begin(game)
            else:
                passed_over = True
        await self.drain()
        if passed_over:
            self._out_of_money()
        self.check(games)

    async def start(self, game: Game) -> bool:
        """Starts a game once there is room and money.

        Returns False if the run is stopping or out of money.
        """
        if await self._afford(game):
            await self._begin(game)
        else:
            self._out_of_money()
        return not self.stop

    def add(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[None]:
        """Plays other work beside the matches. If it raises `Halt`, nothing more is started."""
        task = self.run.spawn(work)
        self.tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def progress(self) -> None:
        """Waits until some work ends."""
        if self.tasks:
            await asyncio.wait(self.tasks, return_when=asyncio.FIRST_COMPLETED)
        if self._error:
            raise self._error

    async def drain(self) -> None:
        """Waits until all work has ended, and raises the first error among it."""
        # Work may add more.
        while self.tasks:
            await asyncio.wait(self.tasks)
        if self._error:
            raise self._error

    def check(self, games: Iterable[Game]) -> None:
        """Raises `Halt`, with the reasons, if any of these games is unfinished."""
        left = [match for game in games for match in game.matches if not match.finished]
        if not left:
            return
        if stop := self.stop:
            raise Halt.of(stop)
        reasons = Counter(match.unfinished or "" for match in left)
        told = " ".join(reason for reason, _ in reasons.most_common(3))
        raise Halt(f"{counted(len(left), 'match')} left unfinished. {told}")

    @property
    def stop(self) -> Stop | None:
        """The reason why no more work is started, or None."""
        return self.run.control.halted or (self.halt.stop if self.halt else None)

    async def _afford(self, game: Game) -> bool:
        """Whether the budget can buy a game. This waits while the work in progress may yet leave enough."""
        if self.run.budget.usd is None:
            return True
        while self.tasks and not self.stop:
            games = [*self._games.values(), game]
            if self._funding.covers(games) == len(games):
                return True
            await self._changed.wait()
        self._funding = Funding(self.run)
        return bool(self.stop) or self._funding.covers_alone(game)

    async def _begin(self, game: Game) -> None:
        for match in game.matches:
            while not self.stop and not match.finished and len(self._matches) >= self.room:
                await self.progress()
            if not self.stop and not match.finished:
                self._matches.add(match.key)
                self._games[game.number] = game
                self._funded.add(game.number)
                before_round = partial(self._before_round, game.number)
                task = self.add(play_match(self.run, match.key, before_round, self._on_scored))
                task.add_done_callback(partial(self._match_ended, match.key))

    async def _before_round(self, game: int, round: int) -> float:
        """Returns a round's priority. If money runs short, later games wait here for earlier ones."""
        if self.run.budget.left < self._funding.left * _STALE:
            self._fund()
        while game not in self._funded:
            if self._unfunded_matches + 1 == len(self.tasks):
                self._fund()
                if not self._funded:
                    self._out_of_money()
            if stop := self.stop:
                raise Halt.of(stop)
            if game not in self._funded:
                self._unfunded_matches += 1
                await self._changed.wait()
        # The first half go in order, so that ratings appear early. In the second half the match that is
        # furthest behind goes first, so that the servers stay busy to the end.
        return game if game < self._middle_game else self._middle_game + round

    def _fund(self) -> None:
        if self.run.budget.usd is not None:
            self._funding = Funding(self.run)
            games = list(self._games.values())
            count = self._funding.covers(games)
            if games and not count and self._funding.covers_alone(games[0]):
                count = 1
            self._funded = {game.number for game in games[:count]}
            self._unfunded_matches = 0
            self._changed.set()
            self._changed.clear()

    def _out_of_money(self) -> None:
        self.halt = self.halt or self.run.budget.too_little("another whole game")

    def _match_ended(self, key: MatchKey, _: object) -> None:
        self._matches.discard(key)
        if self._matches.isdisjoint(match.key for match in self._games[key.game].matches):
            del self._games[key.game]
        self._fund()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Halt):
            self.halt = self.halt or error
        elif error:
            self._error = self._error or error
            self.run.control.halt("The run failed.")
        if self._unfunded_matches >= len(self.tasks):
            self._fund()
