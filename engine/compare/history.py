"""A session's comparisons, worked out from what it holds, with no call."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from livingarena.engine.compare.evidence import ComparisonTerms, Design, PairedResults, SavedComparison
from livingarena.engine.compare.looks import plan_looks
from livingarena.engine.compare.questions import choose_questions
from livingarena.engine.compare.results import Comparison, Item, Side
from livingarena.engine.compare.sampling import shuffled, stratified
from livingarena.engine.compare.wording import describe
from livingarena.engine.config.arena import Arena
from livingarena.engine.prompts import is_asked_as_used
from livingarena.engine.rules.bank import AS_FIRST_GRADED, Bank, Result
from livingarena.engine.rules.facts import (
    AnswerGiven,
    CallEnded,
    ComparisonEnded,
    ComparisonNoted,
    ComparisonPlanned,
    PassagesDealt,
)
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.analyses import shortcut_note
from livingarena.engine.sessions.reader import Session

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
        record = records.get(fact.number) or SavedComparison(
            fact.number, terms, 0, 0, 0, ended=ended.get(fact.number, inf), at=fact.at
        )
        records[fact.number] = record.with_plan(fact)
    return list(records.values())


def next_record(
    session: Session, arena: Arena, ledger: Ledger, terms: ComparisonTerms, everything: bool = False
) -> SavedComparison:
    """The unfinished comparison that goes on, or else a new one, in which the candidate answers afresh."""
    records, bank = saved_records(session), ledger.bank
    panel = bank.panel if bank.panels else sum(retirement.judged for retirement in ledger.retirements)
    for record in reversed(records):
        # Since then, one of the two models may have new weights.
        if record.ended < inf and record.terms.candidate in terms.models:
            break
        if record.terms == terms:
            if everything or record.panel != panel or not gather(ledger, record).settled:
                return replace(record, panel=panel)
            break
    fresh = 1 + max((len(records), *(sample.number for sample in bank.samples)))
    latest = max((sample.number for sample in bank.samples if sample.model == terms.baseline), default=0)
    as_used = is_asked_as_used(session.prompts(), arena.spec(terms.baseline).system_prompt)
    asked_otherwise = as_used and _was_asked_as_in_games(arena, records, terms.baseline, latest)
    stale = not _are_twins(arena, terms) and (
        asked_otherwise or _is_stale(session, arena, ledger, terms.baseline, latest)
    )
    return SavedComparison(
        len(records) + 1, terms, fresh + 1 if stale else latest, fresh, panel, at=time.time()
    )


def asks_as_in_games(arena: Arena, records: Sequence[SavedComparison], record: SavedComparison) -> bool:
    """Whether a comparison gives even a model with a system prompt the instructions of a game.

    It does so if the baseline cannot be asked again, and the baseline's saved answers had those instructions.
    """
    twins = _are_twins(arena, record.terms)
    return twins and _was_asked_as_in_games(arena, records, record.terms.baseline, record.baseline_sample)


def _was_asked_as_in_games(arena: Arena, records: Sequence[SavedComparison], model: str, sample: int) -> bool:
    """Whether a model's answers of one sample were asked for with the instructions of a game."""
    if sample == 0:
        return model in arena.players
    return any(asks_as_in_games(arena, records, r) for r in records if r.candidate_sample == sample)


def _is_stale(session: Session, arena: Arena, ledger: Ledger, model: str, sample: int) -> bool:
    """Whether a baseline's saved answers show a fault that may have been mended since.

    It then answers all questions again, since a second chance at its misses alone would flatter it.
    """
    results = Counter(result.grade for result in ledger.bank.results(model, sample, AS_FIRST_GRADED).values())
    if results["undecided"] > _STRAY_GAPS * results.total() or 2 * results["no_answer"] > results.total():
        return True
    where = "model = ? AND sample = ? AND purpose = 'answer' AND ending = 'truncated'"
    caps = [call.max_tokens for call in session.facts(CallEnded, where, model, sample)]
    return bool(results["no_answer"] and caps) and max(caps) < 2 * arena.spec(model).token_cap


def _are_twins(arena: Arena, terms: ComparisonTerms) -> bool:
    return arena.spec(terms.baseline).is_called_like(arena.spec(terms.candidate))


