"""Detects a change in an answerer or the judges that no setting shows, by redoing a few saved results.

A result that differs from the saved one is a flip. If nothing has changed, a question is as likely to flip to
right as to wrong, so a sign test on the flips says whether they lean one way. Most checks end after their
first few questions, and a check that sees a lean goes on with more.
"""

import asyncio
import math
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from functools import partial
from random import Random
from statistics import fmean
from typing import Any, TypeVar

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage, Undecided
from livingarena.engine.costs.workload import first_check_size
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.grading import second_opinion
from livingarena.engine.play.results import get_result
from livingarena.engine.rules.facts import AnswerGraded, SampleBegun
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import Grade, QuestionId
from livingarena.engine.sessions.samples import new_sample
from livingarena.engine.stats.paired import sign_test
from livingarena.engine.text import counted

_STAGES = (1, 2, 4, 10)
"""The sizes of the stages in which saved questions are asked again to detect a changed model.

Each is the number of questions asked by the end of a stage, as a multiple of the first stage.
"""
STAGE_RISK = 0.002
"""The highest chance that one stage of a check reports a change in a model or the judges by mistake.

That makes at most 0.8% in a whole check.
"""
_LEAN, _EXPECTED_LEAN = 1.3, 0.9
"""The standard deviations by which redone results must lean to right or to wrong for a check to go on.

The first applies if a change either way is looked for, and the second if only one way is.
"""
QUICK_CHECK = 12
"""The number of saved results that are redone at first, to look for a gross change in a model or judges."""
_ANSWERS_A_CHECK, _GRADES_A_CHECK = 25, 30
"""For every this many new answers, or new grades, a comparison redoes a saved one to check for drift."""
_LEAST_SHIFT = 0.015
"""A sign that saved results have drifted is followed up only if accuracy seems to move by this much."""
_FEWEST_AFTER_A_SIGN, _MOST_AFTER_A_SIGN = 24, 150
_FIRST = -0.9
_FEWEST_FLIPS, _REPEATS_OF_FLIPS = 2, 12
"""A steady model has changed if this many questions flipped, and it repeats their new replies this often."""

_Question = TypeVar("_Question")
Flip = Callable[[QuestionId], Coroutine[Any, Any, int]]
"""Redoes one question's result. Returns 1 if it flipped to right, -1 if it flipped to wrong, and else 0."""


def stage_sizes(first: int, saved: int) -> list[int]:
    """How many of the `saved` questions a check for drift has asked again by the end of each stage."""
    return sorted({min(first * times, saved) for times in _STAGES})


def verdict_on(gains: int, losses: int, way: int = 0) -> bool | None:
    """Decides whether redone results show a change: True, False for no hint of one, or None to redo more.

    `gains` is how many went from wrong to right, and `losses` how many from right to wrong. With a `way` of 1
    only a gain is looked for, with -1 only a loss, and with 0 either.
    """
    lean = (gains - losses) * way if way else abs(gains - losses)
    if lean <= 0:
        return False
    if sign_test(min(gains, losses), max(gains, losses)) * (1 if way else 2) <= STAGE_RISK:
        return True
    is_hint = lean >= (_EXPECTED_LEAN if way else _LEAN) * math.sqrt(gains + losses)
    return None if is_hint or not (gains and losses) else False


