"""Detects questions that repeat one another, so that each counts once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.ledger import Game, Round
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.ui_priority import give_way

_NOT_LETTERS_OR_DIGITS = re.compile(r"[\W_]+")


def fingerprint(question: str, gold: str) -> int:
    """Returns a digest that is equal for repeats: the same gold answer, and the same letters and digits in
    the same order, in any case.
    """
    letters = _NOT_LETTERS_OR_DIGITS.sub("", unicodedata.normalize("NFKC", question).casefold())
    return digest(f"{letters} {unicodedata.normalize('NFC', gold).strip()}")


@dataclass(frozen=True, slots=True)
class Repeats:
    """The repeated rounds and copied games among some games."""

    scored: int
    """The number of scored rounds in the games, repeated or not."""
    rounds: dict[RoundKey, RoundKey]
    """Maps each round whose question its answerer had faced in an earlier match to that earlier round."""
    copies: dict[int, int]
    """Maps each finished game in which at least half the questions are repeats to the game that it copies."""


def find_repeats(games: Iterable[Game]) -> Repeats:
    """Finds the repeats among games, which must be in schedule order. Reviews do not affect the result."""
    faced: dict[tuple[str, int], RoundKey] = {}
    vetoed: dict[tuple[str, int], RoundKey] = {}
    rounds: dict[RoundKey, RoundKey] = {}
    copies: dict[int, int] = {}
    scored = 0
    for game in games:
        give_way()
        sources = []
        questions = 0
        for match in game.matches:
            scored += len(match.rounds)
            for played_round in match.rounds:
                if played_round.fingerprint is None:
                    continue
                questions += 1
                # Nobody answered a vetoed question, so it is still new when it first passes the judges.
                seen = vetoed if played_round.played == "self_harm" else faced
                mark = (played_round.answerer, played_round.fingerprint)
                first = faced.get(mark) or seen.setdefault(mark, played_round.key)
                if first is not played_round.key and (first.game, first.match) != match.key:
                    rounds[played_round.key] = first
                    sources.append(first.game)
        if sources and game.finished and 2 * len(sources) >= questions:
            [(source, _)] = Counter(sources).most_common(1)
            copies[game.number] = copies.get(source, source)
    return Repeats(scored, rounds, copies)


def first_borrowed(games: Iterable[Game], answers: Iterable[Result]) -> Iterator[Result]:
    """Yields the borrowed answers to the valid questions of `games`, without repeats, in schedule order.

    An answer given in a game takes precedence, so that borrowing never changes which rounds count.
    """
    if not (answers := sorted(answers, key=lambda answer: answer.key)):
        return
    rounds: dict[RoundKey, Round] = {
        scored.key: scored for game in games for match in game.matches for scored in match.rounds
    }

    def mark(answerer: str, scored: Round) -> tuple[str, int | RoundKey]:
        return answerer, scored.key if scored.fingerprint is None else scored.fingerprint

    faced = {mark(scored.answerer, scored) for scored in rounds.values() if scored.played != "self_harm"}
    for answer in answers:
        scored = rounds.get(answer.key)
        if scored and scored.outcome != "self_harm" and (new := mark(answer.answerer, scored)) not in faced:
            faced.add(new)
            yield answer
