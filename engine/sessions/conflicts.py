"""The places at which a session's documents disagree, as its judges found them."""

from livingarena.engine.analysis.records import Conflict
from livingarena.engine.rules.facts import ConflictFound
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.reader import Session


def conflicts(session: Session, ledger: Ledger) -> list[Conflict]:
    """Each pair of passages that answer a question differently, while the documents still hold both texts."""
    if not (found := session.facts(ConflictFound, "seq <= ?", ledger.seq)):
        return []
    saved = session.every_passage()
    now = {saved[number].text: saved[number] for number in reversed(ledger.subject.passage_numbers)}
    by_pair: dict[frozenset[str], list[ConflictFound]] = {}
    for fact in found:
        if (texts := frozenset((saved[fact.passage].text, saved[fact.other].text))) <= now.keys():
            by_pair.setdefault(texts, []).append(fact)
    listed = []
    for facts in by_pair.values():
        first = facts[0]
        asked = session.attempt(first.question_id, sample=0).question
        assert asked
        places = now[saved[first.passage].text].source, now[saved[first.other].text].source
        rounds = tuple(sorted({fact.key for fact in facts}))
        listed.append(Conflict(*places, asked.question, asked.gold, first.explanation, rounds))
    return sorted(listed, key=lambda conflict: (conflict.source, conflict.other_source))
