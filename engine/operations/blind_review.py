"""Blind review: a person grades random answers without seeing their grades or who gave them."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from livingarena.engine.analysis.agreement import (
    Agreement,
    Claim,
    ReplyKey,
    agreement,
    is_disputed,
    is_graded,
)
from livingarena.engine.compare.choosing import compared_results, has_newer_standings
from livingarena.engine.compare.history import comparisons
from livingarena.engine.compare.results import Comparison
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.facts import BlindLabelGiven
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.listing import entries, results_at
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.results import Result
from livingarena.engine.sessions.analyses import arena_standings
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import question_name
from livingarena.engine.sessions.writer import Writer
from livingarena.engine.text import one_line

UNCHANGED = "Blind labels change no figure. To change a grade, overrule it in a review."


@dataclass(frozen=True, slots=True)
class BlindAnswer:
    """What the judges saw of one answer. Nothing in it says who answered, or how it was graded."""

    question: str
    gold: str
    response: str
    key: ReplyKey = field(repr=False)


def draw_answers(path: Path, count: int) -> list[BlindAnswer]:
    """Picks up to `count` random answers for a person to grade without seeing the judges' grades.

    They come from the session's newest result, which is a comparison or the standings. Answers that a person
    has already graded or reviewed are skipped.
    """
    if count < 0:
        raise ArenaError(f"{count} answers cannot be reviewed.", "Give a number such as 30.")
    with Session(path) as session:
        _require_judges(session)
        if not count:
            return []
        if session.live:
            raise ArenaError(f"A run is still writing {path}.", "Let it end, or stop it, and try again.")
        results, _ = _newest_result(
            session, session.ledger(with_comparisons=True), comparisons(session, last=1)
        )
        if not (graded := _distinct(results)):
            raise ArenaError(f"{path} has no graded answer to review.", "Run it first.")
        labels, seed = _labels(session), session.arena.seed
        fresh = [key for key, result in graded.items() if key not in labels and not result.review]
        # The order depends on neither the grade nor the model, and a later review continues in the same
        # order.
        fresh.sort(key=lambda key: digest(f"{seed} {(*key.question.key, key.reply)}"))
        return [_blind_answer(session, graded[key]) for key in fresh[:count]]


def save_label(path: Path, answer: BlindAnswer, correct: bool) -> None:
    """Saves the person's grade for an answer. A later label on the same reply replaces it."""
    question, gold_digest, reply = answer.key
    with Writer(path) as writer:
        writer.write(
            BlindLabelGiven(*question.key, question.attempt, time.time(), gold_digest, reply, correct)
        )


def label_answers(path: Path, count: int, grade: Callable[[BlindAnswer], object]) -> None:
    """Runs a blind review of up to `count` answers, with the function `grade` in place of a person.

    Each True (right) or False (wrong) that it returns is saved as a label. None skips the answer.
    """
    for answer in draw_answers(path, count):
        if (label := grade(answer)) not in (True, False, None):
            raise ArenaError(
                f"A blind label cannot be {one_line(repr(label), 40)}.",
                "Return True for a right answer, False for a wrong one, or None to skip it.",
            )
        if label is not None:
            save_label(path, answer, bool(label))


def read_agreement(path: Path) -> Agreement:
    """Opens a session, and returns how well its judges agree with the grades given in blind review."""
    with Session(path) as session:
        _require_judges(session)
        return judge_agreement(session, comparisons(session, last=1))


def judge_agreement(session: Session, compared: Sequence[Comparison]) -> Agreement:
    """Returns how well the present judges agree with the grades that a person gave in blind review.

    `compared` holds comparisons of the session, and ends with the newest one.
    """
    if not (labels := _labels(session)):
        return agreement([], labels, None)
    ledger = session.ledger(with_comparisons=True)
    results, claim = _newest_result(session, ledger, compared)
    # Labels from earlier sittings count for as long as their replies have a grade from this panel.
    questions = filter(None, map(ledger.bank.questions.get, sorted({key.question for key in labels})))
    earlier = [result for question in questions for result in ledger.bank.results_on(question)]
    labelled = [result for key, result in _distinct((*earlier, *results)).items() if key in labels]
    disputed = (question_name(result.question) for result in labelled if is_disputed(result, labels))
    return agreement(labelled, labels, claim, dict.fromkeys(disputed))


