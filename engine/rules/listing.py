"""Lists rounds and imported questions, with the results on each, for screens, reports and exports."""

from collections.abc import Iterator

from livingarena.engine.rules.bank import AS_FIRST_GRADED
from livingarena.engine.rules.facts import AnswerGiven, RoundReviewed, VoteCast
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.results import Question, Result
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import RoundKey

Entry = Round | Question
"""A line in a list of rounds: a scored round, or an imported question."""
Turn = Round | Result
"""One answerer's go at one question: either a round as it was played, or one model's result in the bank."""


def entry_at(ledger: Ledger, key: RoundKey) -> Entry | None:
    return ledger.round(key) or ledger.question(key)


def entries(ledger: Ledger) -> Iterator[Entry]:
    """Yields the rounds in schedule order, and then the imported questions that are still in their files."""
    for match in ledger.matches():
        yield from match.rounds
    yield from ledger.bank.imported()


def in_schedule_order(ledger: Ledger) -> list[Question]:
    """Returns the bank's questions in an order that does not depend on timing, with the
    imported ones last.
    """
    return sorted(ledger.bank.questions.values(), key=lambda question: (question.imported, question.id))


def review_of(ledger: Ledger, entry: Entry) -> RoundReviewed | None:
    """Returns the review in force on a round, or the strike of an imported question, or None."""
    return entry.review if isinstance(entry, Round) else ledger.bank.strike(entry)


def results_at(ledger: Ledger, key: RoundKey) -> list[Result]:
    """Returns the decided results that count now on the question at `key`.

    If the ledger includes comparisons, so do these. The standing samples come first, in the answerers' order.
    """
    bank = ledger.bank
    if (question := ledger.question(key)) is None:
        return []
    found = {(r.answerer, r.graded.sample): r for r in bank.results_on(question, AS_FIRST_GRADED)}
    now = {(r.answerer, r.graded.sample): r for r in bank.results_on(question)}
    listed = []
    for (model, number), first in found.items():
        standing = number == bank.standing_sample(model)
        latest = now.get((model, number))
        if first.in_round and (bank.is_hunted(question) or not ledger.answerers):
            listed.append(first)
        elif standing and model in ledger.answerers:
            listed += [latest] if latest else []
        elif ledger.with_comparisons and (standing or _is_compared(ledger, first)):
            listed.append(latest or first)
    places = {name: place for place, name in enumerate(ledger.answerers)}

    def order(result: Result) -> tuple[bool, int, int]:
        return not result.in_round, comparison_of(ledger, result), places.get(result.answerer, len(places))

    return sorted((result for result in listed if result.decided), key=order)


def comparison_of(ledger: Ledger, result: Result) -> int:
    """Returns the number of the comparison for which the result's sample was begun, or 0."""
    sample = ledger.bank.sample(result.answerer, result.graded.sample) if result.graded.sample else None
    return sample.comparison if sample else 0


def _is_compared(ledger: Ledger, result: Result) -> bool:
    """Whether a result's sample was one side of a comparison, and not just a check of saved answers."""
    sample = ledger.bank.sample(result.answerer, result.graded.sample)
    return sample is not None and sample.comparison > 0 and sample.role != "check"


def other_results(ledger: Ledger, key: RoundKey) -> list[Result]:
    """Returns the results on the question at `key`, except the one by which its round was scored."""
    if not (ledger.answerers or ledger.with_comparisons):
        return []
    return [result for result in results_at(ledger, key) if not result.in_round]


def turns(ledger: Ledger, key: RoundKey) -> list[Turn]:
    """Returns every turn on the question at `key`: the things that can be filtered by outcome
    or overruled.
    """
    scored = ledger.round(key)
    if scored and (scored.played == "self_harm" or not ledger.answerers):
        return [scored, *other_results(ledger, key)]
    return [*results_at(ledger, key)]


def result_of(ledger: Ledger, turn: Turn) -> Result | None:
    """Returns a turn's result with any review, or None for a round whose question was vetoed."""
    if isinstance(turn, Result):
        return turn
    question = ledger.bank.questions.get(turn.question_id)
    grades = ledger.bank.grades_on(question._replace(gold_digest=0)) if question else []
    in_round = [graded for graded in grades if graded.answerer == turn.answerer and graded.seq <= turn.seq]
    return ledger.bank.result(question, in_round[-1]) if question and in_round else None


def answer_and_votes(turn: Turn, attempt: Attempt) -> tuple[AnswerGiven | None, list[VoteCast]]:
    """Returns a turn's answer, and the votes on that answer in seat order."""
    if isinstance(turn, Round):
        return attempt.answer(turn.answerer), attempt.panel("grade", turn.answerer)
    return attempt.answers.get((turn.answerer, turn.graded.sample)), attempt.grading(turn.graded)
