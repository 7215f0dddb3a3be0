"""How much of the documents the valid questions came from."""

from collections.abc import Iterator
from typing import NamedTuple

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.text import counted


class DocumentCoverage(NamedTuple):
    document: str
    passages: int
    covered: int
    """The passages that gave a valid question."""
    rounds: list[RoundKey]


def coverage(ledger: Ledger) -> Iterator[DocumentCoverage]:
    rounds: dict[int, list[RoundKey]] = {}
    for each in ledger.rounds:
        if each.passage and each.outcome != "self_harm":
            rounds.setdefault(each.passage, []).append(each.key)
    first = 1
    for document in ledger.subject.documents:
        found = [rounds[number] for number in range(first, first + document.passages) if number in rounds]
        first += document.passages
        keys = [key for each in found for key in each]
        yield DocumentCoverage(document.name, document.passages, len(found), keys)


def coverage_note(ledger: Ledger) -> str | None:
    if not (documents := list(coverage(ledger))):
        return None
    covered, passages = sum(each.covered for each in documents), sum(each.passages for each in documents)
    note = (
        f"Valid questions came from {covered:,} of {counted(passages, 'passage')} "
        f"({covered / passages:.1%}), in {sum(each.covered > 0 for each in documents):,} of "
        f"{counted(len(documents), 'document')}."
    )
    return f"{note} {ledger.subject.left_out_note}".rstrip()
