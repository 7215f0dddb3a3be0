"""A session's comparisons, worked out from what it holds, with no call."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from livingarena.engine.compare.evidence import ComparisonTerms, Design, PairedResults, SavedComparison
from livingarena.engine.compare.questions import choose_questions, results_of, struck, unanswered
from livingarena.engine.compare.results import Comparison, Item, Side
from livingarena.engine.compare.wording import describe
from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.facts import (
    AnswerGiven,
    CallEnded,
    ComparisonEnded,
    ComparisonPlanned,
    QuestionAsked,
)
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.questions import validated_questions
from livingarena.engine.sessions.reader import AT_QUESTION, Session

_STRAY_GAPS = 0.005
"""The share of undecided answers that is too small to be worth paying for all of them again."""


def comparisons(session: Session) -> list[Comparison]:
    """In the order in which they were begun, without any that has no pair of answers yet."""
    if not (records := saved_records(session)):
        return []
    ledger = session.ledger(with_comparisons=True)
    found = ((record, gather(session, ledger, record)) for record in records)
    return [comparison(session, session.arena, *each) for each in found if each[1].answered(each[1].used)]


def saved_records(session: Session) -> list[SavedComparison]:
    ended = {fact.number for fact in session.facts(ComparisonEnded)}
    records: dict[int, SavedComparison] = {}
    for fact in session.facts(ComparisonPlanned):
        terms = ComparisonTerms(fact.baseline, fact.candidate, fact.margin)
        generations = (fact.baseline_generation, fact.candidate_generation)
        record = records.get(fact.number) or SavedComparison(
            fact.number, terms, generations, ended=fact.number in ended
        )
        records[fact.number] = replace(record, design=record.design + Design.read(fact))
    return list(records.values())


def next_record(session: Session, arena: Arena, ledger: Ledger, terms: ComparisonTerms) -> SavedComparison:
    """The unfinished comparison that goes on, or else a new one, in which the candidate answers afresh."""
    records = saved_records(session)
    for record in reversed(records):
        # Since then, one of the two models may have new weights.
        if record.ended and record.terms.candidate in terms[:2]:
            break
        if record.terms == terms:
            if gather(session, ledger, record).settled:
                break
            return record
    number = len(records) + 1
    generations = (pair for each in records for pair in zip(each.terms[:2], each.generations, strict=True))
    latest = max((generation for model, generation in generations if model == terms.baseline), default=0)
    stale = _is_stale(session, arena, ledger, terms.baseline, latest)
    return SavedComparison(number, terms, (number if stale else latest, number))


def _is_stale(session: Session, arena: Arena, ledger: Ledger, model: str, generation: int) -> bool:
    """Whether a baseline's saved answers show a fault that may have been mended since.

    It then answers all questions again, since a second chance at its misses alone would flatter it.
    """
    results = Counter(results_of(ledger, model, generation, ()).values())
    if results["undecided"] > _STRAY_GAPS * results.total() or 2 * results["no_answer"] > results.total():
        return True
    where = "model = ? AND generation = ? AND purpose = 'answer' AND ending = 'truncated'"
    caps = [call.max_tokens for call in session.facts(CallEnded, where, model, generation)]
    return bool(results["no_answer"] and caps) and max(caps) < 2 * arena.spec(model).token_cap


def gather(session: Session, ledger: Ledger, record: SavedComparison) -> PairedResults:
    cut = set()
    if any(unanswered(ledger)):
        calls = session.facts(CallEnded, "ending = 'prompt_cut' AND purpose = 'answer'")
        cut = {call.question_id for call in calls}
    baseline, candidate = (
        results_of(ledger, model, generation, cut)
        for model, generation in zip(record.terms[:2], record.generations, strict=True)
    )
    return PairedResults(record.terms, record.design, baseline, candidate, frozenset(struck(ledger)))


def fresh_questions(
    session: Session, arena: Arena, ledger: Ledger, terms: ComparisonTerms, design: Design
) -> list[Item]:
    """Those that the comparison may use, and does not have yet."""
    questions = validated_questions(session, ledger)
    return choose_questions(ledger, questions, sides(arena, terms), arena.seed, design.items)


def sides(arena: Arena, terms: ComparisonTerms) -> dict[str, Side]:
    """The two models, and any other name under which one of them plays or judges."""
    known: dict[object, Side] = {
        arena.spec(terms.candidate).identity: "candidate",
        arena.spec(terms.baseline).identity: "baseline",
    }
    names = (*arena.names, *arena.models)
    others = {name: side for name in names if (side := known.get(arena.spec(name).identity))}
    return {**others, terms.baseline: "baseline", terms.candidate: "candidate"}


def fairness_flags(arena: Arena, terms: ComparisonTerms) -> Iterator[str]:
    if books := arena.book_note(terms[:2]):
        yield books
    for name, side in sides(arena, terms).items():
        if name in arena.judges:
            yield (
                f"The {side}, {arena.label(name)}, sits on the panel. It could veto questions that it would "
                "miss, and it grades its own answers, so the result may lean its way."
            )


def comparison(
    session: Session, arena: Arena, record: SavedComparison, evidence: PairedResults
) -> Comparison:
    models = list(zip(record.terms[:2], record.generations, strict=True))

    def texts(item: Item) -> tuple[str, str, str, str, str]:
        asked = session.facts(QuestionAsked, AT_QUESTION, *item[:4])[-1]
        given = session.facts(AnswerGiven, AT_QUESTION, *item[:4])
        replies = {(each.answerer, each.generation): each.text for each in given}
        return (
            asked.question,
            asked.gold,
            replies.get(models[0], ""),
            replies.get(models[1], ""),
            asked.source,
        )

    changed = (
        f"{arena.label(name)} replied as more than one version: {', '.join(versions)}."
        for name, generation in models
        if len(versions := session.versions(generation).get(name, ())) > 1
    )
    flags = (*fairness_flags(arena, record.terms), *changed)
    return describe(session.subject, evidence, record.ended, arena.label, texts, flags)
