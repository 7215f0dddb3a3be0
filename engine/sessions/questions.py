"""The texts of a session's questions."""

from typing import NamedTuple

from livingarena.engine.rules.facts import QuestionFiled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.listing import entry_at, results_at, review_of
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import QuestionId, RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import place_name
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.text import one_line


class QuestionText(NamedTuple):
    text: str
    gold: str
    source: str
    """The file and the place in it from which the question came, if any."""
    quote: str
    first_gold: str
    """The gold answer with which the question was first saved."""
    first_passage: int
    """The passage from which the question was written, or 0."""
    first_kind: QuestionKind = "direct"
    second_quote: str = ""
    second_passage: int = 0
    """The passage that held the second quote when the question was written, or 0."""
    first_others: str = "[]"
    """The numbers, as JSON, of the further passages that the judges saw when they first passed the question.

    They come from `QuestionAsked.others`.
    """
    columns: str = "{}"


def question_texts(session: Session) -> dict[QuestionId, QuestionText]:
    """The texts of every question that was asked or imported, as they stand now."""
    place = "game, match, round, attempt"
    fields = "question, gold, source, quote, gold, passage, kind, second_quote, second_passage, others"
    rows = session.rows(f"SELECT {place}, {fields} FROM questions")
    texts = {QuestionId(RoundKey(*row[:3]), row[3]): QuestionText(*row[4:]) for row in rows}
    for *key, attempt, gold, source, columns in session.rows(
        f"SELECT {place}, gold, source, columns FROM filings ORDER BY seq"
    ):
        id = QuestionId(RoundKey(*key), attempt)
        texts[id] = texts[id]._replace(gold=gold, source=source, columns=columns)
    return texts


def filing(question: Question, text: QuestionText) -> QuestionFiled:
    """The `QuestionFiled` fact that would record a question in its present state."""
    return QuestionFiled(
        *question.key,
        question.id.attempt,
        status=question.status,
        dimension=question.dimension,
        fingerprint=question.fingerprint or 0,
        author=question.author,
        name=question.name,
        gold_digest=question.gold_digest,
        passage=question.passage,
        gold=text.gold,
        source=text.source,
        columns=text.columns,
        kind=question.kind,
    )


class Excerpt(NamedTuple):
    """A few words on a question, for a list."""

    id: str
    """The id in the user's file, or else the name of the question's round."""
    dimension: str
    question: str
    outcome: str
    """The gold answer that was missed, or the reason for the veto."""


def excerpt(session: Session, ledger: Ledger, key: RoundKey, player: str) -> Excerpt:
    """A few words on a question that `player` missed, or on a round in which it was vetoed."""
    entry, scored = entry_at(ledger, key), ledger.round(key)
    assert entry
    attempt = session.transcript(key).attempts[scored.attempt if scored else 1]
    asked, review = attempt.question, review_of(ledger, entry)
    if review and review.ruling == "strike":
        outcome = f"Struck on review. {review.note}"
    elif not asked or (scored and scored.outcome == "self_harm"):
        outcome = attempt.veto()
    else:
        outcome = f"{session.arena.label(entry.asker)} wanted: {asked.gold}"
        if asked.source:
            outcome = f"In {asked.source}: {asked.gold}"
        for result in results_at(ledger, key):
            if result.answerer == player and result.no_answer:
                given = attempt.answers[player, result.graded.sample]
                outcome = f"No answer: {session.why_no_answer(given)}. {outcome}"
    question = asked.question if asked else "(no question)"
    return Excerpt(place_name(ledger, key), entry.dimension or "", one_line(question), one_line(outcome, 400))
