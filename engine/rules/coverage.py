"""Measures how much of the documents the valid questions were drawn from."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.text import counted


class DocumentCoverage(NamedTuple):
    document: str
    passages: int
    covered: int
    """The number of the document's passages from which a valid question was drawn."""
    rounds: list[RoundKey]


def coverage(ledger: Ledger) -> Iterator[DocumentCoverage]:
    if not (subject := ledger.subject).documents:
        return
    struck = {question.id for question in ledger.bank.struck()}
    rounds: dict[int, list[RoundKey]] = {}
    for question in ledger.bank.questions.values():
        tests_passage = question.passage and question.kind != "unanswerable"
        if tests_passage and question.status == "valid" and question.id not in struck:
            rounds.setdefault(question.passage, []).append(question.key)
    numbers = iter(subject.passage_numbers)
    for document in subject.documents:
        found = [rounds[number] for number in islice(numbers, document.passages) if number in rounds]
        keys = [key for of_passage in found for key in of_passage]
        yield DocumentCoverage(document.name, document.passages, len(found), keys)


def coverage_note(ledger: Ledger) -> str | None:
    if not (documents := list(coverage(ledger))):
        return None
    covered = sum(document.covered for document in documents)
    passages = sum(document.passages for document in documents)
    used = [document for document in documents if document.covered]
    note = (
        f"Valid questions came from {covered:,} of {counted(passages, 'passage')} "
        f"({covered / passages:.1%}), in {len(used):,} of "
        f"{counted(len(documents), 'document')}."
    )
    return f"{note} {ledger.subject.left_out_note}".rstrip()
