"""The reviews that a report lists."""

from collections.abc import Sequence
from typing import NamedTuple

from livingarena.engine.compare.results import Comparison
from livingarena.engine.rules.facts import RoundReviewed
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.listing import Turn, comparison_of
from livingarena.engine.rules.results import Result
from livingarena.engine.sessions.reviews import reviews_in_force


class ListedReview(NamedTuple):
    """A person's ruling on a grade or a question that is still in force, with an answer that it affects."""

    review: RoundReviewed
    turn: Turn | None
    """The answer that the review affects, or None if the review marks an imported question as invalid."""
    comparison: int
    """The number of the comparison in which the answer was given, or else 0."""


def listed_reviews(ledger: Ledger, comparisons: Sequence[Comparison]) -> list[ListedReview]:
    """Returns the reviews that bear on the standings or on the comparisons, whose answers the ledger has.

    A ruling holds for every identical reply. Of the replies in comparisons before the newest, only the one on
    which the ruling was made is listed.
    """
    newest, listed = comparisons[-1].number if comparisons else 0, []
    for found in reviews_in_force(ledger):
        review, turn = found.review, found.turn
        number, is_ruled_on = 0, True
        if isinstance(turn, Result):
            number = comparison_of(ledger, turn)
            is_ruled_on = (review.answerer, review.sample) == (turn.answerer, turn.graded.sample)
        if number in (0, newest) or (is_ruled_on and number < newest):
            listed.append(ListedReview(review, turn, number))
    return listed
