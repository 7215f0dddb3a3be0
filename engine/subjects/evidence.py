"""The passages against which judges check a question."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from livingarena.engine.subjects.passages import Passage, find_quote
from livingarena.engine.subjects.search import PassageIndex

OTHERS = 3
"""How many passages of other documents a judge is shown."""
_MATCHES = 5
"""How many further passages a judge is shown of a question that none should answer."""
_MOST_READ = 50


class Evidence(NamedTuple):
    own: Sequence[Passage]
    """The passages from which the question was written."""
    others: Sequence[Passage]
    """The most similar passages elsewhere, which may answer the question too."""


def other_passages(index: PassageIndex, question: str, quote: str, own: Passage) -> list[Passage]:
    """The passages of other documents that are likeliest to answer a question too.

    A question with no quote should have no answer anywhere, so its own document is searched as well.
    """
    if not quote:
        return index.best(question, _MATCHES, [own])
    return index.best(f"{question} {quote}", OTHERS, [own], elsewhere=True)


def second_passage(index: PassageIndex, quote: str, first: Passage, was: Passage) -> Passage | None:
    """The passage that now holds a question's second quote, which `was` in another before a change."""
    matches = islice(index.matches(quote), _MOST_READ)
    holding = [
        passage for passage in matches if passage.text != first.text and find_quote(quote, passage.text)
    ]
    return min(holding, key=lambda passage: passage.document != was.document, default=None)
