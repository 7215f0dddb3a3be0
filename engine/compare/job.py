"""The job of comparing two models: both answer saved questions, look by look, until the verdict is in."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

from livingarena.engine.calls.context import Stage
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.compare.evidence import Design, Evidence, Record, Terms
from livingarena.engine.compare.history import fresh_questions, gather, next_record
from livingarena.engine.compare.looks import plan_looks
from livingarena.engine.compare.results import Item
from livingarena.engine.costs.workload import answer_calls
from livingarena.engine.play.answering import give_question
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.facts import ComparisonEnded
from livingarena.engine.rules.ledger import Game, Ledger
from livingarena.engine.text import counted


async def compare(stage: Stage, terms: Terms, writers: Sequence[str] = (), games: int = 0) -> None:
    """If the questions run out, `writers` finish their self-play and play so many more `games` of it."""
    _check_models(stage, terms)
    record = next_record(stage.session, stage.ledger, terms)
    if not record.design.items:
        record = _plan_more(stage, record)
    if not (await _answer(stage, record)).settled:
        if writers:
            await _write(stage, writers, games)
        record = _plan_more(stage, record)
        await _answer(stage, record)
    if record.design.items:
        stage.save(ComparisonEnded(record.number))


def extension(design: Design, items: Sequence[Item], margin: float) -> Design:
    if not items:
        return Design()
    return Design(tuple(items), tuple(plan_looks(margin, len(design.items) + len(items), design.looks)))


def unfinished_self_play(ledger: Ledger, writers: Sequence[str]) -> list[Game]:
    games = ledger.games.values()
    return [
        game for game in games if game.origin == "compare" and game.first in writers and not game.finished
    ]


def _check_models(stage: Stage, terms: Terms) -> None:
    """Before anything is saved or paid for, so that a mistyped name leaves no comparison behind."""
    endpoints = [stage.endpoints[name] for name in terms[:2] if name in stage.endpoints]
    for endpoint in endpoints:
        if endpoint.mistake and not endpoint.proven:
            raise endpoint.mistake
    if reason := stage.stopped(*(each.name for each in endpoints)):
        raise Halt(reason)
    if terms.baseline not in stage.endpoints:
        stage.versions.recall(terms.baseline)


def _plan_more(stage: Stage, record: Record) -> Record:
    items = fresh_questions(stage.session, stage.arena, stage.ledger, record.terms, record.design)
    more = extension(record.design, items, record.terms.margin)
    if more.items:
        stage.save(record.fact(more, time.time()))
    return replace(record, design=record.design + more)


async def _answer(stage: Stage, record: Record) -> Evidence:
    while True:
        await stage.journal.committed()
        evidence = gather(stage.session, stage.ledger, record)
        if (look := evidence.next_look) is None:
            return evidence
        missing = evidence.missing(look.questions)
        if evidence.looks and stage.budget.cap is not None:
            # Answers short of the next look could not change the verdict.
            usd = stage.forecast.usd(answer_calls(stage.arena, Counter(model for _, model in missing)))
            if (usd or 0.0) > stage.budget.left:
                raise stage.budget.too_little(f"the {counted(len(missing), 'answer')} of the next look")
        await _give_all(stage, record, missing)


async def _give_all(stage: Stage, record: Record, missing: Sequence[tuple[Item, str]]) -> None:
    scheduler, outages = Scheduler(stage), []
    generations = dict(zip(record.terms[:2], record.generations, strict=True))

    async def give(item: Item, model: str, priority: int) -> None:
        try:
            await give_question(stage, *item.key, model, "compare", priority, generations[model])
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


async def _write(stage: Stage, writers: Sequence[str], games: int) -> None:
    """Self-play is never rated, and its askers cannot adapt to either model."""
    scheduler = Scheduler(stage)
    for writer in islice(cycle(writers), games):
        scheduler.plan(writer, writer, "compare")
    await scheduler.play(unfinished_self_play(stage.ledger, writers))
    await stage.journal.committed()
