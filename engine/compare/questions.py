"""Which questions a comparison uses, and in what order."""

from collections.abc import Collection, Iterable, Mapping

from livingarena.engine.compare.results import Item, Side
from livingarena.engine.compare.sampling import shuffled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.listing import in_schedule_order
from livingarena.engine.rules.probe import probe_questions
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import QuestionId


def choose_questions(
    ledger: Ledger,
    sides: Mapping[str, Side],
    seed: int,
    aimed_deals: Collection[QuestionId] = (),
    taken: Iterable[Item] = (),
) -> list[Item]:
    """The questions that neither model wrote, each once, beyond those `taken`, in a seeded order.

    `aimed_deals` are the questions whose passages were dealt because of the answerer's failures.
    """
    bank, taken_ids = ledger.bank, {item.id for item in taken}
    usable = [q for q in in_schedule_order(ledger) if q.status == "valid" and not bank.strike(q)]
    usable = [question for question in usable if not bank.is_hunted(question)]
    if ledger.answerers:
        # Only the first of a probe's repeats was put to every answerer.
        counting = {question.id for question in probe_questions(ledger)}
        usable = [question for question in usable if question.id in counting or not question.ranks]
    items = {
        _item(ledger, question, sides, aimed_deals): question
        for question in usable
        if question.author not in sides and question.id not in taken_ids
    }
    seen = {
        scored.fingerprint
        for scored in ledger.rounds
        if scored.asker in sides and scored.key.game not in bank.hunt_games
    }
    seen |= {bank.questions[id].fingerprint for id in taken_ids if id in bank.questions}
    rows = {question.fingerprint for question in items.values() if question.imported}
    chosen = []
    # Of repeats, one that was put to the baseline is kept, since it needs one answer and not two.
    for item in sorted(
        shuffled(list(items), seed), key=lambda item: sides.get(items[item].put_to) != "baseline"
    ):
        question = items[item]
        if question.imported or not (question.fingerprint in seen or question.fingerprint in rows):
            seen.add(question.fingerprint)
            chosen.append(item)
    return shuffled(chosen, seed)


def _item(
    ledger: Ledger, question: Question, sides: Mapping[str, Side], aimed_deals: Collection[QuestionId]
) -> Item:
    aimed_at = None
    if side := sides.get(question.put_to):
        earlier = ledger.match(question.key).rounds[: question.key.round - 1]
        hit_there = any(
            scored.played == "hit" and scored.dimension == question.dimension for scored in earlier
        )
        aimed_at = side if hit_there or question.id in aimed_deals else None
    return Item(*question.key, question.id.attempt, question.dimension, aimed_at, alone=not question.author)
