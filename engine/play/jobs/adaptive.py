"""Adaptive pairing: a tournament that chooses its work as it goes, until the ranking is settled.

The work is games and borrowed answers, in which a player answers a question from someone else's match.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable

from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.costs.workload import Workload, answer_calls, combined, round_calls
from livingarena.engine.play.funding import Funding
from livingarena.engine.play.jobs.adaptive_choice import Chooser, Costs, Loan, Situation
from livingarena.engine.play.results import get_result
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.facts import QuestionLent
from livingarena.engine.rules.ledger import Game
from livingarena.engine.text import counted

_FEWEST_AT_ONCE = 4
_LOANS_A_PLAYER = 6
"""The most loans in flight at once, for each player. A loan puts one match's question to a further player."""
_FAILURES = 2
"""The failures in one run after which a player gets no new work, since its opponents would play in vain."""
_CALL = 0.2
"""A cost added to every call when work is chosen, since even a free call takes time.

It is a share of the mean price of a call.
"""


class Adaptive:
    """Plays an adaptive tournament. A loan puts a question from one match to a further player."""

    def __init__(self, scheduler: Scheduler, only: str | None = None) -> None:
        self._scheduler = scheduler
        self._run = run = scheduler.run
        self._only = only
        self._chooser = Chooser(run.arena, only)
        self._since = run.ledger.seq
        self._games: list[Game] = []
        """The games that this run has set out to play."""
        self._lent: set[Loan] = set()
        self._saved_loans = {Loan(loan.key, loan.answerer) for loan in run.ledger.bank.loans}
        self._failed: dict[Loan, Outage] = {}
        self._failures: Counter[str] = Counter()
        size = len(run.arena.players)
        self._games_at_once = (scheduler.room + 1) // 2
        if not run.arena.matches_at_once:
            self._games_at_once = min(self._games_at_once, max(size, _FEWEST_AT_ONCE))
        self._loans_at_once = _LOANS_A_PLAYER * size

    async def play(self, planned: Iterable[Game]) -> None:
        """Plays the planned games, and then chooses more work until the order is settled or `max_games` met.

        Raises `Halt` if play ends for another reason.
        """
        scheduler = self._scheduler
        games = [game for game in planned if not game.finished]
        if not self._run.ledger.rival_games():
            games = self._plan(self._chooser.opening()) + games
        await self._start(games, self._begun_loans())
        while not scheduler.stop:
            now = self._situation()
            # The questions that it lends are read back from the file.
            await self._run.journal.committed()
            choice = await asyncio.to_thread(self._chooser.choose, now, lambda: scheduler.stop)
            if scheduler.stop or not (choice.games or choice.loans or now.playing or now.lent):
                break
            lent = await self._start(self._plan(choice.games), choice.loans)
            await self._until_room(len(now.playing) + len(choice.games), len(now.lent) + lent)
        await scheduler.drain()
        self._check()

    def _situation(self) -> Situation:
        playing = [(game.first, game.second) for game in self._playing()]
        return Situation(
            self._run.ledger.as_of(),
            self._costs(),
            max(self._games_at_once - len(playing), 0),
            max(self._loans_at_once - len(self._lent), 0),
            playing,
            set(self._lent),
            self._absent(),
        )

    def _plan(self, pairs: list[tuple[str, str]]) -> list[Game]:
        return [self._scheduler.plan(*pair, "added" if self._only else "adaptive") for pair in pairs]

    async def _start(self, games: list[Game], loans: list[Loan]) -> int:
        """Starts games and loans, and returns the number of loans that the budget allowed.

        A loan puts a question from one match to a further player.
        """
        scheduler = self._scheduler
        self._games += games
        allowed = self._affordable(loans)
        for loan in allowed:
            self._lent.add(loan)
            scheduler.add(self._lend(loan))
        for game in games:
            if not await scheduler.start(game):
                break
        if loans and not (allowed or games or scheduler.tasks):
            scheduler.halt = scheduler.halt or self._run.budget.too_little("another answer")
        return len(allowed)

    async def _lend(self, loan: Loan) -> None:
        scored = self._run.ledger.round(loan.key)
        assert scored
        run = self._run
        if loan not in self._saved_loans:
            self._saved_loans.add(loan)
            run.save(QuestionLent(*loan.key, scored.attempt, loan.answerer))
        try:
            await get_result(run, scored.question_id, loan.answerer, 0, lent=True)
            self._failed.pop(loan, None)
        except Outage as outage:
            self._failed[loan] = outage
            self._failures[loan.answerer] += 1
        finally:
            self._lent.discard(loan)

    async def _until_room(self, games: int, loans: int) -> None:
        """Waits until there is room for more work: one of `games` games has ended, or half of `loans` loans.

        A loan puts a question from one match to a further player.
        """
        scheduler = self._scheduler
        while scheduler.tasks and len(self._playing()) >= games and len(self._lent) >= (loans + 1) // 2:
            await scheduler.progress()

    def _playing(self) -> list[Game]:
        return [game for game in self._games if not (game.finished or game.self_play or self._stalled(game))]

    def _stalled(self, game: Game) -> bool:
        return any(match.stalls and match.stalls[-1].seq > self._since for match in game.matches)

    def _absent(self) -> set[str]:
        run = self._run
        failures = self._failures.copy()
        failures.update(
            name for game in self._games if self._stalled(game) for name in {game.first, game.second}
        )
        return {
            name
            for name in run.arena.players
            if name in run.arena.retired
            or failures[name] >= _FAILURES
            or run.stopped(name, *run.arena.judges)
        }

    def _begun_loans(self) -> list[Loan]:
        """The loans (questions put to a player outside their match) that an earlier run left ungraded."""
        bank, players = self._run.ledger.bank, self._run.arena.in_play.players
        graded = {Loan(result.key, result.answerer) for result in bank.borrowed()}
        lent = (Loan(loan.key, loan.answerer) for loan in bank.loans if loan.answerer in players)
        return [loan for loan in lent if loan not in graded]

    def _costs(self) -> Costs:
        """Estimates what each player costs for a game, and for a loan (one answer to another's question).

        The unit is money if all prices are known, and otherwise calls.
        """
        arena, forecast = self._run.arena, self._run.forecast
        games = {
            name: round_calls(arena, {name: arena.rounds}, {name: arena.rounds}) for name in arena.players
        }
        every = combined(*games.values())
        mean = (forecast.usd(every) or 0.0) / sum(every.values())

        def cost(calls: Workload) -> float:
            return (
                (forecast.usd(calls) or 0.0) / mean + _CALL * sum(calls.values())
                if mean
                else sum(calls.values())
            )

        loans = {name: cost(answer_calls(arena, {name: 1})) for name in arena.players}
        return Costs({name: cost(calls) for name, calls in games.items()}, loans)

    def _affordable(self, loans: list[Loan]) -> list[Loan]:
        """Returns as many of the loans as leave enough money to finish the games in progress.

        A loan puts a question from one match to a further player.
        """
        run = self._run
        if run.budget.usd is None:
            return loans
        usd = {
            name: run.forecast.usd(answer_calls(run.arena, {name: 1})) or 0.0 for name in run.arena.players
        }
        funding, games = Funding(run), self._playing()
        funding.left -= sum(usd[loan.answerer] for loan in self._lent)
        for count, loan in enumerate(loans):
            funding.left -= (price := usd[loan.answerer])
            if price and (funding.left < 0 or funding.covers(games) < len(games)):
                return loans[:count]
        return loans

    def _check(self) -> None:
        run, scheduler = self._run, self._scheduler
        scheduler.check(self._games)
        if scheduler.stop:
            raise Halt.of(scheduler.stop)
        if reason := run.stopped(*run.arena.active):
            raise Halt(reason)
        # Leaving the failed loans out would let an outage on hard questions pass for skill.
        if self._failed:
            first = next(iter(self._failed.values()))
            raise Halt(f"{counted(len(self._failed), 'borrowed answer')} could not be had. {first}")
