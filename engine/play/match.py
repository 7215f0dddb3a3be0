"""Plays one match, starting from its first step that is not saved."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Outage, Undecided
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.round import Decided, play_attempt, set_aside
from livingarena.engine.play.subjects import subject_rules
from livingarena.engine.prompts import Earlier
from livingarena.engine.rules.facts import MatchLeftUnfinished, RoundScored
from livingarena.engine.rules.ledger import Round
from livingarena.engine.rules.transcript import Attempt, Transcript
from livingarena.engine.rules.types import MatchKey, RoundKey

ATTEMPTS = 3
"""How many times in a row a round may be dropped for a failed call before its match is left unfinished."""
BeforeRound = Callable[[int], Awaitable[float]]
"""Waits until the round of this number may begin, and returns the priority of its calls."""
OnScored = Callable[[Round], object]


async def play_match(run: RunContext, key: MatchKey, before_round: BeforeRound, on_scored: OnScored) -> None:
    """Plays a match to its end. An outage leaves it unfinished, and a stopped run raises `Halt`."""
    match = _MatchInPlay(run, key, before_round, on_scored)
    try:
        try:
            await match.play()
        finally:
            if match.scoring:
                await match.scoring
    except Outage as outage:
        run.save(MatchLeftUnfinished(*key, str(outage)))


class _MatchInPlay:
    def __init__(
        self, run: RunContext, key: MatchKey, before_round: BeforeRound, on_scored: OnScored
    ) -> None:
        self.scoring: asyncio.Task[None] | None = None
        """The task that saves a round once its last votes are in.

        With the pace set to fast, the next round is played meanwhile.
        """
        self._run = run
        self._rules = subject_rules(run)
        self._key = key
        self._before_round = before_round
        self._on_scored = on_scored
        self._match = run.ledger.match(key)
        self._history: list[Earlier] = []

    async def play(self) -> None:
        played = len(self._match.rounds)
        transcripts = self._run.session.match_transcripts(self._key) if played else {}
        for number in range(1, played + 1):
            for _, attempt in sorted(transcripts[number].attempts.items()):
                self._remember(number, attempt, attempt.scored)
        for number in range(played + 1, self._match.length + 1):
            decided = await self._decide(RoundKey(*self._key, number))
            decided.attempt.saved.scored = fact = decided.fact()
            self._remember(number, decided.attempt.saved, fact)
            self._rules.decided(self._run, fact)
            if self.scoring or any(panel.busy for panel in decided.panels):
                self.scoring = self._run.spawn(self._score(decided, self.scoring))
            else:
                await self._score(decided, None)

    async def _decide(self, key: RoundKey) -> Decided:
        run, match = self._run, self._match
        priority = await self._before_round(key.round)
        transcript = run.session.transcript(key) if run.resumed else Transcript()
        number = 1
        while transcript.attempts[number].set_aside:
            self._remember(key.round, transcript.attempts[number], None)
            number += 1
        while True:
            attempt = AttemptContext(run, key, number, transcript.attempts[number], priority)
            # A question that nobody could judge or answer is not worth paying for.
            reason = run.stopped(match.asker, match.answerer, *run.arena.judges)
            if reason and not attempt.saved.question:
                raise Outage(reason)
            try:
                return await play_attempt(attempt, match.asker, match.answerer, self._history)
            except Undecided as error:
                attempt.save(set_aside(attempt, error))
                self._remember(key.round, attempt.saved, None)
                if number % ATTEMPTS == 0:
                    raise Outage(f"Round {key.round} was set aside three times. {error.reason}") from None
            number += 1

    async def _score(self, decided: Decided, before: asyncio.Task[None] | None) -> None:
        if before:
            await before
        for panel in decided.panels:
            await panel.finish()
        if decided.graded:
            self._run.save(decided.graded)
        self._run.save(decided.fact())
        self._on_scored(self._run.ledger.rounds[-1])
        if decided.outcome == "self_harm" and decided.panels:
            decided.panels[0].report_vetoes(self._match.asker)

    def _remember(self, number: int, attempt: Attempt, scored: RoundScored | None) -> None:
        """Adds an attempt to the history that the asker is shown, whether it was just played or saved."""
        question, gold = (attempt.question.question, attempt.question.gold) if attempt.question else ("", "")
        if scored is None:
            earlier = Earlier(number, question, gold, None)
        elif scored.outcome == "self_harm":
            veto = self._rules.veto_for_asker(attempt)
            earlier = Earlier(number, question, gold, "self_harm", veto=veto)
        else:
            given = attempt.answer(self._match.answerer)
            reply = given.text if given else ""
            if scored.no_answer:
                reply = "(It gave no answer.)"
            earlier = Earlier(number, question, gold, scored.outcome, scored.dimension, reply)
        # A question with a bad quote may be asked again with a good one.
        may_recur = scored is None or scored.foul in ("misquote", "one_passage")
        fingerprint = scored.fingerprint if scored and not may_recur else None
        written = attempt.question or attempt.deal
        self._history.append(
            replace(earlier, fingerprint=fingerprint, kind=written.kind if written else "direct")
        )