async def find_change(
    ask: Callable[[Sequence[_Question]], Awaitable[list[int]]],
    questions: Sequence[_Question],
    first: int,
    way: int = 0,
    exposed: Sequence[_Question] = (),
) -> bool:
    """Redoes saved results in stages, and tests whether they have changed beyond chance.

    `questions` are in random order. `ask` redoes some of them and returns their flips, which say whether each
    result turned right or wrong. `exposed` are the questions whose results could flip in the given `way`.
    """
    flips: list[int] = []
    for size in stage_sizes(first, len(questions)):
        flips += await ask(questions[len(flips) : size])
        if (verdict := verdict_on(flips.count(1), flips.count(-1), way)) is not None:
            break
    if verdict or any(flips) or not 0 < 2 * len(exposed) < len(questions):
        return bool(verdict)
    # Nothing flipped, so results are steady, and a few exposed questions would show even a small change.
    asked = set(questions[: len(flips)])
    signs = await ask([question for question in exposed if question not in asked][: first // 2])
    shift = fmean(signs or [0]) * len(exposed) / len(questions)
    return abs(shift) >= _LEAST_SHIFT and await find_change(ask, questions, _size_after_sign(shift), way)


def _size_after_sign(shift: float) -> int:
    """How many results to redo after a sign of drift: enough to expect four to change, within bounds.

    `shift` is the share of results that seem to have changed.
    """
    return min(max(round(4 / abs(shift)), _FEWEST_AFTER_A_SIGN), _MOST_AFTER_A_SIGN)


def answers_to_check(answers: int) -> int:
    """How many saved answers to ask for again at first, to test whether a model has silently changed.

    `answers` is the number of new answers that the comparison got.
    """
    return max(QUICK_CHECK, answers // _ANSWERS_A_CHECK)


def grades_to_check(judged: int) -> int:
    """The number of saved replies to grade again at first, after the judges graded this many new ones."""
    return min(judged, max(4, judged // _GRADES_A_CHECK))


def begin_check(run: RunContext, model: str, comparison: int = 0) -> SampleBegun:
    """Begins a separate sample (set of answers) in which a model is asked again, to see if it has changed."""
    run.save(check := new_sample(run.ledger.bank, model, run.versions.version(model), "check", comparison))
    return check


async def answers_changed(
    run: RunContext, model: str, check: SampleBegun | None = None, first: int = 0, way: int = 0
) -> bool:
    """Whether a watched model now answers its saved questions differently. If so, it gets a new sample.

    The fresh answers go into `check`, and any that are already there are used. `first` is the size of the
    first stage, and `verdict_on` explains `way`. Raises `Halt`.
    """
    bank, saved = run.ledger.bank, run.versions.sample(model)
    check = check or begin_check(run, model)
    counting = {question.id for question in bank.counting(bank.questions.values())}
    answered = bank.as_of(check.seq).answered(model, saved)
    questions = _shuffled(run, sorted(answered & counting), check.number)

    async def differ() -> bool:
        # A person's rulings are left out, since the fresh answers have none.
        known = {
            sample: {id: result.graded.result for id, result in bank.results(model, sample).items()}
            for sample in (saved, check.number)
        }

        async def grade(question: QuestionId, sample: int) -> Grade:
            if question not in known[sample]:
                graded = await get_result(run, question, model, sample, _FIRST, may_fail_alone=True)
                known[sample][question] = graded.result
            return known[sample][question]

        async def flip(question: QuestionId) -> int:
            old, new = await grade(question, saved), await grade(question, check.number)
            return 0 if "undecided" in (old, new) else _flip(old == "correct", new == "correct")

        exposed = [id for id in questions if way and (known[saved].get(id) == "correct") == (way < 0)]
        size = first or first_check_size(len(questions))
        return await find_change(partial(_flips, run, flip), questions, size, way, exposed)

    changed = await differ()
    if run.versions.sample(model) != saved:
        # The model's server reported another version meanwhile.
        return True
    # Judges that have changed would make an unchanged model look different.
    if changed and await grades_changed(run, list(bank.results(model, saved).values()), QUICK_CHECK):
        await run.journal.committed()
        changed = await differ()
    if changed:
        run.versions.outdate(model, "its saved answers differ from fresh ones beyond chance", check)
    return changed


async def flips_persist(run: RunContext, model: str, fresh: Sequence[int], comparison: int) -> bool:
    """Whether a watched model keeps giving new replies that flip some results. If so, it gets a new sample.

    The sign test needs nine flips, but fewer can decide a verdict on a small bank. A model whose `fresh`
    samples never differ from one another cannot have flipped by chance, so its flips are asked again until
    one reply differs or enough have repeated. Raises `Halt`.
    """
    bank, sample = run.ledger.bank, run.versions.sample(model)
    saved = _graded_replies(bank.results(model, sample))
    again: dict[QuestionId, list[AnswerGraded]] = defaultdict(list)
    for number in fresh:
        for question, graded in _graded_replies(bank.results(model, number)).items():
            again[question].append(graded)
    flipped = sorted(id for id in again if id in saved and again[id][0].result != saved[id].result)
    if len(flipped) < _FEWEST_FLIPS:
        return False

    async def ask(number: int, question: QuestionId) -> int:
        again[question].append(await get_result(run, question, model, number, _FIRST, may_fail_alone=True))
        return 0

    while all(graded.reply == given[0].reply for given in again.values() for graded in given):
        if run.versions.sample(model) != sample:
            # The model's server reported another version meanwhile.
            return True
        if (left := _REPEATS_OF_FLIPS - sum(len(again[id]) - 1 for id in flipped)) <= 0:
            why = f"it keeps giving other replies than its saved ones to {counted(len(flipped), 'question')}"
            run.versions.outdate(model, why)
            return True
        await _flips(run, partial(ask, begin_check(run, model, comparison).number), flipped[:left])
    return False


def _graded_replies(results: Mapping[QuestionId, Result]) -> dict[QuestionId, AnswerGraded]:
    """The panel's grades of the replies that came, without any ruling by a person."""
    return {
        id: result.graded for id, result in results.items() if result.graded.result in ("correct", "wrong")
    }


async def grades_changed(run: RunContext, results: Sequence[Result], first: int, way: int = 0) -> bool:
    """Has the panel grade some saved replies again. If its verdicts have changed, a new panel is seated.

    Judges seldom differ from themselves, so the `first` few replies only look for a sign. Most of those are
    wrong ones if `way` is 1, and right ones if it is -1. Only a sign leads to the test, which needs replies
    drawn at random. Raises `Halt`.
    """
    if not (run.arena.judges and run.subject.judged):
        return False
    judged = {
        r.question.id: r for r in results if r.graded.result in ("correct", "wrong") and not r.graded.shortcut
    }
    nonce, occasion, stage = secrets.token_hex(4), run.ledger.bank.graded, "sign"

    async def flip(question: QuestionId) -> int:
        graded = judged[question].graded
        attempt = AttemptContext(
            run, *question, run.session.attempt(question, graded.sample), _FIRST, may_fail_alone=True
        )
        given = attempt.saved.answers[graded.answerer, graded.sample]
        try:
            correct = await second_opinion(attempt, given, f"check {occasion} {stage}", nonce)
        except Undecided:
            return 0
        return _flip(graded.result == "correct", correct)

    await run.journal.committed()
    questions = _shuffled(run, sorted(judged), occasion)
    wrong, right = ([id for id in questions if judged[id].graded.result == g] for g in ("wrong", "correct"))
    of_wrong = min(len(wrong), max(first * (2 + way) // 4, first - len(right)))
    shift = 0.0
    for replies, size in ((wrong, of_wrong), (right, first - of_wrong)):
        if flips := await _flips(run, flip, replies[:size]):
            shift += fmean(flips) * len(replies) / len(results)
    if abs(shift) < _LEAST_SHIFT:
        return False
    size = _size_after_sign(shift * len(results) / len(judged))
    # Each reply gets another opinion here, so that the sign itself does not count in the test.
    nonce, stage = secrets.token_hex(4), "test"
    changed = await find_change(
        partial(_flips, run, flip), _shuffled(run, questions, occasion + 1), size, 1 if shift > 0 else -1
    )
    if changed:
        run.versions.outdate_panel("its verdicts on saved replies differ from the saved ones beyond chance")
    return changed


def _flip(was_right: bool, is_right: bool) -> int:
    if was_right == is_right:
        return 0
    return 1 if is_right else -1


def _shuffled(run: RunContext, questions: list[QuestionId], occasion: int) -> list[QuestionId]:
    return Random(f"check {run.arena.seed} {occasion}").sample(questions, len(questions))


async def _flips(run: RunContext, flip: Flip, questions: Sequence[QuestionId]) -> list[int]:
    outcomes = await asyncio.gather(
        *(run.spawn(flip(question)) for question in questions), return_exceptions=True
    )
    for error in (outcome for outcome in outcomes if isinstance(outcome, BaseException)):
        if isinstance(error, Outage):
            raise Halt(f"Saved results could not be checked. {error}") from None
        raise error
    return [outcome for outcome in outcomes if isinstance(outcome, int)]
