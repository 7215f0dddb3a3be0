"""The data to which the strength rating is fitted: the rounds of rated games, and borrowed answers.

A borrowed answer is a further player's answer to a question that was asked in another's game.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from livingarena.engine.ratings.resample import Floats
from livingarena.engine.rules.ledger import Ledger, Match
from livingarena.engine.rules.points import POINT
from livingarena.engine.rules.repeats import find_repeats, first_borrowed
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.ui_priority import give_way

Ints = NDArray[np.int64]

FREE_HITS = 2
"""How many hits at the start of a match are always worth a full point."""
CIRCUMSTANCES = 4


def circumstances(earlier_hits: ArrayLike, progress: ArrayLike, borrowed: ArrayLike) -> Floats:
    """Returns the covariates of a miss, other than the players and the question, along a new last axis.

    Questions may get harder after a hit, and as a match goes on. They are aimed at the asker's opponent, so
    these effects may differ for a model that answers a `borrowed` question: one from a game that it did not
    play.
    """
    hits, through, lent = np.broadcast_arrays(earlier_hits, progress, borrowed)
    pressing = 2 * hits / (hits + 1)
    return np.stack([pressing, through - 0.5, lent, lent * pressing], axis=-1)


@dataclass(frozen=True, slots=True)
class AskerEvidence:
    """One asker's valid questions and every answer to them. The opponent's answer to each comes first."""

    rounds: int
    """The number of questions that the asker wrote, counting vetoed ones but not repeats."""
    keys: list[RoundKey]
    decayed: float
    """The points that the asker lost because repeated hits in one dimension are worth less."""
    decayable_hits: int
    """The number of the asker's hits that came after the first `FREE_HITS` of their match."""
    # For each answer:
    question: Ints
    answerer: Ints
    missed: Floats
    earlier_hits: Floats
    progress: Floats
    circumstances: Floats
    # For each question:
    starts: Ints
    """For each question, the index of its first answer in the arrays that have an entry for each answer."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """The rounds of a whole field of players, grouped by asker."""

    names: list[str]
    length: int
    asked: list[AskerEvidence]
    """Each asker's evidence, in the order of `names`."""


def evidence(ledger: Ledger, names: Sequence[str]) -> Evidence:
    """Collects the rounds and answers to which ratings are fitted, from the games between `names`.

    Each repeated question counts once. A question that a review struck counts as an invalid one by its asker,
    and its answers are left out.
    """
    index = {name: place for place, name in enumerate(names)}
    games = [game for game in ledger.rated_games() if game.first in index and game.second in index]
    repeats = find_repeats(games).rounds
    decided = (result for result in ledger.bank.borrowed() if result.decided and result.answerer in index)
    borrowed: dict[RoundKey, dict[int, bool]] = {}
    for answer in first_borrowed(games, decided):
        question = repeats.get(answer.key, answer.key)
        borrowed.setdefault(question, {})[index[answer.answerer]] = not answer.correct
    matches: dict[str, list[Match]] = {name: [] for name in names}
    for game in games:
        for match in game.matches:
            matches[match.asker].append(match)
    asked = [_asker_evidence(matches[name], index, borrowed, repeats) for name in names]
    return Evidence(list(names), ledger.length, asked)


def _asker_evidence(
    matches: list[Match],
    index: dict[str, int],
    borrowed: dict[RoundKey, dict[int, bool]],
    repeats: Container[RoundKey],
) -> AskerEvidence:
    keys: list[RoundKey] = []
    rows: list[tuple[float, ...]] = []
    rounds = decayed = decayable_hits = 0
    for match in matches:
        give_way()
        opponent, hits = index[match.answerer], 0
        for played in match.rounds:
            hit = played.outcome == "hit"
            if played.key in repeats:
                # The asker still saw the outcome, so it affects later rounds.
                if hit:
                    hits += 1
                continue
            rounds += 1
            if played.outcome == "self_harm":
                continue
            shared = (len(keys), hits, (played.key.round - 0.5) / match.length)
            rows.append((*shared, opponent, hit, False))
            if played.key in borrowed:
                rows.extend((*shared, *answer, True) for answer in borrowed[played.key].items())
            keys.append(played.key)
            if hit:
                hits += 1
                decayed += POINT - played.asker_tenths
                if hits > FREE_HITS:
                    decayable_hits += 1
    question, earlier, progress, answerer, missed, lent = np.array(rows, dtype=float).reshape(-1, 6).T
    return AskerEvidence(
        rounds=rounds,
        keys=keys,
        decayed=decayed / POINT,
        decayable_hits=decayable_hits,
        question=question.astype(np.int64),
        answerer=answerer.astype(np.int64),
        missed=missed,
        earlier_hits=earlier,
        progress=progress,
        circumstances=circumstances(earlier, progress, lent),
        starts=np.flatnonzero(lent == 0),
    )
