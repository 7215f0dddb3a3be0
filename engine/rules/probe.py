"""Selects a probe's questions, and each answerer's results on them."""

from dataclasses import dataclass

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.results import Question, Result
from livingarena.engine.rules.types import RoundKey


def probe_questions(ledger: Ledger) -> list[Question]:
    """Returns the questions that count now, which every answerer must be asked."""
    return ledger.bank.counting(question for question in ledger.bank.questions.values() if question.ranks)


def unasked(ledger: Ledger) -> list[tuple[Question, str]]:
    """Returns the (question, answerer) pairs that still need an up-to-date result."""
    retired = ledger.retired
    results = {name: ledger.bank.results(name) for name in ledger.answerers if name not in retired}
    questions = probe_questions(ledger) if results else []
    return [
        (question, name) for question in questions for name in results if question.id not in results[name]
    ]


@dataclass(frozen=True, slots=True)
class ProbeResults:
    """The results on which a probe's answerers are ranked, with reviews applied."""

    questions: list[Question]
    """The questions on which every answerer in `results` has a result, in schedule order."""
    results: dict[str, dict[RoundKey, Result]]
    """Each answerer's results on `questions`. An answerer with no result at all is left out."""
    incomplete: int
    """The number of questions that are left out, since not every answerer has a result on them."""
    repeats: int
    """The number of valid questions that are left out as repeats of others."""
    behind: dict[str, dict[RoundKey, Result]]
    """The results of each answerer that was retired before some of `questions` were added."""

    @classmethod
    def of(cls, ledger: Ledger) -> "ProbeResults":
        bank = ledger.bank
        counting = {question.id: question for question in probe_questions(ledger)}
        found = {
            name: {id.key: r for id, r in bank.results(name).items() if id in counting and r.decided}
            for name in ledger.answerers
        }
        found = {name: own for name, own in found.items() if own}
        active = [own for name, own in found.items() if name not in ledger.retired] or [*found.values()]
        shared = sorted(id for id in counting if active and all(id.key in own for own in active))
        keys = [id.key for id in shared]
        behind = {name: own for name, own in found.items() if not own.keys() >= set(keys)}
        results = {name: {key: own[key] for key in keys} for name, own in found.items() if name not in behind}
        valid = [q for q in bank.questions.values() if q.ranks and q.status == "valid"]
        repeats = len(valid) - len(bank.distinct(valid))
        return cls([counting[id] for id in shared], results, len(counting) - len(shared), repeats, behind)
