"""Plays a probe, in which askers only ask and answerers only answer.

Each asker plays matches against each answerer, and every valid question is then put to all the answerers.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.play.drift import answers_changed
from livingarena.engine.play.results import get_result
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.ledger import Round
from livingarena.engine.rules.probe import unasked
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.samples import has_new_route
from livingarena.engine.sessions.versions import route_of
from livingarena.engine.text import counted

_FIRST = -0.5
"""The queue priority of putting a saved question to another answerer.

Such a call goes first, since it completes a question that is already paid for.
"""


async def probe(run: RunContext, only: str | None = None) -> None:
    """Plays every unfinished match of a probe, or only the matches of the answerer named in `only`."""
    await _Probe(run).play(only)


class _Probe:
    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._scheduler = Scheduler(run, self._share)
        self._shared: set[int | None] = set()
        """The fingerprints of the questions that count, so that a repeat is not put to anyone."""
        self._outages: list[Outage] = []

    async def play(self, only: str | None) -> None:
        run, scheduler, bank = self._run, self._scheduler, self._run.ledger.bank
        for asker, answerer in list(self._missing_matches()):
            scheduler.plan(asker, answerer, "probe")
        for name in run.arena.in_play.answerers:
            if name in run.endpoints and has_new_route(bank, run.arena, name):
                await self._check_route(name)
        self._shared = {q.fingerprint for q in bank.questions.values() if q.ranks and q.status == "valid"}
        # Missing answers come first, since the forecast for the matches leaves their cost out.
        await self._put_all()
        await scheduler.play(game for game in run.ledger.open_games() if only in (None, game.second))
        # A change of version or a disputed audit puts results out of date while the run goes on.
        while not (self._outages or scheduler.stop) and unasked(run.ledger):
            await self._put_all()
        # Leaving the missing answers out would let an outage on hard questions pass for skill.
        if left := len(unasked(run.ledger)):
            if scheduler.stop:
                raise Halt.of(scheduler.stop)
            raise Halt(f"{counted(left, 'answer')} could not be had. {next(iter(self._outages), '')}".strip())

    async def _check_route(self, name: str) -> None:
        """Tests whether an answerer whose address or headers have changed is still the same system."""
        run = self._run
        if run.ledger.bank.answered(name, run.versions.sample(name)):
            await answers_changed(run, name)
        run.versions.restate(name, replace(run.versions.version(name), route=route_of(run.arena.spec(name))))

    async def _put_all(self) -> None:
        """Gets every answer that is missing.

        This goes a question at a time, so that a run that stops early has put about the same ones to all.
        """
        for place, (question, name) in enumerate(waiting := unasked(self._run.ledger)):
            self._scheduler.add(self._put(question.id, name, _FIRST - 1 + place / len(waiting)))
        await self._scheduler.drain()

    def _missing_matches(self) -> Iterator[tuple[str, str]]:
        """Yields the asker and answerer of each match that is still to be planned.

        The pairs take turns, so that a run that stops early has tested the answerers about equally.
        """
        arena = self._run.arena.in_play
        planned = Counter((g.first, g.second) for g in self._run.ledger.tournament_games() if not g.passages)
        for repetition in range(arena.games):
            yield from (
                pair for pair in product(arena.askers, arena.answerers) if planned[pair] <= repetition
            )

    def _share(self, scored: Round) -> None:
        """Puts a round's question to the other answerers, if it is valid and no repeat."""
        if scored.played != "self_harm" and scored.fingerprint not in self._shared:
            self._shared.add(scored.fingerprint)
            for name in self._run.arena.in_play.answerers:
                if name != scored.answerer:
                    self._scheduler.add(self._put(scored.question_id, name))

    async def _put(self, question: QuestionId, name: str, priority: float = _FIRST) -> None:
        """Has one answerer answer one question, and saves the grade.

        If the answerer's version or the panel of judges changes meanwhile, `play` asks for the result again.
        """
        run = self._run
        # The question is read back from the file.
        await run.journal.committed()
        sample, panel = run.versions.sample(name), run.ledger.bank.panel

        def is_current() -> bool:
            return (sample, panel) == (run.versions.sample(name), run.ledger.bank.panel)

        try:
            await get_result(run, question, name, sample, priority, is_current=is_current)
        except Outage as outage:
            self._outages.append(outage)
        except Halt:
            if is_current():
                raise
