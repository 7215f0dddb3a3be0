"""What strength is fitted to: the rounds of the rated games, and borrowed answers to their questions."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from livingarena.engine.ratings.resample import Floats
from livingarena.engine.rules.ledger import Ledger, Match
from livingarena.engine.rules.points import POINT
from livingarena.engine.rules.repeats import find_repeats, first_borrowed
from livingarena.engine.rules.types import RoundKey

Ints = NDArray[np.int64]

FREE_HITS = 2
"""So many hits in a match cannot decay."""
CIRCUMSTANCES = 4


def circumstances(earlier_hits: ArrayLike, progress: ArrayLike, borrowed: ArrayLike) -> Floats:
    """What bears on a miss besides the two players and the question, along a new last axis.

    An asker that has hit presses on, and may get harder through a match. What it has learnt is about its
    own opponent, so it need not work on a model that borrows the question.
    """
    hits, through, lent = np.broadcast_arrays(earlier_hits, progress, borrowed)
    pressing = 2 * hits / (hits + 1)
    return np.stack([pressing, through - 0.5, lent, lent * pressing], axis=-1)


@dataclass(frozen=True, slots=True)
class Asked:
    """One asker's valid questions, and every answer to them. The match's own answer comes first."""

    rounds: int
    """Vetoed ones too, but no repeats."""
    keys: list[RoundKey]
    decayed: float
    """The points that its hits lost to decay."""
    exposed: int
    """Its hits past `FREE_HITS` in each match."""
    # For each answer:
    question: Ints
    answerer: Ints
    missed: Floats
    earlier_hits: Floats
    progress: Floats
    circumstances: Floats
    # For each question:
    starts: Ints
    """The place of its first answer."""


@dataclass(frozen=True, slots=True)
class Evidence:
    names: list[str]
    length: int
    asked: list[Asked]
    """In the order of `names`."""


def evidence(ledger: Ledger, names: Sequence[str]) -> Evidence:
    """From the games between `names`, with each repeat counted once.

    A struck question is self-harm, and its answers do not count.
    """
    index = {name: place for place, name in enumerate(names)}
    games = [game for game in ledger.rated_games() if game.first in index and game.second in index]
    repeats = find_repeats(games).rounds
    decided = (
        answer
        for answer in ledger.answers
        if answer.reason == "rating" and answer.counts and answer.answerer in index
    )
    borrowed: dict[RoundKey, dict[int, bool]] = {}
    for answer in first_borrowed(games, decided):
        question = repeats.get(answer.key, answer.key)
        borrowed.setdefault(question, {})[index[answer.answerer]] = answer.result != "correct"
    matches: dict[str, list[Match]] = {name: [] for name in names}
    for game in games:
        for match in game.matches:
            matches[match.asker].append(match)
    asked = [_asked(matches[name], index, borrowed, repeats) for name in names]
    return Evidence(list(names), ledger.length, asked)


def _asked(
    matches: list[Match],
    index: dict[str, int],
    borrowed: dict[RoundKey, dict[int, bool]],
    repeats: Container[RoundKey],
) -> Asked:
    keys: list[RoundKey] = []
    rows: list[tuple[float, ...]] = []
    rounds = decayed = exposed = 0
    for match in matches:
        opponent, hits = index[match.answerer], 0
        for each in match.rounds:
            hit = each.outcome == "hit"
            if each.key in repeats:
                # The asker was still told of it, which bears on the rounds that follow.
                hits += hit
                continue
            rounds += 1
            if each.outcome == "self_harm":
                continue
            shared = (len(keys), hits, (each.key.round - 0.5) / match.length)
            rows.append((*shared, opponent, hit, False))
            if each.key in borrowed:
                rows.extend((*shared, *answer, True) for answer in borrowed[each.key].items())
            keys.append(each.key)
            hits += hit
            decayed += hit * (POINT - each.asker_tenths)
            exposed += hit and hits > FREE_HITS
    question, earlier, progress, answerer, missed, lent = np.array(rows, dtype=float).reshape(-1, 6).T
    return Asked(
        rounds=rounds,
        keys=keys,
        decayed=decayed / POINT,
        exposed=exposed,
        question=question.astype(np.int64),
        answerer=answerer.astype(np.int64),
        missed=missed,
        earlier_hits=earlier,
        progress=progress,
        circumstances=circumstances(earlier, progress, lent),
        starts=np.flatnonzero(lent == 0),
    )
