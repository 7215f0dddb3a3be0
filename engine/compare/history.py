"""A session's comparisons, worked out from what it holds, with no call."""

import time
from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence
from math import inf

from livingarena.engine.compare.evidence import ComparisonTerms, Design, PairedResults, SavedComparison
from livingarena.engine.compare.looks import plan_looks
from livingarena.engine.compare.questions import choose_questions, results_of, unanswered
from livingarena.engine.compare.results import Comparison, Item, Side
from livingarena.engine.compare.sampling import shuffled, stratified
from livingarena.engine.compare.wording import describe
from livingarena.engine.config.arena import Arena
from livingarena.engine.prompts import is_asked_as_used
from livingarena.engine.rules.facts import (
    AnswerGiven,
    CallEnded,
    ComparisonEnded,
    ComparisonPlanned,
    QuestionAsked,
)
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.analyses import shortcut_note
from livingarena.engine.sessions.questions import struck, validated_questions
from livingarena.engine.sessions.reader import AT_QUESTION, Session

_STRAY_GAPS = 0.005
"""The share of undecided answers that is too small to be worth paying for all of them again."""


def comparisons(session: Session) -> list[Comparison]:
    """In the order in which they were begun."""
    return list(_answered(session, saved_records(session)))


def latest_comparison(session: Session, terms: ComparisonTerms) -> Comparison | None:
    return next(
        _answered(session, [each for each in saved_records(session)[::-1] if each.terms == terms]), None
    )


def _answered(session: Session, records: list[SavedComparison]) -> Iterator[Comparison]:
    """Each is worked out when it is reached. Any that has no pair of answers yet is left out."""
    if records:
        ledger = session.ledger(with_comparisons=True)
        found = (comparison(session, session.arena, ledger, record) for record in records)
        yield from (each for each in found if each.difference.n or each.undecided)


def saved_records(session: Session) -> list[SavedComparison]:
    ended = {fact.number: fact.seq for fact in session.facts(ComparisonEnded)}
    records: dict[int, SavedComparison] = {}
    for fact in session.facts(ComparisonPlanned):
        terms = ComparisonTerms(fact.baseline, fact.candidate, fact.margin)
        generations = (fact.baseline_generation, fact.candidate_generation)
        record = records.get(fact.number) or SavedComparison(
            fact.number,
            terms,
            generations,
            ended=ended.get(fact.number, inf),
            at=fact.at,
            begun=fact.seq,
            regrades=(fact.baseline_regrades, fact.candidate_regrades),
        )
        records[fact.number] = record.with_plan(fact)
    return list(records.values())


def next_record(
    session: Session, arena: Arena, ledger: Ledger, terms: ComparisonTerms, everything: bool = False
) -> SavedComparison:
    """The unfinished comparison that goes on, or else a new one, in which the candidate answers afresh."""
    records, interrupted = saved_records(session), None
    for record in reversed(records):
        # Since then, one of the two models may have new weights.
        if record.ended < inf and record.terms.candidate in terms[:2]:
            break
        if record.terms == terms:
            if record.begun < ledger.panel_since():
                interrupted = record.generations[1]
            elif everything or not gather(session, ledger, record).settled:
                return record
            break
    number = len(records) + 1
    generations = (pair for each in records for pair in zip(each.terms[:2], each.generations, strict=True))
    latest = max((generation for model, generation in generations if model == terms.baseline), default=0)
    as_used = is_asked_as_used(session.prompts(), arena.spec(terms.baseline).system_prompt)
    asked_otherwise = as_used and _was_asked_as_in_games(arena, records, terms.baseline, latest)
    stale = not _are_twins(arena, terms) and (
        asked_otherwise or _is_stale(session, arena, ledger, terms.baseline, latest)
    )
    regraded = latest if not stale and _has_old_grades(ledger, terms.baseline, latest) else None
    baseline = number if stale or regraded is not None else latest
    return SavedComparison(
        number, terms, (baseline, number), at=time.time(), regrades=(regraded, interrupted)
    )


def asks_as_in_games(arena: Arena, records: Sequence[SavedComparison], record: SavedComparison) -> bool:
    """Whether a comparison gives even a model with a system prompt the instructions of a game.

    It does so if the baseline cannot be asked again, and the baseline's saved answers had those instructions.
    """
    saved = record.generations[0] if record.regrades[0] is None else record.regrades[0]
    if saved == record.number or not _are_twins(arena, record.terms):
        return False
    return _was_asked_as_in_games(arena, records, record.terms.baseline, saved)


def _was_asked_as_in_games(
    arena: Arena, records: Sequence[SavedComparison], model: str, generation: int
) -> bool:
    """Whether a model's answers of one generation were asked for with the instructions of a game."""
    if generation == 0:
        return model in arena.players
    return asks_as_in_games(arena, records, records[generation - 1])


def regraded_generations(session: Session, record: SavedComparison, side: int) -> list[int]:
    """Those whose replies a side's generation takes over, the latest first."""
    sources = {
        (model, generation): source
        for each in (*saved_records(session), record)
        for model, generation, source in zip(each.terms[:2], each.generations, each.regrades, strict=True)
        if source is not None
    }
    model, chain = record.terms[:2][side], [record.generations[side]]
    while (model, chain[-1]) in sources and sources[model, chain[-1]] < chain[-1]:
        chain.append(sources[model, chain[-1]])
    return chain[1:]


