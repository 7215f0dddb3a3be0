"""The user's own questions whose gold answer may be wrong."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from livingarena.engine.rules.declining import sounds_declined
from livingarena.engine.rules.final_answer import final_answer, same_answer
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.results import Question
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted, last_line

_STOCK = 3
"""How many questions must get the same long reply for that reply to count as a stock phrase."""


class DoubtedGold(NamedTuple):
    question: Question
    agreed: str
    """The final answer that every answerer gave."""


def doubted_golds(session: Session, ledger: Ledger) -> list[DoubtedGold]:
    """The imported questions on which all the answerers, at least two, give the same wrong answer."""
    found, active = [], set(ledger.answerers) - ledger.retired
    bank = ledger.bank
    imported = bank.imported() if len(ledger.answerers) > 1 else []
    by_answerer = [bank.results(name) for name in ledger.answerers] if imported else []
    stated_answer = cache(lambda reply: final_answer(reply) or last_line(reply))

    @cache
    def replies_of(model: str) -> dict[tuple[int, ...], str]:
        query = "SELECT game, match, round, attempt, text FROM answers WHERE answerer = ? AND sample = ?"
        return {row[:4]: row[4] for row in session.rows(query, model, bank.standing_sample(model))}

    for question in imported:
        results = [own[question.id] for own in by_answerer if question.id in own and own[question.id].decided]
        missed = {result.answerer for result in results if result.word == "wrong" and not result.struck}
        if len(missed) == len(results) > 1 and missed >= active:
            replies = (replies_of(result.answerer)[*question.key, question.id.attempt] for result in results)
            first, *rest = map(stated_answer, replies)
            if all(_alike(first, other) for other in rest) and not sounds_declined(first):
                found.append(DoubtedGold(question, first))
    # A bot's stock reply is no second opinion. A short answer, such as "Yes", may well recur.
    times = Counter(doubt.agreed.casefold() for doubt in found if len(doubt.agreed.split()) > 3)
    return [doubt for doubt in found if times[doubt.agreed.casefold()] < _STOCK]


def doubts_note(session: Session, ledger: Ledger) -> str:
    if not (doubts := len(doubted_golds(session, ledger))):
        return ""
    return f"For review: {counted(doubts, 'question')} on which all answerers agree against your gold answer."


def _alike(one: str, other: str) -> bool:
    """Whether two answers say the same.

    This is more lenient than grading, since it only suggests a review.
    """
    one, other = (answer.casefold().rstrip(".") for answer in (one, other))
    return same_answer(one, other) or same_answer(other, one)
