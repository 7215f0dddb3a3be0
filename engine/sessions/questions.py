"""A session's questions, to give to any model or to list."""

from typing import NamedTuple

from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.points import round_dimension
from livingarena.engine.rules.question import Question
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, QuestionId, RoundKey
from livingarena.engine.sessions.reader import AT_QUESTION, Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import one_line


def validated_questions(session: Session, ledger: Ledger) -> dict[QuestionId, Question]:
    """In schedule order. Those that were struck on review or went unanswered are among them."""
    rows = session.rows("SELECT game, match, round, attempt, question, gold FROM questions")
    texts = {(RoundKey(*row[:3]), row[3]): row[4:] for row in rows}
    questions = {}
    for match in ledger.matches():
        valid = {each.question_id: each.dimension for each in match.rounds if each.played != "self_harm"}
        for aside in (each for each in match.set_aside if each.purpose == "answer"):
            votes = session.facts(VoteCast, f"{AT_QUESTION} AND step = 'validate'", *aside.key, aside.attempt)
            if votes and all(vote.verdict == "VALID" for vote in votes):
                valid[aside.question_id] = round_dimension(ledger.subject, (v.category for v in votes), {})
        for id, dimension in valid.items():
            text, gold = texts[id]
            questions[id] = Question(id, text, gold, dimension, match.asker, round_name(id.key), match.key)
    return questions


class Excerpt(NamedTuple):
    dimension: str
    question: str
    outcome: str
    """The gold answer that was missed, or the reason for the veto."""


def excerpt(session: Session, ledger: Ledger, key: RoundKey) -> Excerpt:
    scored = ledger.match(key).rounds[key.round - 1]
    attempt = session.transcript(key).attempts[scored.attempt]
    question, gold = (attempt.question.question, attempt.question.gold) if attempt.question else ("", "")
    if scored.outcome == "hit":
        outcome = f"{session.arena.label(scored.asker)} wanted: {gold}"
        if scored.no_answer:
            outcome = f"No answer: {NO_ANSWER_CAUSES[scored.no_answer]}. {outcome}"
    else:
        outcome = f"Struck on review. {scored.review.note}" if scored.review else attempt.veto()
    return Excerpt(scored.dimension or "", one_line(question or "(no question)"), one_line(outcome, 400))
