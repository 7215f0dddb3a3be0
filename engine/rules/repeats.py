"""When one question repeats another."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from livingarena.engine.rules.bank import Result
from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.ledger import Game, Round
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.ui_priority import give_way

_NOT_LETTERS_OR_DIGITS = re.compile(r"[\W_]+")


def fingerprint(question: str, gold: str) -> int:
    """Equal for the same gold answer, and the same letters and digits in the same order, in any case."""
    letters = _NOT_LETTERS_OR_DIGITS.sub("", unicodedata.normalize("NFKC", question).casefold())
    return digest(f"{letters} {unicodedata.normalize('NFC', gold).strip()}")


@dataclass(frozen=True, slots=True)
class Repeats:
    """The repeated rounds and copied games among some games."""

    scored: int
    """How many rounds they have in all."""
    rounds: dict[RoundKey, RoundKey]
    """Each round whose question was put to its answerer in an earlier match, with that first round."""
    copies: dict[int, int]
    """Each finished game in which at least half the questions are repeats, with the game that it copies."""


def find_repeats(games: Iterable[Game]) -> Repeats:
    """`games` must be in schedule order. It reads what was played, so reviews do not change the result."""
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
            for each in match.rounds:
                if each.fingerprint is None:
                    continue
                questions += 1
                # Nobody answered a vetoed question, so it is still new when it first passes the judges.
                seen = vetoed if each.played == "self_harm" else faced
                mark = (each.answerer, each.fingerprint)
                first = faced.get(mark) or seen.setdefault(mark, each.key)
                if first is not each.key and first[:2] != match.key:
                    rounds[each.key] = first
                    sources.append(first.game)
        if sources and game.finished and 2 * len(sources) >= questions:
            [(source, _)] = Counter(sources).most_common(1)
            copies[game.number] = copies.get(source, source)
    return Repeats(scored, rounds, copies)


def first_borrowed(games: Iterable[Game], answers: Iterable[Result]) -> Iterator[Result]:
    """The borrowed answers to the valid questions of `games`, without repeats, in schedule order.

    An answer in a game goes before any borrowed one, so that lending never changes which rounds count.
    """
    if not (answers := sorted(answers, key=lambda answer: answer.key)):
        return
    rounds: dict[RoundKey, Round] = {
        each.key: each for game in games for match in game.matches for each in match.rounds
    }

    def mark(answerer: str, scored: Round) -> tuple[str, int | RoundKey]:
        return answerer, scored.key if scored.fingerprint is None else scored.fingerprint

    faced = {mark(each.answerer, each) for each in rounds.values() if each.played != "self_harm"}
    for answer in answers:
        scored = rounds.get(answer.key)
        if scored and scored.outcome != "self_harm" and (new := mark(answer.answerer, scored)) not in faced:
            faced.add(new)
            yield answer
