"""Gets a model's graded answer to a saved question, for probes, adaptive pairing and comparisons."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.play.answering import answer
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.grading import grade, ungraded
from livingarena.engine.rules.facts import AnswerGraded, CallEnded
from livingarena.engine.rules.types import QuestionId


async def get_result(
    run: RunContext,
    question: QuestionId,
    model: str,
    sample: int,
    priority: float = 0.0,
    may_fail_alone: bool = False,
    lent: bool = False,
    is_current: Callable[[], bool] = lambda: True,
) -> AnswerGraded:
    """Has a model answer a saved question, and saves the grade. What is already saved is used again.

    The answer goes into `sample`, one pass of the model over the questions. The question must be on disk, and
    `run.versions` must watch the model. With `may_fail_alone`, a request that keeps failing on a working
    server is undecided. Otherwise that is an outage, since a gap in a rating would spare the model a miss. A
    `lent` question counts in a tournament's ratings, so its answer is graded as in a game. `is_current` is as
    in `AttemptContext`. Raises `Outage` or `Halt`.
    """
    attempt = AttemptContext(run, *question, run.session.attempt(question, sample), priority)
    attempt.may_fail_alone, attempt.is_current = may_fail_alone, is_current
    if run.resumed and (model, sample) not in attempt.saved.answers:
        calls = "purpose = 'answer' AND subject = ? AND sample = ?"
        run.session.read_into(attempt.saved, question, (CallEnded,), calls, model, sample)
    try:
        given = await answer(attempt, model, sample, in_game=bool(run.versions.version(model).instructions))
    except Undecided:
        run.save(graded := ungraded(attempt, model, sample))
        return graded
    async with run.gradings.setdefault((question, given.text), asyncio.Lock()):
        graded = ungraded(attempt, model, sample, given.text)
        with suppress(Undecided):
            await grade(attempt, given, graded, in_game=lent)
        run.save(graded)
    return graded
