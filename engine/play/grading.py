"""Grades an answer, for rounds, probes and comparisons alike."""

import json
from dataclasses import replace
from typing import NamedTuple

from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.play.subjects import subject_rules
from livingarena.engine.prompts import Prompt, Prompts
from livingarena.engine.rules.digests import digest, grading_basis
from livingarena.engine.rules.facts import AnswerGiven, AnswerGraded, CallEnded, QuestionAsked, VoteCast
from livingarena.engine.rules.final_answer import SHORTCUT_AUDITED, certain_grade
from livingarena.engine.rules.retrieval import was_retrieved
from livingarena.engine.subjects.question_kinds import is_plain


class Grading(NamedTuple):
    """The outcome of grading one answer."""

    graded: AnswerGraded
    """The grade, which is not saved yet."""
    panel: Panel | None = None
    """The judges that voted, if any were needed.

    If play does not wait for votes that cannot change the verdict, some may still be on their way.
    """


def ungraded(attempt: AttemptContext, answerer: str, sample: int, reply: str | None = None) -> AnswerGraded:
    """Returns a blank grade for an answer, whose result is "undecided" until `grade` fills it in.

    It records the reply, the gold answer and the panel of judges on which the grading depends.
    """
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
    in_game: bool,
    sparing: bool = True,
    hurried: bool = False,
) -> Grading:
    """Grades an answer, by filling in `graded`, the blank grade that `ungraded` made for it.

    In a round, judges grade every answer. Elsewhere one that is certainly right or wrong needs none. Unless
    the answer is `in_game`, the judges also say whether the reply declined. `Panel.decide` explains `sparing`
    and `hurried`. Raises `Undecided`, `Outage` or `Halt`.
    """
    run, asked = attempt.run, attempt.saved.question
    assert asked
    if given.no_answer:
        graded.result, graded.no_answer = "no_answer", given.no_answer
        return Grading(graded)
    if (right := subject_rules(run).is_right(asked, given.text)) is not None:
        graded.result = "correct" if right else "wrong"
        return Grading(graded)
    graded.retrieved = _retrieved(asked, given)
    about = About(given.answerer, given.sample, graded.basis)
    if attempt.question_id in run.ledger.bank.questions:
        if _needs_no_judge(attempt, given, graded):
            return Grading(graded)
        about = _read_votes(attempt, graded)
    panel = _panel(attempt, given, about, in_game)
    graded.result = "correct" if await panel.decide(sparing, hurried) == "CORRECT" else "wrong"
    graded.declined = None if in_game else panel.declined
    return Grading(graded, panel)


async def second_opinion(attempt: AttemptContext, given: AnswerGiven, occasion: str, nonce: str) -> bool:
    """Whether the panel calls a saved reply correct when it is asked afresh. Only the votes are saved."""
    graded = ungraded(attempt, given.answerer, given.sample, given.text)
    basis = grading_basis(graded.reply, graded.gold_digest, graded.panel, occasion)
    about = About(given.answerer, given.sample, basis, nonce)
    return await _panel(attempt, given, about, in_game=False).decide(sparing=True) == "CORRECT"


def _panel(attempt: AttemptContext, given: AnswerGiven, about: About, in_game: bool) -> Panel:
    asked = attempt.saved.question
    assert asked
    # A game has no other kind of question, unless its subject asks for them.
    kind = None if in_game and asked.kind == "direct" else asked.kind

    def prompt(prompts: Prompts) -> Prompt:
        return prompts.grade(asked.question, asked.gold, given.text, kind)

    return Panel(attempt, "grade", prompt, about, kind)


def _retrieved(asked: QuestionAsked, given: AnswerGiven) -> bool | None:
    if given.contexts is None or not asked.quote or asked.kind == "unanswerable":
        return None
    contexts = json.loads(given.contexts)
    return all(was_retrieved(quote, asked.gold, contexts) for quote in asked.quotes)


def _needs_no_judge(attempt: AttemptContext, given: AnswerGiven, graded: AnswerGraded) -> bool:
    """Tries to grade an answer without the judges, and returns whether that filled in the grade.

    That is possible if an identical reply has a grade, or the reply is certainly right or wrong.
    """
    bank, asked = attempt.run.ledger.bank, attempt.saved.question
    assert asked
    if shared := bank.shared_grade(graded):
        if shared.result != "undecided":
            graded.result, graded.basis, graded.shortcut = shared.result, shared.basis, shared.shortcut
            graded.declined = shared.declined
            return True
        # The judges failed on this reply before, so they are asked afresh.
        occasion = f"{given.answerer} {given.sample}"
        graded.basis = grading_basis(graded.reply, graded.gold_digest, graded.panel, occasion)
    if not is_plain(asked.gold, asked.kind) or given.cut_off or bank.dispute():
        return False
    if (is_right := certain_grade(given.text, asked.gold, asked.question)) is None:
        return False
    if attempt.seed("shortcut", graded.reply) < SHORTCUT_AUDITED * 2**31:
        graded.shortcut = "audited" if is_right else "audited_wrong"
        return False
    graded.shortcut, graded.result = "accepted", "correct" if is_right else "wrong"
    graded.declined = None if is_right else False
    return True


def _read_votes(attempt: AttemptContext, graded: AnswerGraded) -> About:
    """Loads the saved votes on a reply, and reuses those that unchanged judges cast on an earlier panel.

    Returns the `About` under which further votes are saved. If a stopped run began this grading for another
    model's identical reply, it names that model's answer.
    """
    run, saved = attempt.run, attempt.saved
    panels = {grading_basis(graded.reply, graded.gold_digest, panel): panel for panel in range(graded.panel)}
    bases = (graded.basis, *panels)
    if run.resumed or panels:
        where = f"basis IN ({', '.join('?' * len(bases))})"
        run.session.read_into(saved, attempt.question_id, (VoteCast, CallEnded), where, *bases)
    begun = [place for place in saved.replies if place.basis == graded.basis]
    about = (
        About(begun[0].subject, begun[0].sample, graded.basis)
        if begun
        else About(graded.answerer, graded.sample, graded.basis)
    )
    cast = {vote.seat for vote in saved.votes if vote.basis == graded.basis}
    for seat, judge in enumerate(run.arena.judges, 1):
        # One judge may have several seats, and each of those needs a vote of its own.
        moved = run.arena.judges.count(judge) == 1
        earlier = (
            v
            for v in saved.votes[::-1]
            if v.basis in panels and v.judge == judge and (moved or v.seat == seat)
        )
        vote = next(
            (v for v in earlier if v.verdict and run.versions.keeps_votes(judge, panels[v.basis])), None
        )
        if vote and seat not in cast:
            attempt.save(
                replace(vote, seat=seat, answerer=about.subject, sample=about.sample, basis=about.basis)
            )
    return about
