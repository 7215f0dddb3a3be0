"""The one way to grade an answer."""

from dataclasses import replace
from typing import NamedTuple

from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.rules.digests import digest, grading_basis
from livingarena.engine.rules.facts import AnswerGiven, AnswerGraded, CallEnded, VoteCast
from livingarena.engine.rules.final_answer import SHORTCUT_AUDITED, is_gold
from livingarena.engine.rules.printed import is_right


class Grading(NamedTuple):
    graded: AnswerGraded
    """The grade, which is not saved yet."""
    panel: Panel | None = None
    """The panel that voted, if judges were needed. At a fast pace some of its votes may be on their way."""


def ungraded(attempt: AttemptContext, answerer: str, sample: int, reply: str | None = None) -> AnswerGraded:
    """An undecided grade, which names what the real one will depend on."""
    bank = attempt.run.ledger.bank
    question = bank.questions.get(attempt.question_id)
    graded = AnswerGraded(*attempt.at, answerer, "undecided", sample=sample, panel=bank.panel)
    graded.gold_digest = question.gold_digest if question else 0
    graded.reply = 0 if reply is None else digest(reply)
    graded.basis = grading_basis(graded.reply, graded.gold_digest, graded.panel)
    return graded


async def grade(
    attempt: AttemptContext,
    given: AnswerGiven,
    graded: AnswerGraded,
    sparing: bool = True,
    hurried: bool = False,
) -> Grading:
    """Fills in the `ungraded` grade of an answer. `Panel.decide` explains `sparing` and `hurried`.

    In a round, judges grade every answer. Elsewhere one that is certainly the gold answer needs none.
    Raises `Undecided`, `Outage` or `Halt`.
    """
    run, asked = attempt.run, attempt.saved.question
    assert asked
    if given.no_answer:
        graded.result, graded.no_answer = "no_answer", given.no_answer
        return Grading(graded)
    if not run.subject.judged:
        graded.result = "correct" if is_right(given.text, asked.gold) else "wrong"
        return Grading(graded)
    if attempt.question_id in run.ledger.bank.questions:
        if (
            not given.cut_off
            and not run.ledger.bank.dispute()
            and is_gold(given.text, asked.gold, asked.question)
        ):
            audited = attempt.seed("shortcut", given.answerer) < SHORTCUT_AUDITED * 2**31
            graded.shortcut = "audited" if audited else "accepted"
        if graded.shortcut == "accepted":
            graded.result = "correct"
            return Grading(graded)
        _read_votes(attempt, graded)
    about = About(given.answerer, given.sample, graded.basis)
    panel = Panel(
        attempt, "grade", lambda prompts: prompts.grade(asked.question, asked.gold, given.text), about
    )
    graded.result = "correct" if await panel.decide(sparing, hurried) == "CORRECT" else "wrong"
    return Grading(graded, panel)


def _read_votes(attempt: AttemptContext, graded: AnswerGraded) -> None:
    """Reads what is saved of this grading, and takes over the votes of judges who sat on an earlier panel."""
    run, saved = attempt.run, attempt.saved
    bases = [grading_basis(graded.reply, graded.gold_digest, panel) for panel in range(graded.panel + 1)]
    where = f"basis IN ({', '.join('?' * len(bases))}) AND sample = ? AND {{}} = ?"
    for kind, whose in ((VoteCast, "answerer"), (CallEnded, "subject")):
        values = (*bases, graded.sample, graded.answerer)
        run.session.read_into(saved, attempt.question_id, (kind,), where.format(whose), *values)
    cast = {vote.seat for vote in saved.votes if vote.basis == graded.basis}
    for vote in saved.votes[::-1]:
        if vote.seat not in cast and vote.verdict and run.arena.judges[vote.seat - 1] == vote.judge:
            cast.add(vote.seat)
            attempt.save(replace(vote, basis=graded.basis))
