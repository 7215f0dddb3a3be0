"""A session's questions, to give to any model or to list."""

from typing import NamedTuple

from livingarena.engine.rules.facts import PassagesDealt, QuestionBrought, VoteCast
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.points import round_dimension
from livingarena.engine.rules.question import Question
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.types import QuestionId, RoundKey
from livingarena.engine.sessions.reader import AT_QUESTION, Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import one_line


def validated_questions(session: Session, ledger: Ledger) -> dict[QuestionId, Question]:
    """In schedule order. Those that were struck on review or went unanswered are among them."""
    rows = session.rows("SELECT game, match, round, attempt, question, gold, source FROM questions")
    texts = {(RoundKey(*row[:3]), row[3]): row[4:] for row in rows}
    deals = {each.question_id: each for each in session.facts(PassagesDealt)}
    questions = {}
    for match in ledger.matches():
        valid = {each.question_id: each.dimension for each in match.rounds if each.played != "self_harm"}
        marks = {each.question_id: each.fingerprint for each in match.rounds}
        for aside in (each for each in match.set_aside if each.purpose == "answer"):
            votes = session.facts(VoteCast, f"{AT_QUESTION} AND step = 'validate'", *aside.key, aside.attempt)
            if votes and all(vote.verdict == "VALID" for vote in votes):
                named = round_dimension(ledger.subject, (vote.category for vote in votes), {})
                valid[aside.question_id] = named or deals[aside.question_id].dimension
        for id, dimension in valid.items():
            text, gold, source = texts[id]
            earlier = match.rounds[: id.key.round - 1]
            hit_there = any(each.played == "hit" and each.dimension == dimension for each in earlier)
            questions[id] = Question(
                id,
                text,
                gold,
                dimension,
                author=match.asker,
                source=source or round_name(id.key),
                cluster=match.key,
                fingerprint=marks.get(id) or fingerprint(text, gold),
                aimed=hit_there or (id in deals and bool(deals[id].aimed)),
            )
    for brought in session.facts(QuestionBrought):
        id, (text, gold, source) = brought.question_id, texts[brought.question_id]
        about = (brought.dimension, brought.author, source, ledger.cluster(id.key), brought.fingerprint)
        questions[id] = Question(id, text, gold, *about, aimed=False)
    return questions


def struck(ledger: Ledger) -> set[QuestionId]:
    rounds = filter(None, map(ledger.round, {each.key for each in ledger.reviews}))
    return {each.question_id for each in rounds if each.review and each.outcome == "self_harm"}


class Excerpt(NamedTuple):
    dimension: str
    question: str
    outcome: str
    """The gold answer that was missed, or the reason for the veto."""


def excerpt(session: Session, ledger: Ledger, key: RoundKey, player: str) -> Excerpt:
    """Of a round that `player` missed, or in which it was vetoed."""
    scored = ledger.match(key).rounds[key.round - 1]
    attempt = session.transcript(key).attempts[scored.attempt]
    asked = attempt.question
    if asked and scored.outcome != "self_harm":
        outcome = f"{session.arena.label(scored.asker)} wanted: {asked.gold}"
        if asked.source:
            outcome = f"In {asked.source}: {asked.gold}"
        if (given := attempt.answers.get(player)) and given.no_answer:
            outcome = f"No answer: {session.why_no_answer(given)}. {outcome}"
    else:
        outcome = f"Struck on review. {scored.review.note}" if scored.review else attempt.veto()
    question = asked.question if asked else "(no question)"
    return Excerpt(scored.dimension or "", one_line(question), one_line(outcome, 400))
