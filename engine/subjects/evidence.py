"""The passages against which judges check a question."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from livingarena.engine.subjects.passages import Passage, find_quote
from livingarena.engine.subjects.search import PassageIndex

OTHERS = 3
"""How many passages of other documents a judge is shown."""
_MATCHES = 5
"""How many search results a judge is shown for an unanswerable question."""
_MOST_READ = 50


class Evidence(NamedTuple):
    """The passages that a judge reads to validate a question."""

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
    """Finds the passage that holds a question's second quote after the documents have changed.

    `was` is the passage that held the quote before. A passage of the same document is preferred.
    """
    matches = islice(index.matches(quote), _MOST_READ)
    holding = [
        passage for passage in matches if passage.text != first.text and find_quote(quote, passage.text)
    ]
    return min(holding, key=lambda passage: passage.document != was.document, default=None)