def _require_judges(session: Session) -> None:
    if not session.subject.judged:
        raise ArenaError(
            f"{session.path} has no judges to check, since each program was run.",
            "Use a blind review on a session whose answers were graded by judges.",
        )


def _labels(session: Session) -> dict[ReplyKey, bool]:
    return {
        ReplyKey(label.question_id, label.gold_digest, label.reply): bool(label.correct)
        for label in session.facts(BlindLabelGiven)
    }


def _distinct(results: Iterable[Result]) -> dict[ReplyKey, Result]:
    return {ReplyKey.of(result): result for result in results if is_graded(result)}


def _blind_answer(session: Session, result: Result) -> BlindAnswer:
    attempt = session.attempt(result.question.id, result.graded.sample)
    asked, given = attempt.question, attempt.answers[result.answerer, result.graded.sample]
    assert asked
    return BlindAnswer(asked.question, asked.gold, given.text, ReplyKey.of(result))


def _newest_result(
    session: Session, ledger: Ledger, compared: Sequence[Comparison]
) -> tuple[list[Result], Claim | None]:
    """Returns the answers behind the newest comparison or the standings, whichever is newer.

    With them comes the conclusion that rests on their grades, such as one model's lead over the next.
    """
    if compared and not has_newer_standings(session, compared[-1].number):
        return _of_comparison(session, ledger, compared[-1])
    ledger = session.ledger()
    ranked = [
        row.name for row in arena_standings(session.arena, ledger, intervals=False).players if row.faced
    ]
    if ledger.answerers:
        results = [result for own in ProbeResults.of(ledger).results.values() for result in own.values()]
    else:
        results = [result for entry in entries(ledger) for result in results_at(ledger, entry.key)]
    rivals = [result for result in results if ledger.answerers or result.asker != result.answerer]

    def answered(name: str) -> list[Result]:
        return [result for result in rivals if result.answerer == name and not result.struck]

    def asked(name: str) -> list[Result]:
        """Returns the results on a player's questions, since in a game the opponent's misses count for it."""
        return [] if ledger.answerers else [r for r in rivals if r.asker == name and not r.struck]

    label, ranked = session.arena.label, [name for name in ranked if answered(name)]
    if len(ranked) < 2:
        return results, Claim(f"the accuracy of {label(ranked[0])}", [rivals], [], None) if ranked else None
    first, second = ranked[:2]
    supporting, opposing = [answered(first), asked(second)], [answered(second), asked(first)]
    room = sum(map(_accuracy, supporting)) - sum(map(_accuracy, opposing))
    return results, Claim(f"the lead of {label(first)} over {label(second)}", supporting, opposing, room)


def _of_comparison(
    session: Session, ledger: Ledger, comparison: Comparison
) -> tuple[list[Result], Claim | None]:
    baseline, candidate = compared_results(session, ledger, comparison)
    name, gap, claim = f'the verdict "{comparison.state}"', comparison.difference, None
    if comparison.state == "held" and gap.low is not None:
        claim = Claim(name, [candidate], [baseline], gap.low + comparison.margin)
    elif comparison.state == "regressed" and gap.high is not None:
        claim = Claim(name, [baseline], [candidate], -gap.high)
    # A label is about the gold answer that the person is shown, which is the present one.
    golds = {id: question.gold_digest for id, question in ledger.bank.questions.items()}
    return [r for r in (*baseline, *candidate) if r.graded.gold_digest == golds[r.question.id]], claim


def _accuracy(results: Sequence[Result]) -> float:
    return fmean(result.correct for result in results) if results else 0.0
