"""Looking for changes that no setting and no server shows, by asking again about a few saved results.

If nothing has changed, a saved result and a fresh one are alike but for chance, so a question is as likely to
turn right as to turn wrong. A sign test on the questions that turned says whether they lean one way. Most
checks end after their first few questions. One that sees a lean goes on with more.
"""

import asyncio
import math
import secrets
from collections.abc import Callable, Coroutine, Sequence
from random import Random
from typing import Any

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage, Undecided
from livingarena.engine.costs.workload import first_check_size
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.grading import second_opinion
from livingarena.engine.play.results import get_result
from livingarena.engine.rules.bank import Result
from livingarena.engine.rules.facts import SampleBegun
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.samples import new_sample

STAGES = 4
"""The most times that a check looks at its results. Each stage doubles the questions so far."""
STAGE_RISK = 0.002
"""The most chance of a false alarm at each stage, and so at most 0.8% in all."""
_LEAN = 1.3
"""The standard deviations by which the turns must lean one way for a check to go on."""
_FIRST_REGRADES = 24
_FIRST = -0.9

Turn = Callable[[QuestionId], Coroutine[Any, Any, int]]
"""Asks again about one question. Gives 1 if its result turned right, -1 if it turned wrong, and else 0."""


def stage_sizes(first: int, saved: int) -> list[int]:
    return sorted({min(first * 2**stage, saved) for stage in range(STAGES)})


def verdict_on(gains: int, losses: int) -> bool | None:
    """True if the turns show a change, False if they give no hint of one, and None if it takes more."""
    turned, lean = gains + losses, abs(gains - losses)
    chance = 2 * sum(math.comb(turned, fewer) for fewer in range(min(gains, losses) + 1)) / 2**turned
    if chance <= STAGE_RISK:
        return True
    return None if lean and lean >= _LEAN * math.sqrt(turned) else False


def screening_size(saved: int) -> int:
    """How many saved replies the judges grade again at first."""
    return max(4, min(saved, 1200) // 60)


async def answers_changed(run: RunContext, model: str, comparison: int = 0) -> tuple[bool, SampleBegun]:
    """Asks a watched model some of its saved questions again. If it has changed, it gets a new sample.

    Gives whether it has, and the sample of the fresh answers. Raises `Halt`.
    """
    bank, saved = run.ledger.bank, run.versions.sample(model)
    run.save(check := new_sample(bank, model, run.versions.version(model), "check", comparison))
    known = bank.results(model, saved)
    counting = {question.id for question in bank.counting(bank.questions.values())}
    questions = _shuffled(run, sorted(bank.answered(model, saved) & counting), check.number)

    async def turn(question: QuestionId) -> int:
        # A person's rulings are left out, since the fresh answers have none.
        old = (
            known[question].graded
            if question in known
            else await get_result(run, question, model, saved, _FIRST, True)
        )
        new = await get_result(run, question, model, check.number, _FIRST, may_fail_alone=True)
        if "undecided" in (old.result, new.result):
            return 0
        return _turn(old.result == "correct", new.result == "correct")

    changed = await _leans(run, turn, questions, first_check_size(len(questions)))
    if changed:
        run.versions.outdate(model, "its saved answers differ from fresh ones beyond chance", check)
    return changed, check


async def grades_changed(run: RunContext, results: Sequence[Result], occasion: int) -> bool:
    """Has the panel grade some saved replies again. If its verdicts have changed, a new panel is seated.

    Judges seldom differ from themselves, so a few replies from each verdict are enough to look for a first
    sign. Only a sign leads to the test, which needs replies drawn at random. Raises `Halt`.
    """
    judged = {
        r.question.id: r for r in results if r.graded.result in ("correct", "wrong") and not r.graded.shortcut
    }
    nonce = secrets.token_hex(4)

    async def turn(question: QuestionId) -> int:
        graded = judged[question].graded
        attempt = AttemptContext(
            run, *question, run.session.attempt(question, graded.sample), _FIRST, may_fail_alone=True
        )
        try:
            correct = await second_opinion(
                attempt, attempt.saved.answers[graded.answerer, graded.sample], f"check {occasion}", nonce
            )
        except Undecided:
            return 0
        return _turn(graded.result == "correct", correct)

    questions, size = _shuffled(run, sorted(judged), occasion), screening_size(len(results))
    wrong, right = ([id for id in questions if judged[id].graded.result == g] for g in ("wrong", "correct"))
    screened = wrong[: max(size // 2, size - len(right))]
    screened += right[: size - len(screened)]
    if not any(await _turns(run, turn, screened)):
        return False
    changed = await _leans(run, turn, [id for id in questions if id not in screened], _FIRST_REGRADES)
    if changed:
        run.versions.outdate_panel("its verdicts on saved replies differ from the saved ones beyond chance")
    return changed


def _turn(was_right: bool, is_right: bool) -> int:
    if was_right == is_right:
        return 0
    return 1 if is_right else -1


def _shuffled(run: RunContext, questions: list[QuestionId], occasion: int) -> list[QuestionId]:
    return Random(f"check {run.arena.seed} {occasion}").sample(questions, len(questions))


async def _leans(run: RunContext, turn: Turn, questions: Sequence[QuestionId], first: int) -> bool:
    turns: list[int] = []
    for size in stage_sizes(first, len(questions)):
        turns += await _turns(run, turn, questions[len(turns) : size])
        if (verdict := verdict_on(turns.count(1), turns.count(-1))) is not None:
            return verdict
    return False


async def _turns(run: RunContext, turn: Turn, questions: Sequence[QuestionId]) -> list[int]:
    outcomes = await asyncio.gather(
        *(run.spawn(turn(question)) for question in questions), return_exceptions=True
    )
    for error in (outcome for outcome in outcomes if isinstance(outcome, BaseException)):
        if isinstance(error, Outage):
            raise Halt(f"Saved results could not be checked. {error}") from None
        raise error
    return [outcome for outcome in outcomes if isinstance(outcome, int)]
