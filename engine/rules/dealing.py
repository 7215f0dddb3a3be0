"""Chooses ("deals") the passages from which an asker must write its next question."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from livingarena.engine.rules.facts import QuestionAsked
from livingarena.engine.rules.types import Dimension, Wording
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.question_kinds import QuestionKind

_T = TypeVar("_T")
BOOK = 3
"""The number of passages that an open-book answerer is given."""
_LEAST_SHARE = 1 / 4
"""The least that a dimension is asked about, as a fraction of an equal split of the questions.

Every dimension gets this much, however well it is answered.
"""
_PRIOR = (0.5, 5.0)
"""The prior on a dimension's failure rate, as counts of failures and of right answers."""
_QUOTED, _FAILED_FILE = 2, 1.5
"""How many extra uses a passage counts for once it is quoted, and how many fewer if its file
had a failure.
"""


def hand_size(short_prompts: bool) -> int:
    """Returns the number of passages that an asker is dealt for one question."""
    return 2 if short_prompts else 3


class Deal(NamedTuple):
    """The passages that an asker is given to write one question from.

    `aimed` says whether their dimension was chosen because the answerer had failed there.
    """

    dimension: Dimension
    passages: list[Passage]
    aimed: bool
    kind: QuestionKind = "direct"
    original: QuestionAsked | None = None
    """The question that is to be reworded, if any."""
    wording: Wording | None = None


class Deck:
    """The passages of each dimension, and the dimensions themselves, in a seeded random order."""

    def __init__(self, passages: Sequence[Passage], dimensions: Iterable[Dimension], seed: int) -> None:
        self.size = len(passages)
        shuffled = Random(f"passages {seed}").sample(passages, len(passages))
        piles = defaultdict(list)
        for passage in shuffled:
            piles[passage.dimension].append(passage)
        self.piles = {name: piles[name] or shuffled for name in dimensions}
        self.order = Random(f"dimensions {seed}").sample(list(self.piles), len(self.piles))


class Dealer:
    """Deals passages against one answerer, covering every dimension and returning to those where it failed.

    A deal goes to the dimension that has had fewest, until one has given a failure. From then on, the
    dimension is drawn by its chance of being the weakest (Thompson sampling), except that every other deal
    still goes to one that has had none, or too few. Within a dimension the least used passages go first.
    """

    def __init__(self, deck: Deck, uses: Counter[int], start: int = 0) -> None:
        """Sets up a dealer.

        Those that share `uses` avoid each other's passages. `start` rotates the order.
        """
        self._deck = deck
        self._uses = uses
        self._start = start
        self._dealt: Counter[Dimension] = Counter()
        self._answered: Counter[Dimension] = Counter()
        self._failed: Counter[Dimension] = Counter()
        self._failed_files: set[str] = set()
        self._aimed = 0

    def dealt(self, dimension: Dimension, passages: Iterable[int], aimed: bool) -> None:
        self._dealt[dimension] += 1
        if aimed:
            self._aimed += 1
        self._uses.update(passages)

    def quoted(self, passage: Passage) -> None:
        self._uses[passage.number] += _QUOTED

    def answered(self, dimension: Dimension, passage: Passage, failed: bool) -> None:
        self._answered[dimension] += 1
        if failed:
            self._failed[dimension] += 1
            self._failed_files.add(passage.document)

    def deal(self, size: int, rng: Random) -> Deal:
        """Chooses up to `size` passages, and changes no state. Call `dealt` once the deal is saved."""
        order, deals = _cut(self._deck.order, self._start), self._dealt.total()
        fewest = min(order, key=self._dealt.__getitem__)
        least_due = _LEAST_SHARE * deals / len(order)
        neglected = self._dealt[fewest] == 0 or self._dealt[fewest] <= least_due - 1
        aimed = bool(self._failed) and not (neglected and 2 * self._aimed >= deals)
        dimension = self._likely_weakest(rng) if aimed else fewest

        def use(passage: Passage) -> float:
            return self._uses[passage.number] - (
                _FAILED_FILE if passage.document in self._failed_files else 0
            )

        pile = _cut(self._deck.piles[dimension], size * (self._start // len(order)))
        hand = heapq.nsmallest(max(1, min(size, self._deck.size - 1)), pile, key=use)
        return Deal(dimension, hand, aimed and dimension in self._failed)

    def _likely_weakest(self, rng: Random) -> Dimension:
        def draw(name: Dimension) -> float:
            failed = self._failed[name]
            return rng.betavariate(_PRIOR[0] + failed, _PRIOR[1] + self._answered[name] - failed)

        return max(sorted(self._answered), key=draw)


def _cut(cards: list[_T], at: int) -> list[_T]:
    at %= len(cards)
    return cards[at:] + cards[:at]
