"""Which questions a comparison uses and in what order, and how a model has done on them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from math import inf

from livingarena.engine.compare.results import Item, Result, Side
from livingarena.engine.compare.sampling import shuffled
from livingarena.engine.rules.facts import RoundSetAside
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.probe import valid_questions
from livingarena.engine.rules.question import Question
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.questions import struck


def unanswered(ledger: Ledger) -> Iterator[RoundSetAside]:
    """Validated questions that were set aside at the answerer's turn."""
    return (each for match in ledger.matches() for each in match.set_aside if each.purpose == "answer")


def choose_questions(
    ledger: Ledger,
    questions: Mapping[QuestionId, Question],
    sides: Mapping[str, Side],
    seed: int,
    taken: Iterable[Item] = (),
) -> list[Item]:
    """The questions that neither model wrote, each once, beyond those `taken`, in a seeded order."""
    seen = {each.fingerprint for each in ledger.rounds if each.asker in sides}
    seen |= {questions[item.id].fingerprint for item in taken}
    left_out, items = struck(ledger), []
    if ledger.answerers:
        # Only the first of a probe's repeats was put to every answerer.
        first = {each.question_id for each in valid_questions(ledger)}
        played = (each for each in ledger.rounds if ledger.games[each.key.game].origin == "probe")
        left_out |= {each.question_id for each in played} - first
    for question in questions.values():
        if question.author not in sides and question.id not in left_out:
            side = sides.get(ledger.match(question.id.key).answerer)
            aimed_at, alone = side if question.aimed else None, question.cluster == question.id.key
            items.append(
                Item(*question.id.key, question.id.attempt, question.dimension, aimed_at, alone=alone)
            )
    # Of repeats, one that was put to the baseline is kept, since it needs one answer and not two.
    unasked = {item: sides.get(ledger.match(item.id.key).answerer) != "baseline" for item in items}
    chosen = []
    for item in sorted(shuffled(items, seed), key=unasked.__getitem__):
        if (mark := questions[item.id].fingerprint) not in seen:
            seen.add(mark)
            chosen.append(item)
    return shuffled(chosen, seed)


def results_of(
    ledger: Ledger, model: str, generation: int, prompts_cut: Collection[QuestionId] = (), before: float = inf
) -> dict[QuestionId, Result]:
    """After reviews. A question that was set aside is no answer, unless it is among `prompts_cut`."""
    # Once the shortcut is off, what it accepted goes to the panel.
    doubted = "accepted" if ledger.dispute(before) else ""
    results: dict[QuestionId, Result] = {
        each.question_id: ledger.reviewed(each).result
        for each in reversed(ledger.answers_by(model, generation))
        if each.seq < before and each.shortcut != doubted
    }
    if generation:
        return results
    for aside in unanswered(ledger):
        if aside.model == model and aside.question_id not in prompts_cut:
            results[aside.question_id] = "no_answer"
    for each in ledger.rounds:
        if each.answerer == model and each.outcome != "self_harm":
            missed: Result = "no_answer" if each.no_answer else "wrong"
            results[each.question_id] = "correct" if each.outcome == "correct" else missed
    return results
