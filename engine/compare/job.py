"""The job of comparing two models: both answer saved questions, look by look, until the verdict is in."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.compare.evidence import ComparisonTerms, Design, PairedResults, SavedComparison
from livingarena.engine.compare.history import (
    asks_as_in_games,
    extension,
    gather,
    next_record,
    saved_records,
)
from livingarena.engine.compare.results import Item
from livingarena.engine.costs.workload import answer_calls
from livingarena.engine.play.results import get_result
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.facts import ComparisonEnded, SampleBegun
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
    _check_models(run, terms)
    record = next_record(run.session, run.arena, run.ledger, terms, everything)
    for model, sample in record.samples.items():
        if sample and not run.ledger.bank.sample(model, sample):
            run.save(SampleBegun(time.time(), model, sample, "", "fresh", record.number))
    if not record.design.items:
        record = _plan_more(run, record)
    elif record.panel != record.planned[-1].panel:
        run.save(record.fact(Design(), time.time()))
    if not (await _answer(run, record)).settled:
        if writers:
            await _write(run, writers, games)
        record = _plan_more(run, record)
        await _answer(run, record)
    while everything and (missing := gather(run.ledger, record).missing(len(record.design.items))):
        await _give_all(run, record, missing)
        await run.journal.committed()
    if record.design.items:
        run.save(ComparisonEnded(record.number))


def unfinished_self_play(ledger: Ledger, writers: Sequence[str]) -> list[Game]:
    games = ledger.games.values()
    return [
        game for game in games if game.origin == "compare" and game.first in writers and not game.finished
    ]


def _check_models(run: RunContext, terms: ComparisonTerms) -> None:
    """Before anything is saved or paid for, so that a mistyped name leaves no comparison behind."""
    endpoints = [run.endpoints[name] for name in terms.models if name in run.endpoints]
    for endpoint in endpoints:
        if endpoint.mistake and not endpoint.proven:
            raise endpoint.mistake
    if reason := run.stopped(*(each.name for each in endpoints)):
        raise Halt(reason)
    if terms.baseline not in run.endpoints:
        run.versions.recall(terms.baseline)


def _plan_more(run: RunContext, record: SavedComparison) -> SavedComparison:
    more = extension(run.session, run.arena, run.ledger, record)
    if not more.items:
        return record
    run.save(fact := record.fact(more, time.time()))
    return record.with_plan(fact)


async def _answer(run: RunContext, record: SavedComparison) -> PairedResults:
    while True:
        await run.journal.committed()
        evidence = gather(run.ledger, record)
        if (look := evidence.next_look) is None:
            return evidence
        missing = evidence.missing(look.questions)
        if evidence.looks and run.budget.cap is not None:
            # Answers short of the next look could not change the verdict.
            usd = run.forecast.usd(answer_calls(run.arena, Counter(model for _, model in missing)))
            if (usd or 0.0) > run.budget.left:
                raise run.budget.too_little(f"the {counted(len(missing), 'answer')} of the next look")
        await _give_all(run, record, missing)


async def _give_all(run: RunContext, record: SavedComparison, missing: Sequence[tuple[Item, str]]) -> None:
    scheduler, outages = Scheduler(run), []
    as_in_games = asks_as_in_games(run.arena, saved_records(run.session), record)

    async def give(item: Item, model: str, priority: int) -> None:
        try:
            await get_result(
                run, item.id, model, record.samples[model], priority, as_in_games, may_fail_alone=True
            )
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
