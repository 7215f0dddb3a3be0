"""Putting a question to a model, and grading what it says."""

from contextlib import suppress
from typing import Literal

from livingarena.engine.calls.context import Stage
from livingarena.engine.calls.control import Undecided
from livingarena.engine.play.attempt import Spot
from livingarena.engine.play.panel import Panel
from livingarena.engine.rules.facts import AnswerGiven, AnswerGraded
from livingarena.engine.rules.panel import ends_on_gold
from livingarena.engine.rules.types import Ending, NoAnswer, RoundKey

_NO_ANSWER: dict[Ending | None, NoAnswer] = {
    "truncated": "cut_off",
    "blocked": "blocked",
    "rejected": "rejected",
    "empty": "empty",
}


async def answer(spot: Spot, answerer: str) -> AnswerGiven:
    """Raises `Undecided` only for a fault that is not the answerer's, such as a prompt that was cut."""
    asked = spot.saved.question
    assert asked
    if answerer not in spot.saved.answers:
        prompt = spot.stage.prompts(answerer).answer(asked.question)
        given = AnswerGiven(*spot.at, answerer, cut_off=False, text="", generation=spot.generation)
        try:
            ended = await spot.consult(answerer, "answer", prompt, lambda call: call, subject=answerer)
            given.cut_off, given.text = ended.ending == "truncated", ended.text
        except Undecided as error:
            if error.ending not in _NO_ANSWER:
                raise
            given.no_answer = _NO_ANSWER[error.ending]
        spot.save(given)
    return spot.saved.answers[answerer]


def graders(spot: Spot, given: AnswerGiven) -> Panel:
    asked = spot.saved.question
    assert asked
    return Panel(
        spot, "grade", lambda prompts: prompts.grade(asked.question, asked.gold, given.text), given.answerer
    )


async def give_question(
    stage: Stage,
    key: RoundKey,
    attempt: int,
    model: str,
    reason: Literal["rating", "compare"],
    priority: float = 0.0,
    generation: int = 0,
) -> AnswerGraded:
    """Has another model answer a validated question, graded by as few judges as settle it.

    Whatever is saved of that is used again. Raises `Outage` or `Halt`.
    """
    spot = Spot.reopen(stage, key, attempt, priority, generation)
    # A comparison counts a gap against its verdict. In a rating, a gap would spare the model a miss.
    spot.may_fail_alone = reason == "compare"
    graded = AnswerGraded(*spot.at, model, "undecided", reason, generation=generation)
    with suppress(Undecided):
        given = await answer(spot, model)
        if given.no_answer:
            graded.result, graded.no_answer = "no_answer", given.no_answer
        else:
            graded.result = "correct" if await _is_correct(spot, given, reason) else "wrong"
    stage.save(graded)
    return graded


async def _is_correct(spot: Spot, given: AnswerGiven, reason: str) -> bool:
    assert spot.saved.question
    panel = graders(spot, given)
    # The text itself stands in for a second judge, which buys a comparison more questions.
    exact = reason == "compare" and ends_on_gold(given.text, spot.saved.question.gold)
    return (exact and await panel.confirms()) or await panel.decide(sparing=True) == "CORRECT"
