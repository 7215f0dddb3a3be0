"""Putting a question to a model, and grading what it says."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.prompts import Prompt, as_typed, for_final_line, is_asked_as_used
from livingarena.engine.rules.facts import AnswerGiven, AnswerGraded
from livingarena.engine.rules.final_answer import SHORTCUT_AUDITED, is_gold
from livingarena.engine.rules.printed import as_final_answer, is_right, needs_final_line
from livingarena.engine.rules.types import AnswerReason, Ending, NoAnswer, QuestionId

_NO_ANSWER: dict[Ending | None, NoAnswer] = {
    "truncated": "cut_off",
    "blocked": "blocked",
    "rejected": "rejected",
    "empty": "empty",
    "failed": "failed",
}


async def answer(attempt: AttemptContext, answerer: str, in_game: bool) -> AnswerGiven:
    """Gets a model's answer to the attempt's question, unless one is saved.

    `in_game` says that the answer is set against those in games, where all players get the same instructions.
    Raises `Undecided` only for a fault that is not the answerer's, such as a prompt that was cut.
    """
    asked = attempt.saved.question
    assert asked
    if answerer not in attempt.saved.answers:
        run, spec = attempt.run, attempt.run.arena.spec(answerer)
        book = run.documents.book(asked) if run.documents and asked.passage and spec.reads_book else ()
        as_used = not in_game and is_asked_as_used(run.forecast.prompts, spec.system_prompt)
        write_prompt = as_typed if spec.kind.custom or as_used else run.prompts(answerer).answer
        prompt = write_prompt(asked.question, book)
        given = AnswerGiven(*attempt.at, answerer, cut_off=False, text="", generation=attempt.generation)
        try:
            ended = await attempt.consult(answerer, "answer", prompt, lambda call: call, subject=answerer)
            given.cut_off, given.text = ended.ending == "truncated", ended.text
            if not run.subject.judged and needs_final_line(ended.text, asked.gold):
                given.text = f"{ended.text}\n\n{await _final_line(attempt, answerer, prompt, ended.text)}"
        except Undecided as error:
            # A vendor's server may fail on a request, but the user's own system is what is being tested.
            if error.ending not in _NO_ANSWER or (error.ending == "failed" and not spec.kind.custom):
                raise
            given.text, given.no_answer = "", _NO_ANSWER[error.ending]
        attempt.save(given)
    return attempt.saved.answers[answerer]


async def _final_line(attempt: AttemptContext, answerer: str, prompt: Prompt, reply: str) -> str:
    """Asks the answerer to restate its final line. The call is saved as a second call for the same answer."""
    again = for_final_line(prompt, reply)
    text = await attempt.consult(answerer, "answer", again, lambda call: call.text.strip(), None, answerer, 1)
    return as_final_answer(text)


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
    regrades: Sequence[int] = (),
    as_in_games: bool = False,
) -> AnswerGraded:
    """Has another model answer a validated question, graded by as few judges as settle it.

    Whatever is saved of that is used again, and so is a reply in one of the generations that it `regrades`.
    An answer for a rating is always asked for `as_in_games`. Raises `Outage` or `Halt`.
    """
    attempt = AttemptContext.reopen(run, question, priority, generation)
    for earlier in regrades:
        _carry_over(attempt, model, earlier)
    # A comparison counts a gap against its verdict. In a rating, a gap would spare the model a miss.
    attempt.may_fail_alone = reason == "compare"
    graded = AnswerGraded(*attempt.at, model, "undecided", reason, generation=generation)
    with suppress(Undecided):
        given = await answer(attempt, model, in_game=as_in_games or reason == "rating")
        if given.no_answer:
            graded.result, graded.no_answer = "no_answer", given.no_answer
        elif not run.subject.judged:
            assert attempt.saved.question
            graded.result = "correct" if is_right(given.text, attempt.saved.question.gold) else "wrong"
        else:
            graded.shortcut = _shortcut(attempt, given)
            right = graded.shortcut == "accepted" or await graders(attempt, given).decide(True) == "CORRECT"
            graded.result = "correct" if right else "wrong"
    run.save(graded)
    return graded


def _shortcut(attempt: AttemptContext, given: AnswerGiven) -> Literal["accepted", "audited"] | None:
    asked = attempt.saved.question
    assert asked
    if given.cut_off or attempt.run.ledger.dispute() or not is_gold(given.text, asked.gold, asked.question):
        return None
    return "audited" if attempt.seed("shortcut", given.answerer) < SHORTCUT_AUDITED * 2**31 else "accepted"


def _carry_over(attempt: AttemptContext, model: str, generation: int) -> None:
    """Copies a reply, a person's ruling on it, and the votes of the judges that still have their seats."""
    run, question, now = attempt.run, QuestionId(attempt.key, attempt.number), attempt.generation
    if model in attempt.saved.answers:
        return
    earlier = AttemptContext.reopen(run, question, generation=generation).saved
    if given := earlier.answers.get(model):
        attempt.save(replace(given, generation=now))
        for vote in earlier.panel("grade", model):
            if vote.verdict and run.arena.judges[vote.seat - 1] == vote.judge:
                attempt.save(replace(vote, generation=now))
        scored = run.ledger.round(attempt.key)
        own = scored.review if scored and (scored.answerer, generation) == (model, 0) else None
        if review := own or run.ledger.rulings.get((attempt.key, model, generation)):
            run.save(replace(review, answerer=model, generation=now))
