"""Putting a question to a model, and grading what it says."""

from contextlib import suppress

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.prompts import as_typed
from livingarena.engine.rules.facts import AnswerGiven, AnswerGraded
from livingarena.engine.rules.panel import ends_on_gold
from livingarena.engine.rules.types import AnswerReason, Ending, NoAnswer, QuestionId

_NO_ANSWER: dict[Ending | None, NoAnswer] = {
    "truncated": "cut_off",
    "blocked": "blocked",
    "rejected": "rejected",
    "empty": "empty",
    "failed": "failed",
}


async def answer(attempt: AttemptContext, answerer: str) -> AnswerGiven:
    """Raises `Undecided` only for a fault that is not the answerer's, such as a prompt that was cut."""
    asked = attempt.saved.question
    assert asked
    if answerer not in attempt.saved.answers:
        run, spec = attempt.run, attempt.run.arena.spec(answerer)
        book = run.documents.book(asked) if run.documents and spec.reads_book else ()
        prompt = (as_typed if spec.kind.custom else run.prompts(answerer).answer)(asked.question, book)
        given = AnswerGiven(*attempt.at, answerer, cut_off=False, text="", generation=attempt.generation)
        try:
            ended = await attempt.consult(answerer, "answer", prompt, lambda call: call, subject=answerer)
            given.cut_off, given.text = ended.ending == "truncated", ended.text
        except Undecided as error:
            # A vendor's server may fail on a request, but the user's own system is what is being tested.
            if error.ending not in _NO_ANSWER or (error.ending == "failed" and not spec.kind.custom):
                raise
            given.no_answer = _NO_ANSWER[error.ending]
        attempt.save(given)
    return attempt.saved.answers[answerer]


def graders(attempt: AttemptContext, given: AnswerGiven) -> Panel:
    asked = attempt.saved.question
    assert asked
    return Panel(
        attempt,
        "grade",
        lambda prompts: prompts.grade(asked.question, asked.gold, given.text),
        given.answerer,
    )


async def give_question(
    run: RunContext,
    question: QuestionId,
    model: str,
    reason: AnswerReason,
    priority: float = 0.0,
    generation: int = 0,
) -> AnswerGraded:
    """Has another model answer a validated question, graded by as few judges as settle it.

    Whatever is saved of that is used again. Raises `Outage` or `Halt`.
    """
    attempt = AttemptContext.reopen(run, question, priority, generation)
    # A comparison counts a gap against its verdict. In a rating, a gap would spare the model a miss.
    attempt.may_fail_alone = reason == "compare"
    graded = AnswerGraded(*attempt.at, model, "undecided", reason, generation=generation)
    with suppress(Undecided):
        given = await answer(attempt, model)
        if given.no_answer:
            graded.result, graded.no_answer = "no_answer", given.no_answer
        else:
            graded.result = "correct" if await _is_correct(attempt, given, reason) else "wrong"
    run.save(graded)
    return graded


async def _is_correct(attempt: AttemptContext, given: AnswerGiven, reason: str) -> bool:
    assert attempt.saved.question
    panel = graders(attempt, given)
    # The text itself stands in for a second judge, which buys a comparison more questions.
    exact = reason == "compare" and ends_on_gold(given.text, attempt.saved.question.gold)
    return (exact and await panel.confirms()) or await panel.decide(sparing=True) == "CORRECT"
