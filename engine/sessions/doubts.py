"""The user's own questions whose gold answer may be wrong."""

import re
from collections import Counter
from typing import NamedTuple

from livingarena.engine.rules.final_answer import final_answer, same_answer
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.probe import other_turns
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted, last_line

_DECLINES = re.compile(r"\bsorry\b|\bI (do not|don['’]t) know\b|\bI (cannot|can['’]t|am not sure)\b", re.I)
_STOCK = 3


class DoubtedGold(NamedTuple):
    question: Round
    agreed: str
    """The final answer that every answerer gave."""


def doubted_golds(session: Session, ledger: Ledger) -> list[DoubtedGold]:
    """Those on which all the answerers, two at least, agree against the gold answer."""
    found, active = [], set(ledger.answerers) - ledger.retired
    for question in ledger.brought_questions() if len(ledger.answerers) > 1 else ():
        turns = other_turns(ledger, question, ("probe",))
        missed = {each.answerer for each in turns if each.outcome == "hit" and not each.no_answer}
        if len(missed) == len(turns) > 1 and missed >= active:
            given = session.transcript(question.key).attempts[question.attempt].answers
            replies = (given[each.answerer].text for each in turns)
            first, *rest = (final_answer(each) or last_line(each) for each in replies)
            if all(_alike(first, each) for each in rest) and not _DECLINES.search(first):
                found.append(DoubtedGold(question, first))
    # A bot's stock reply is no second opinion. A short answer, such as "Yes", may well recur.
    times = Counter(each.agreed.casefold() for each in found if len(each.agreed.split()) > 3)
    return [each for each in found if times[each.agreed.casefold()] < _STOCK]


def doubts_note(session: Session, ledger: Ledger) -> str:
    if not (doubts := len(doubted_golds(session, ledger))):
        return ""
    return f"For review: {counted(doubts, 'question')} on which all answerers agree against your gold answer."


def _alike(one: str, other: str) -> bool:
    """More lenient than grading, since it only draws a person's eye."""
    one, other = (each.casefold().rstrip(".") for each in (one, other))
    return same_answer(one, other) or same_answer(other, one)
