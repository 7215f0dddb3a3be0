"""Asking a comparison's candidate the questions of the weaknesses that hunts confirmed."""

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.compare.fixes import questions_to_ask
from livingarena.engine.compare.saved import SavedComparison
from livingarena.engine.play.results import get_result
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.facts import ComparisonNoted
from livingarena.engine.rules.results import Question


async def ask_about_weaknesses(run: RunContext, record: SavedComparison) -> None:
    """Has the candidate answer the questions of the confirmed weaknesses. Raises `Halt` if the run stops."""
    scheduler, outages = Scheduler(run), []

    async def ask(question: Question) -> None:
        try:
            await get_result(
                run, question.id, record.terms.candidate, record.candidate_sample, may_fail_alone=True
            )
        except Outage as outage:
            outages.append(outage)

    for question in questions_to_ask(run.session, run.arena, run.ledger, record):
        scheduler.add(ask(question))
    await scheduler.drain()
    if run.control.halted:
        raise Halt.of(run.control.halted)
    if trouble := scheduler.halt or next(iter(outages), None):
        run.save(ComparisonNoted(record.number, f"Not every weakness could be checked. {trouble}"))
