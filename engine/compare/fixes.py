"""Whether a comparison's candidate still has the weaknesses that hunts confirmed."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from livingarena.engine.analysis.weaknesses import FixState, NamedWeakness, WeaknessChecked
from livingarena.engine.compare.saved import SavedComparison
from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.bank import Bank
from livingarena.engine.rules.facts import ComparisonPlanned
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.results import Question
from livingarena.engine.sessions.hunts import Observer
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.weaknesses import kept_weaknesses
from livingarena.engine.stats.gaps import LEAST_GAP, Misses
from livingarena.engine.stats.sampling import chance_of_as_many

_RISK = 0.05
_GAP_LEFT = 1 / 4
"""The share of a weakness's extra miss rate, above that of control questions, that a fix may leave."""
_KEPT: WeakKeyDictionary[Ledger, list[NamedWeakness]] = WeakKeyDictionary()
"""A cache of the weaknesses that hunts found, for each ledger.

A session may have months of comparisons, which are all read from one ledger.
"""


def questions_to_ask(
    session: Session, arena: Arena, ledger: Ledger, record: SavedComparison
) -> list[Question]:
    """The questions of the confirmed weaknesses on which the candidate has no result yet.

    A file of answers cannot be asked any.
    """
    bank = ledger.bank
    if arena.spec(record.terms.candidate).recorded:
        return []
    questions = (q for weakness in _weaknesses(session, ledger, record) for q in _questions(bank, weakness))
    return [question for question in dict.fromkeys(questions) if _missed(bank, record, question) is None]


def weaknesses_checked(
    session: Session, arena: Arena, ledger: Ledger, record: SavedComparison
) -> Iterator[WeaknessChecked]:
    """How the candidate did on each weakness that had been confirmed when the comparison began."""
    for weakness in _weaknesses(session, ledger, record):
        bank = ledger.bank.as_of(record.ended)
        outcomes = [_missed(bank, record, question) for question in _questions(bank, weakness)]
        now = Misses.of(missed for missed in outcomes if missed is not None)
        before = Misses(weakness.missed, len(weakness.questions))
        control_rate = weakness.control_miss_rate or 0.0
        state = fix_state(before, now, control_rate, gaps=outcomes.count(None))
        name = f"“{weakness.name}” (model-labelled)" if weakness.model_labelled else weakness.name
        sentence = f"{_WORDS[state]}: {name}. "
        if now.asked:
            sentence += (
                f"{arena.label(record.terms.candidate)} missed {now.missed:,} of the weakness's "
                f"{now.asked:,} questions. In the hunt, {arena.label(weakness.model)} missed "
                f"{before.missed:,} of {before.asked:,}, and {control_rate:.0%} of the controls."
            )
        else:
            sentence += "The candidate has no result on any question of this weakness."
        yield WeaknessChecked(
            name=weakness.name,
            model=weakness.model,
            state=state,
            miss_rate=weakness.miss_rate,
            control_miss_rate=weakness.control_miss_rate,
            candidate_miss_rate=now.rate if now.asked else None,
            asked=now.asked,
            sentence=sentence,
        )


_WORDS: dict[FixState, str] = {
    "fixed": "Fixed",
    "improved": "Improved, but not fixed",
    "not fixed": "Not fixed",
    "unclear": "Too few results to tell whether this is fixed",
}


def fix_state(before: Misses, now: Misses, control_rate: float, gaps: int) -> FixState:
    """Whether a weakness is fixed. A question with no result counts against a fix."""
    allowed = control_rate + max(LEAST_GAP, _GAP_LEFT * (before.rate - control_rate))
    at_worst = now.plus(Misses(gaps, gaps))
    is_better = now.asked > 0 and _chance_of_drop(before, at_worst) < _RISK
    if is_better:
        return "fixed" if at_worst.rate <= allowed else "improved"
    return "not fixed" if now.missed > allowed * at_worst.asked else "unclear"


def _chance_of_drop(before: Misses, now: Misses) -> float:
    """Fisher's exact test: the chance that the misses fall this much if nothing has changed."""
    missed = np.concatenate([np.arange(counts.asked) < counts.missed for counts in (before, now)])
    is_before = np.arange(len(missed)) < before.asked
    return chance_of_as_many(missed, is_before, np.zeros(len(missed), int))


def _weaknesses(session: Session, ledger: Ledger, record: SavedComparison) -> Sequence[NamedWeakness]:
    """The weaknesses to check in a comparison: those found in its two models or in their predecessors.

    A model's predecessor is the baseline of an earlier comparison in which that model was the candidate.
    """
    if not ledger.bank.hunt_games:
        return ()
    if ledger not in _KEPT:
        _KEPT[ledger] = kept_weaknesses(Observer(session, ledger))
    lineage = set(record.terms.models)
    for earlier in reversed(session.facts(ComparisonPlanned, "number < ?", record.number)):
        if earlier.candidate in lineage:
            lineage.add(earlier.baseline)
    questions = ledger.bank.questions
    return [
        weakness
        for weakness in _KEPT[ledger]
        if weakness.model in lineage
        and min(questions[id].scored_at for id in weakness.question_ids) < record.begun
    ]


def _questions(bank: Bank, weakness: NamedWeakness) -> list[Question]:
    """The weakness's questions that still count, since the documents may have changed."""
    found = filter(None, map(bank.questions.get, weakness.question_ids))
    return [question for question in found if question.status == "valid" and not bank.strike(question)]


def _missed(bank: Bank, record: SavedComparison, question: Question) -> bool | None:
    """Whether the candidate missed a question. None if it has no decided result."""
    for result in bank.results_on(question, record.panel):
        if (result.answerer, result.graded.sample) == (record.terms.candidate, record.candidate_sample):
            return not result.correct if result.decided else None
    return None
