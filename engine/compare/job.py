"""The job of comparing two models: both answer saved questions, in batches, until the verdict is in."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.compare.checking import (
    check,
    keep_current,
    note_regrading,
    note_unchanged,
    verify,
    verify_flips,
)
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.findings import confirmations, topic_trials, topics_to_complete
from livingarena.engine.compare.fix_asking import ask_about_weaknesses
from livingarena.engine.compare.history import extension, gather, saved_gaps
from livingarena.engine.compare.looks import is_last
from livingarena.engine.compare.preparing import prepare
from livingarena.engine.compare.results import Look, Need
from livingarena.engine.compare.saved import ComparisonTerms, Design, SavedComparison
from livingarena.engine.compare.steps import next_step
from livingarena.engine.compare.summaries import unsaved_summaries
from livingarena.engine.costs.workload import answer_calls
from livingarena.engine.play.drift import begin_check
from livingarena.engine.play.results import get_result
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.facts import ComparisonBegun, ComparisonEnded, ComparisonNoted
from livingarena.engine.rules.ledger import Game, Ledger
from livingarena.engine.text import counted


async def compare(
    run: RunContext,
    terms: ComparisonTerms,
    writers: Sequence[str] = (),
    games: int = 0,
    everything: bool = False,
) -> None:
    """Runs a comparison to its end, and saves its summary. Raises `Halt` if it must stop early.

    If the questions run out, `writers` finish their self-play and play `games` more games of it. With
    `everything`, the questions that are left after the verdict are answered too.
    """
    record, samples, notes = prepare(run.session, run.arena, run.ledger, terms, everything)
    run.save(ComparisonBegun(record.number, terms.candidate))
    _check_models(run, record)
    for fact in (*samples, *(ComparisonNoted(record.number, note) for note in notes)):
        run.save(fact)
    started = run.ledger.seq
    job = _Job(run, await check(run, record))
    job.plan_questions()
    if not job.record.planned and not writers:
        return
    note_regrading(run, job.record)
    if not (await job.reach_verdict(may_grow=True)).settled and job.may_grow:
        if writers:
            await _write(run, writers, games)
        job.add_questions()
    if job.record.planned:
        await job.finish(started, everything)
        await ask_about_weaknesses(run, job.record)
        run.save(ComparisonEnded(record.number))
        await run.journal.committed()
        for summary in unsaved_summaries(run.session, run.arena, run.ledger):
            run.save(summary)


def unfinished_self_play(ledger: Ledger, writers: Sequence[str]) -> list[Game]:
    """The unfinished games in which these writers play themselves to write questions for a comparison."""
    games = ledger.games.values()
    return [
        game for game in games if game.origin == "compare" and game.first in writers and not game.finished
    ]


def _check_models(run: RunContext, record: SavedComparison) -> None:
    """Raises if a needed model cannot be called, so that a mistyped name leaves no comparison behind."""
    baseline, candidate = record.terms.models
    # A baseline that has saved answers may be gone. It is then unchecked, unless more answers are needed.
    has_answered = run.ledger.bank.answered(baseline, record.baseline_sample)
    needed = [
        name for name in ((candidate,) if has_answered else (baseline, candidate)) if name in run.endpoints
    ]
    for endpoint in map(run.endpoints.__getitem__, needed):
        if endpoint.mistake and not endpoint.proven:
            raise endpoint.mistake
    if reason := run.stopped(*needed):
        raise Halt(reason)
    if baseline not in run.endpoints:
        run.served.recall(baseline)


class _Job:
    """A comparison under way. Each change to its plan is saved before any answer is asked for under it."""

    def __init__(self, run: RunContext, record: SavedComparison) -> None:
        self._run, self.record = run, record

    @property
    def may_grow(self) -> bool:
        """Whether questions can still be added, which they cannot once any is asked twice."""
        return not any(look.samples > 1 or is_last(look) for look in self.record.design.looks)

    def plan_questions(self) -> None:
        if self.record.planned:
            self._save(self.record)
        else:
            self.add_questions()

    def add_questions(self) -> None:
        more = extension(self._run.session, self._run.arena, self._run.ledger, self.record)
        if more.items:
            self._save(self.record, more)

    async def reach_verdict(self, may_grow: bool = False) -> PairedResults:
        """Gets answers for one interim analysis after another, until one is final or no more can help."""
        run = self._run
        while step := next_step(evidence := await self._evidence(), may_grow):
            if isinstance(step, Look):
                self._save(self.record, Design(looks=(step,)))
                continue
            if evidence.looks and run.budget.usd is not None:
                # Answers short of the next look could not change the verdict.
                usd = run.forecast.usd(answer_calls(run.arena, Counter(need.model for need in step)))
                if (usd or 0.0) > run.budget.left:
                    raise run.budget.too_little(f"the {counted(len(step), 'answer')} of the next look")
            await self._ask(step)
        return evidence

    async def finish(self, started: int, everything: bool) -> None:
        """Reaches a verdict, checks the saved results behind it, and then asks any follow-up questions.

        `started` is the sequence number at which the run began.
        """
        tested: set[str] = set()
        while not self.record.verified:
            evidence, basis = await self.reach_verdict(), self.record.basis
            passed = await verify(self._run, self.record, evidence, started, tested)
            evidence = await self._evidence()
            if self.record.basis == basis:
                self._save(replace(self.record, verified=True))
                await self._follow_up(evidence, everything, tested)
                # A disputed audit can take back grades that the verdict rested on.
                if (await self._evidence()).next_look:
                    self._save(replace(self.record, verified=False))
                if passed and self.record.basis == basis:
                    note_unchanged(self._run, self.record)

    async def _follow_up(self, evidence: PairedResults, everything: bool, tested: set[str]) -> None:
        """After the verdict, asks more to test topics that seem collapsed and questions that seem lost.

        With `everything`, it also asks the rest of the questions. If the answers show that the baseline has
        changed, the record is no longer verified.
        """
        questions = len(self.record.design.items)
        while everything and self.record.verified and (needs := evidence.missing(questions)):
            await self._ask(needs)
            evidence = await self._evidence()
        try:
            if self.record.verified and (needs := topic_trials(evidence)):
                await self._ask(needs)
                evidence = await self._evidence()
            if self.record.verified and (topics := self.record.topics or topics_to_complete(evidence)):
                self._save(replace(self.record, topics=topics))
                await self._ask(
                    [need for need in evidence.missing(questions) if need.item.dimension in topics]
                )
                evidence = await self._evidence()
            while self.record.verified and (needs := confirmations(evidence, self.record.topics, everything)):
                await self._ask(needs)
                evidence = await self._evidence()
            if self.record.verified and evidence.verdict != "held" and not evidence.futile:
                await verify_flips(self._run, self.record, tested)
        except Halt as halt:
            if self._run.control.halted:
                raise
            # The verdict is in, and does not depend on these answers.
            self._run.save(
                ComparisonNoted(self.record.number, f"Not every loss could be asked again. {halt}")
            )

    async def _evidence(self) -> PairedResults:
        """Returns the two models' grades so far.

        If any saved results are out of date, the plan first moves to the current ones, and is no longer
        verified.
        """
        if self.record.planned:
            self._save(keep_current(self._run, self.record))
        await self._run.journal.committed()
        return gather(self._run.ledger, self.record)

    def _save(self, record: SavedComparison, more: Design | None = None) -> None:
        """Takes `record` as the plan, and saves it if it has changed or has `more` questions or looks."""
        fact = record.fact(more or Design(), time.time())
        if more or fact != replace(record.planned[-1], seq=0, at=fact.at, questions="[]", looks="[]"):
            self._run.save(fact)
            record = record.with_plan(fact)
        self.record = record

    async def _ask(self, needs: Sequence[Need]) -> None:
        """Gets the answers, in their order. Raises `Halt` unless all are had."""
        run, bank, (baseline, candidate) = self._run, self._run.ledger.bank, self.record.terms.models
        while len(self.record.repeats) < max((need.repeat for need in needs), default=0):
            old, new = (begin_check(run, model, self.record.number).number for model in (baseline, candidate))
            self._save(replace(self.record, repeats=(*self.record.repeats, (old, new))))
        record, scheduler, outages = self.record, Scheduler(run), []
        gaps = set(saved_gaps(bank, record, bank.results(baseline, record.baseline_sample)))

        async def ask(need: Need, priority: int) -> None:
            sample = record.sample(need.model, need.repeat)
            if need.model == baseline and not need.repeat and need.item.id in gaps:
                sample = record.check_sample or sample
            try:
                await get_result(run, need.item.id, need.model, sample, priority, may_fail_alone=True)
            except Outage as outage:
                outages.append(outage)

        for priority, need in enumerate(needs):
            scheduler.add(ask(need, priority))
        await scheduler.drain()
        if scheduler.halt:
            raise scheduler.halt
        # Leaving those questions out would let an outage on the hard ones pass for skill.
        if outages:
            raise Halt(f"{counted(len(outages), 'answer')} could not be had. {outages[0]}")


async def _write(run: RunContext, writers: Sequence[str], games: int) -> None:
    """Has the writers play themselves for new questions. Such games are unrated, and aim at neither model."""
    scheduler = Scheduler(run)
    for writer in islice(cycle(writers), games):
        scheduler.plan(writer, writer, "compare")
    await scheduler.play(unfinished_self_play(run.ledger, writers))
    await run.journal.committed()
