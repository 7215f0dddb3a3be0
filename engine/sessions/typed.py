"""The questions that a person has typed into the app. They count like imported rows, but are in no file."""

import json

from livingarena.engine.rules.bank import Bank
from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.facts import QuestionAsked, QuestionFiled
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.subjects.question_kinds import QuestionKind

TYPED_DIMENSION = "Typed questions"
_SOURCE = "the app, typed by "
"""How a typed question's source begins. A row's source has the same shape: its file, then its place."""


def is_typed(source: str) -> bool:
    """Whether the question with this source was typed into this session."""
    return source.startswith(_SOURCE)


def typed_question(bank: Bank, text: str) -> QuestionAsked:
    """Builds the fact for a question that a person typed.

    It is numbered after the imported questions, in a block (the counterpart of a match) of its own.
    """
    blocks = (question.key.match for question in bank.questions.values() if question.imported)
    return QuestionAsked(0, 1 + max(blocks, default=0), 1, 1, "", TYPED_DIMENSION, text, "", "")


def typed_filing(
    asked: QuestionAsked, person: str, gold: str = "", kind: QuestionKind = "direct"
) -> QuestionFiled:
    """Builds the fact that records a typed question's author, gold answer and status.

    With no gold answer the question only holds its place, and does not count.
    """
    return QuestionFiled(
        *asked.key,
        asked.attempt,
        status="valid" if gold else "withdrawn",
        dimension=TYPED_DIMENSION,
        fingerprint=fingerprint(asked.question, gold),
        author="",
        gold_digest=digest(gold if kind == "direct" else f"{kind} {gold}") if gold else 0,
        gold=gold,
        source=_SOURCE + person,
        columns=json.dumps({"author": person}),
        kind=kind,
    )