def only_questions(arena: Arena, ledger: Ledger, record: SavedComparison) -> set[QuestionId]:
    """If a call to the baseline would now reach the candidate, the questions that it answered before."""
    if not _are_twins(arena, record.terms):
        return set()
    return ledger.bank.as_of(record.begun).answered(record.terms.baseline, record.baseline_sample)


def paired_results(
    bank: Bank, record: SavedComparison
) -> tuple[dict[QuestionId, Result], dict[QuestionId, Result]]:
    """The results of the baseline and of the candidate that a comparison relies on."""
    baseline = bank.results(record.terms.baseline, record.baseline_sample, record.panel)
    return baseline, bank.results(record.terms.candidate, record.candidate_sample, record.panel)


def gather(ledger: Ledger, record: SavedComparison) -> PairedResults:
    """The two models' grades as they stood when the comparison ended, or stand now."""
    bank = ledger.bank.as_of(record.ended)
    baseline, candidate = (
        {id: result.grade for id, result in results.items()} for results in paired_results(bank, record)
    )
    left_out = {question.id for question in bank.struck()}
    left_out.update(id for id, question in bank.questions.items() if question.status != "valid")
    return PairedResults(record.terms, record.design, baseline, candidate, frozenset(left_out))


def extension(session: Session, arena: Arena, ledger: Ledger, record: SavedComparison) -> Design:
    """The questions that the comparison may use and does not have yet, with their looks."""
    terms, design, cost = record.terms, record.design, 0.0
    aimed = {deal.question_id for deal in session.facts(PassagesDealt, "aimed")}
    items = choose_questions(ledger, sides(arena, terms), arena.seed, aimed, design.items)
    if only := only_questions(arena, ledger, record):
        items = [item for item in items if item.id in only]
    if not items:
        return Design()
    if not design.items:
        # An earlier panel's grades still say where to ask.
        panels = (AS_FIRST_GRADED, record.panel)
        results = (ledger.bank.results(terms.baseline, record.baseline_sample, panel) for panel in panels)
        known = {id: result.grade for by_panel in results for id, result in by_panel.items()}
        # The order that chose the saved answers cannot choose among the rest: it would meet only those
        # strata that it drew slowly. Until an answer is added, comparisons share one order.
        seed = arena.seed, terms.baseline, (record.baseline_sample,), len(known)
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


def fairness_flags(arena: Arena, ledger: Ledger, record: SavedComparison) -> Iterator[str]:
    terms = record.terms
    if _are_twins(arena, terms):
        twins = f"{arena.label(terms.baseline)} is called exactly as {arena.label(terms.candidate)} is"
        if only_questions(arena, ledger, record):
            yield (
                f"{twins}, so a new answer from it would be the candidate's. Only the questions that it had "
                "already answered are used. To use all, serve the baseline under a model id of its own."
            )
        else:
            yield f"{twins}, so this tests one model against itself."
    if books := arena.book_note(terms.models):
        yield books
    for name, side in sides(arena, terms).items():
        if name in arena.judges:
            yield (
                f"The {side}, {arena.label(name)}, sits on the panel. It could veto questions that it would "
                "miss, and it grades its own answers, so the result may lean its way."
            )


def comparison(session: Session, arena: Arena, ledger: Ledger, record: SavedComparison) -> Comparison:
    def texts(item: Item) -> tuple[str, str, str, str, str]:
        attempt = session.attempt(item.id, record.candidate_sample, record.last_seq)
        session.read_into(attempt, item.id, (AnswerGiven,), "sample = ?", record.baseline_sample)
        asked = attempt.question
        assert asked
        old, new = (
            given.text if (given := attempt.answers.get(side)) else "" for side in record.samples.items()
        )
        return asked.question, asked.gold, old, new, asked.source

    changed = (
        f"{arena.label(name)} replied as more than one version: {', '.join(versions)}."
        for name, sample in record.samples.items()
        if len(versions := session.versions("purpose = 'answer' AND sample = ?", sample).get(name, ())) > 1
    )
    checks = dict.fromkeys(
        noted.note for noted in session.facts(ComparisonNoted, "number = ?", record.number)
    )
    flags = [*fairness_flags(arena, ledger, record), *changed, *checks]
    if dispute := shortcut_note(ledger.bank.as_of(record.ended).dispute(record.panel)):
        flags.append(dispute)
    return describe(ledger.subject, record, gather(ledger, record), arena.label, texts, flags)