def _has_old_grades(ledger: Ledger, model: str, generation: int) -> bool:
    """Whether an earlier panel graded any of these answers."""
    since = ledger.panel_since()
    in_play = (each.seq for each in ledger.rounds if each.answerer == model and not generation)
    later = (each.seq for each in ledger.answers_by(model, generation))
    return any(seq < since for seq in (*in_play, *later))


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


def _are_twins(arena: Arena, terms: ComparisonTerms) -> bool:
    return arena.spec(terms.baseline).is_called_like(arena.spec(terms.candidate))


def only_questions(
    session: Session, arena: Arena, ledger: Ledger, record: SavedComparison
) -> set[QuestionId]:
    """If a call to the baseline would now reach the candidate, those that it answered before. Else none."""
    if not _are_twins(arena, record.terms):
        return set()
    model, cut = record.terms.baseline, _prompts_cut(session, ledger)
    generations = (record.generations[0], *regraded_generations(session, record, 0))
    # `results_of` leaves out right answers that wait for the panel, and a choice by result would be biased.
    given = (each for generation in generations for each in ledger.answers_by(model, generation))
    return {each.question_id for each in given if each.seq < record.begun}.union(
        *(results_of(ledger, model, each, cut, record.begun) for each in generations)
    )


def _prompts_cut(session: Session, ledger: Ledger) -> set[QuestionId]:
    if not any(unanswered(ledger)):
        return set()
    calls = session.facts(CallEnded, "ending = 'prompt_cut' AND purpose = 'answer'")
    return {call.question_id for call in calls}


def gather(session: Session, ledger: Ledger, record: SavedComparison) -> PairedResults:
    cut = _prompts_cut(session, ledger)
    # One that a new panel cut short stays as it was.
    changes = (each.seq for each in ledger.retirements if each.judged and each.seq > record.begun)
    replaced = min(changes, default=inf)
    baseline, candidate = (
        results_of(ledger, model, generation, cut, min(record.ended, replaced))
        for model, generation in zip(record.terms[:2], record.generations, strict=True)
    )
    return PairedResults(record.terms, record.design, baseline, candidate, frozenset(struck(ledger)))


def extension(session: Session, arena: Arena, ledger: Ledger, record: SavedComparison) -> Design:
    """The questions that the comparison may use and does not have yet, with their looks."""
    terms, design, cost = record.terms, record.design, 0.0
    questions = validated_questions(session, ledger)
    items = choose_questions(ledger, questions, sides(arena, terms), arena.seed, design.items)
    if only := only_questions(session, arena, ledger, record):
        items = [item for item in items if item.id in only]
    if not items:
        return Design()
    if not design.items:
        # An earlier panel's grades still say where to ask.
        generations = (record.generations[0], *regraded_generations(session, record, 0))
        known = ChainMap(*(results_of(ledger, terms.baseline, each) for each in generations))
        # The order that chose the saved answers cannot choose among the rest: it would meet only those
        # strata that it drew slowly. Until an answer is added, comparisons share one order.
        seed = arena.seed, terms.baseline, generations, sum(map(len, known.maps))
        items, cost = stratified(shuffled(items, seed), known)
    looks = plan_looks(terms.margin, len(design.items) + len(items), design.looks, cost)
    return Design(tuple(items), tuple(looks))


def sides(arena: Arena, terms: ComparisonTerms) -> dict[str, Side]:
    """The two models, and any other name under which one of them plays or judges."""
    known: dict[object, Side] = {
        arena.spec(terms.candidate).identity: "candidate",
        arena.spec(terms.baseline).identity: "baseline",
    }
    names = (*arena.names, *arena.models)
    others = {name: side for name in names if (side := known.get(arena.spec(name).identity))}
    return {**others, terms.baseline: "baseline", terms.candidate: "candidate"}


def fairness_flags(session: Session, arena: Arena, ledger: Ledger, record: SavedComparison) -> Iterator[str]:
    terms = record.terms
    if _are_twins(arena, terms):
        twins = f"{arena.label(terms.baseline)} is called exactly as {arena.label(terms.candidate)} is"
        if only_questions(session, arena, ledger, record):
            yield (
                f"{twins}, so a new answer from it would be the candidate's. Only the questions that it had "
                "already answered are used. To use all, serve the baseline under a model id of its own."
            )
        else:
            yield f"{twins}, so this tests one model against itself."
    if books := arena.book_note(terms[:2]):
        yield books
    for name, side in sides(arena, terms).items():
        if name in arena.judges:
            yield (
                f"The {side}, {arena.label(name)}, sits on the panel. It could veto questions that it would "
                "miss, and it grades its own answers, so the result may lean its way."
            )


def comparison(session: Session, arena: Arena, ledger: Ledger, record: SavedComparison) -> Comparison:
    evidence = gather(session, ledger, record)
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
    flags = [*fairness_flags(session, arena, ledger, record), *changed]
    if record.regrades != (None, None):
        flags.append("The panel has changed, so the new one graded the saved replies again.")
    if dispute := shortcut_note(ledger, record.ended):
        flags.append(dispute)
    return describe(ledger.subject, record, evidence, arena.label, texts, flags)
