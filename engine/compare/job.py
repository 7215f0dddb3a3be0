"""The job of comparing two models: both answer saved questions, look by look, until the verdict is in."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.compare.checking import check, keep_current, note_regrading
from livingarena.engine.compare.evidence import ComparisonTerms, Design, PairedResults, SavedComparison
from livingarena.engine.compare.history import (
    extension,
    gather,
    saved_gaps,
)
from livingarena.engine.compare.preparing import prepare
from livingarena.engine.compare.results import Item
from livingarena.engine.costs.workload import answer_calls
from livingarena.engine.play.results import get_result
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.facts import ComparisonEnded, ComparisonNoted
from livingarena.engine.rules.ledger import Game, Ledger
from livingarena.engine.text import counted


async def compare(
    run: RunContext,
    terms: ComparisonTerms,
    writers: Sequence[str] = (),
    games: int = 0,
    everything: bool = False,
) -> None:
    """If the questions run out, `writers` finish their self-play and play so many more `games` of it."""
    record, samples, notes = prepare(run.session, run.arena, run.ledger, terms, everything)
    _check_models(run, record)
    for fact in (*samples, *(ComparisonNoted(record.number, note) for note in notes)):
        run.save(fact)
    record = await check(run, record)
    record = _saved(run, record) if record.planned else _plan_more(run, record)
    note_regrading(run, record)
    record, evidence = await _answer(run, record)
    if not evidence.settled:
        if writers:
            await _write(run, writers, games)
        record, evidence = await _answer(run, _plan_more(run, record))
    while everything and (missing := evidence.missing(len(record.design.items))):
        await _give_all(run, record, missing)
        record, evidence = await _answer(run, record)
    if record.design.items:
        run.save(ComparisonEnded(record.number))


def unfinished_self_play(ledger: Ledger, writers: Sequence[str]) -> list[Game]:
    games = ledger.games.values()
    return [
        game for game in games if game.origin == "compare" and game.first in writers and not game.finished
    ]


def _check_models(run: RunContext, record: SavedComparison) -> None:
    """Before anything is saved or paid for, so that a mistyped name leaves no comparison behind."""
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


def _saved(run: RunContext, record: SavedComparison, more: Design | None = None) -> SavedComparison:
    """Saves a further plan, if there are `more` questions, other samples or another panel."""
    fact = record.fact(more or Design(), time.time())
    if more or fact != replace(
        record.planned[-1], seq=0, at=fact.at, questions=fact.questions, looks=fact.looks
    ):
        run.save(fact)
        return record.with_plan(fact)
    return record


def _plan_more(run: RunContext, record: SavedComparison) -> SavedComparison:
    more = extension(run.session, run.arena, run.ledger, record)
    return _saved(run, record, more) if more.items else record


async def _answer(run: RunContext, record: SavedComparison) -> tuple[SavedComparison, PairedResults]:
    """Gets the answers look by look, until the comparison is settled or its questions run out."""
    while True:
        if record.planned:
            record = _saved(run, keep_current(run, record))
        await run.journal.committed()
        evidence = gather(run.ledger, record)
        if (look := evidence.next_look) is None:
            return record, evidence
        missing = evidence.missing(look.questions)
        if evidence.looks and run.budget.cap is not None:
            # Answers short of the next look could not change the verdict.
            usd = run.forecast.usd(answer_calls(run.arena, Counter(model for _, model in missing)))
            if (usd or 0.0) > run.budget.left:
                raise run.budget.too_little(f"the {counted(len(missing), 'answer')} of the next look")
        await _give_all(run, record, missing)


async def _give_all(run: RunContext, record: SavedComparison, missing: Sequence[tuple[Item, str]]) -> None:
    scheduler, outages = Scheduler(run), []
    bank, baseline = run.ledger.bank, record.terms.baseline
    gaps = set(saved_gaps(bank, record, bank.results(baseline, record.baseline_sample)))

    async def give(item: Item, model: str, priority: int) -> None:
        is_retry = model == baseline and item.id in gaps
        sample = record.check_sample if is_retry and record.check_sample else record.samples[model]
        try:
            await get_result(run, item.id, model, sample, priority, may_fail_alone=True)
        except Outage as outage:
            outages.append(outage)

    for priority, (item, model) in enumerate(missing):
        scheduler.add(give(item, model, priority))
    await scheduler.drain()
    if scheduler.halt:
        raise scheduler.halt
    # Leaving those questions out would let an outage on the hard ones pass for skill.
    if outages:
        raise Halt(f"{counted(len(outages), 'answer')} could not be had. {outages[0]}")


async def _write(run: RunContext, writers: Sequence[str], games: int) -> None:
    """Self-play is never rated, and its askers cannot adapt to either model."""
    scheduler = Scheduler(run)
    for writer in islice(cycle(writers), games):
        scheduler.plan(writer, writer, "compare")
    await scheduler.play(unfinished_self_play(run.ledger, writers))
    await run.journal.committed()
