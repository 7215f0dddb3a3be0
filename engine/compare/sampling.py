"""The order in which a comparison asks its questions: most often where the answer is least predictable.

The order is fixed before the candidate is called, and a poor prediction costs calls, never accuracy.
"""

import hashlib
import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from operator import itemgetter
from statistics import fmean

from livingarena.engine.compare.looks import USUAL_ACCURACY, calls_for_answer
from livingarena.engine.compare.results import Item
from livingarena.engine.rules.types import Dimension, Grade, QuestionId

_OWN_RESULT = 0.4
"""In the prediction, the weight of the baseline's own result beside its accuracy in that dimension."""
_EDGES = (0.07, 0.15, 0.3, 0.5, 0.7, 0.85, 0.93, 0.97)
_SMALLEST = 30
_LEAST_SPREAD = 0.18
"""The least standard deviation that a stratum is assumed to have, so that every stratum is sampled."""
_GUESS_WEIGHT = 2
"""The weight of the prediction from the baseline alone, as a number of earlier results."""


def shuffled(items: Sequence[Item], seed: object) -> list[Item]:
    """Returns the questions in a random order that depends only on the seed and on their ids."""

    def position(item: Item) -> bytes:
        place = (item.game, item.match, item.round, item.attempt)
        return hashlib.sha256(f"compare {seed} {place}".encode()).digest()

    return sorted(items, key=position)


def stratified(
    items: Sequence[Item],
    baseline: Mapping[QuestionId, Grade],
    earlier: Sequence[Mapping[QuestionId, Grade]] = (),
) -> list[Item]:
    """Puts the questions in strata, and orders them so that each is drawn at the rate of Neyman's allocation.

    `items` must be in a random order that had no part in choosing any of the results. `earlier` holds the
    grades of other samples, such as those of earlier nights, which help to predict the candidate's.
    """
    known = {item: baseline[item.id] == "correct" for item in items if item.id in baseline}
    faced = Counter(item.dimension for item in known)
    right = Counter(item.dimension for item, correct in known.items() if correct)
    overall = (right.total() + 10 * USUAL_ACCURACY) / (len(known) + 10)

    def ease(dimension: Dimension | None) -> float:
        return (right[dimension] + 5 * overall) / (faced[dimension] + 5)

    chances, kinds = {}, {}
    for item in items:
        own = float(known[item]) if item in known else ease(item.dimension)
        guess, id = _OWN_RESULT * own + (1 - _OWN_RESULT) * ease(item.dimension), item.id
        seen = [grades[id] for grades in earlier if id in grades]
        chance = (_GUESS_WEIGHT * guess + seen.count("correct")) / (_GUESS_WEIGHT + len(seen))
        chances[item] = chance
        kinds[item] = item.aimed_at, known.get(item), bisect(_EDGES, chance)
    sizes, strata = Counter(kinds.values()), defaultdict(list)
    for item, kind in kinds.items():
        strata[kind if sizes[kind] >= _SMALLEST else kind[:2]].append(item)

    placed = []
    for number, members in enumerate(strata.values(), 1):
        chance = fmean(map(chances.__getitem__, members))
        # Where the baseline has not answered, its result varies too, and has to be paid for.
        cost = calls_for_answer(chance) * (1 if members[0] in known else 2)
        pace = len(members) * max(math.sqrt(chance * (1 - chance)), _LEAST_SPREAD) / math.sqrt(cost)
        # Two of each come first, since a stratum with fewer has no variance to go by.
        placed += [
            (at / pace if at > 1 else 0, item._replace(stratum=number)) for at, item in enumerate(members)
        ]
    return [item for _, item in sorted(placed, key=itemgetter(0))]
