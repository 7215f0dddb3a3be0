"""Which passages an asker is dealt."""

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
"""The passages that an open-book answerer is given."""
_LEAST_SHARE = 1 / 4
"""Of its even share of the deals, which every dimension keeps however well it is answered."""
_PRIOR = (0.5, 5.0)
"""The failures and the right answers that a dimension is taken to start with."""
_QUOTED, _FAILED_FILE = 2, 1.5
"""Counted in deals: the use of a quoted passage, and the head start of a file with a failure."""


def hand_size(short_prompts: bool) -> int:
    return 2 if short_prompts else 3


class Deal(NamedTuple):
    dimension: Dimension
    passages: list[Passage]
    aimed: bool
    kind: QuestionKind = "direct"
    original: QuestionAsked | None = None
    """The question that is to be reworded, if any."""
    wording: Wording | None = None


class Deck:
    """The passages of each dimension in a seeded order, and how much each has been used."""

    def __init__(self, passages: Sequence[Passage], dimensions: Iterable[Dimension], seed: int) -> None:
        self.size = len(passages)
        shuffled = Random(f"passages {seed}").sample(passages, len(passages))
        piles = defaultdict(list)
        for each in shuffled:
            piles[each.dimension].append(each)
        self.piles = {name: piles[name] or shuffled for name in dimensions}
        self.order = Random(f"dimensions {seed}").sample(list(self.piles), len(self.piles))


class Dealer:
    """Deals against one answerer. It covers every dimension, and comes back to where the answerer failed.

    A deal goes to the dimension that has had fewest, until one has given a failure. From then on, the
    dimension is drawn by its chance of being the weakest (Thompson sampling), except that every other deal
    still goes to one that has had none, or too few. Within a dimension the least used passages go first.
    """

    def __init__(self, deck: Deck, uses: Counter[int], start: int = 0) -> None:
        """Dealers that share `uses` avoid each other's passages. `start` is how far the deck is cut."""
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
        self._aimed += aimed
        self._uses.update(passages)

    def quoted(self, passage: Passage) -> None:
        self._uses[passage.number] += _QUOTED

    def answered(self, dimension: Dimension, passage: Passage, failed: bool) -> None:
        self._answered[dimension] += 1
        if failed:
            self._failed[dimension] += 1
            self._failed_files.add(passage.document)

    def deal(self, size: int, rng: Random) -> Deal:
        """It changes nothing: `dealt` does, once the deal is saved."""
        order, deals = _cut(self._deck.order, self._start), self._dealt.total()
        fewest = min(order, key=self._dealt.__getitem__)
        neglected = self._dealt[fewest] <= _LEAST_SHARE * deals / len(order) - bool(self._dealt[fewest])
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
