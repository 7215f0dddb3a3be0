"""A session's comparisons, worked out from what it holds, with no call."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from math import inf

from livingarena.engine.compare.evidence import HARDLY_EVER, Grades, PairedResults
from livingarena.engine.compare.fixes import weaknesses_checked
from livingarena.engine.compare.questions import choose_questions
from livingarena.engine.compare.results import Comparison, Item, Side
from livingarena.engine.compare.reviews import Reviews
from livingarena.engine.compare.sampling import shuffled, stratified
from livingarena.engine.compare.saved import ComparisonTerms, Design, SavedComparison
from livingarena.engine.compare.wording import describe
from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.bank import AS_FIRST_GRADED, Bank
from livingarena.engine.rules.facts import (
    AnswerGiven,
    ComparisonEnded,
    ComparisonNoted,
    ComparisonPlanned,
    PassagesDealt,
)
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import Grade, QuestionId
from livingarena.engine.sessions.analyses import shortcut_note
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import question_name
from livingarena.engine.text import counted

_GAPS = ("no_answer", "undecided")
_FEWEST_TO_TELL = 20
_STOCK_ODDS = 4
"""A threshold for deciding that a baseline gives one stock reply whatever it is asked.

Its commonest reply is a stock one if the times that it is wrong exceed this multiple of the times that other
replies are right.
"""
_EARLIER_SAMPLES = 6
"""How many of the latest samples help to predict each question."""


def comparisons(session: Session, upto: int | None = None, last: int | None = None) -> list[Comparison]:
    """The comparisons that have a result, oldest first: all, or the `last` few up to the number `upto`."""
    numbers = [number for number in comparison_numbers(session) if upto is None or number <= upto]
    return list(islice(_with_results(session, numbers[::-1]), last))[::-1]


def latest_comparison(session: Session, terms: ComparisonTerms) -> Comparison | None:
    """The latest comparison that has a result and these `terms`: the same two models, margin and scope."""
    return next(_with_results(session, comparison_numbers(session, terms)[::-1]), None)


def _with_results(session: Session, numbers: Sequence[int]) -> Iterator[Comparison]:
    """Works out these comparisons one by one, and skips any that has no pair of answers yet."""
    if numbers:
        ledger = session.ledger(with_comparisons=True)
        records = (record for number in numbers for record in saved_records(session, [number]))
        found = (comparison(session, session.arena, ledger, record) for record in records)
        yield from (result for result in found if result.difference.n or result.undecided)


def comparison_numbers(session: Session, terms: ComparisonTerms | None = None) -> list[int]:
    """The numbers of the session's comparisons, in order.

    With `terms`, only the comparisons with those two models, that margin and that scope are included.
    """
    where = "baseline = ? AND candidate = ? AND margin = ? AND scope = ?" if terms else "1"
    query = f"SELECT DISTINCT number FROM comparisons WHERE {where} ORDER BY number"
    return [number for (number,) in session.rows(query, *terms or ())]


def latest_record(session: Session) -> SavedComparison | None:
    """The comparison that was begun last, whether or not it has a result."""
    return next(iter(saved_records(session, comparison_numbers(session)[-1:])), None)


def saved_records(session: Session, numbers: Iterable[int] | None = None) -> list[SavedComparison]:
    """The comparisons with these numbers as the session holds them, or all of them, oldest first."""
    where = "1" if numbers is None else f"number IN ({', '.join(map(str, numbers))})"
    ended = {fact.number: fact.seq for fact in session.facts(ComparisonEnded, where)}
    records: dict[int, SavedComparison] = {}
    for fact in session.facts(ComparisonPlanned, where):
        terms = ComparisonTerms(fact.baseline, fact.candidate, fact.margin, fact.scope)
        record = records.get(fact.number) or SavedComparison(
            fact.number, terms, 0, fact.candidate_sample, 0, ended=ended.get(fact.number, inf), at=fact.at
        )
        records[fact.number] = record.with_plan(fact)
    return list(records.values())


def are_twins(arena: Arena, terms: ComparisonTerms) -> bool:
    """Whether the baseline and the candidate are called alike, so that calling one reaches the other."""
    return arena.spec(terms.baseline).is_called_like(arena.spec(terms.candidate))


def only_questions(arena: Arena, ledger: Ledger, record: SavedComparison) -> set[QuestionId]:
    """The questions to which a comparison is limited since its baseline cannot be asked. Empty if it can."""
    baseline = record.terms.baseline
    if not (are_twins(arena, record.terms) or (baseline in arena.retired and baseline not in arena.judges)):
        return set()
    return ledger.bank.as_of(record.begun).answered(baseline, record.baseline_sample)


def saved_gaps(
    bank: Bank, record: SavedComparison, baseline: Mapping[QuestionId, Result]
) -> list[QuestionId]:
    """The questions whose baseline result, saved before this run, has no usable answer or grade."""
    if not (gaps := [id for id, result in baseline.items() if result.grade in _GAPS]):
        return []
    model = record.terms.baseline
    check = None if record.check_sample is None else bank.sample(model, record.check_sample)
    saved = bank.as_of(check.seq if check else record.begun).answered(model, record.baseline_sample)
    return [id for id in gaps if id in saved]


def paired_results(
    bank: Bank, record: SavedComparison
) -> tuple[dict[QuestionId, Result], dict[QuestionId, Result]]:
    """The results of the baseline and of the candidate that a comparison relies on.

    A saved gap of the baseline's counts only once it has been asked again, and then as it came out.
    """
    terms = record.terms
    baseline = bank.results(terms.baseline, record.baseline_sample, record.panel)
    if record.check_sample is not None:
        again = bank.results(terms.baseline, record.check_sample, record.panel)
        for id in saved_gaps(bank, record, baseline):
            del baseline[id]
            baseline |= {id: again[id]} if id in again else {}
    return baseline, bank.results(terms.candidate, record.candidate_sample, record.panel)


def gather(ledger: Ledger, record: SavedComparison, reviewed: bool = True) -> PairedResults:
    """Collects the two models' grades as they stood when the comparison ended, or as they stand now.

    Unless `reviewed`, they are the judges' own grades, and a struck question counts if both answered it.
    """
    bank = ledger.bank.as_of(record.ended)

    def as_graded(results: dict[QuestionId, Result]) -> dict[QuestionId, Result]:
        return results if reviewed else {id: Result(r.question, r.graded) for id, r in results.items()}

    old, new = map(as_graded, paired_results(bank, record))
    baseline, candidate = _grades(old), _grades(new)
    for id in saved_gaps(bank, record, old) if record.unchecked else ():
        baseline[id] = "undecided"
    left_out = {q.id for q in bank.struck() if reviewed or not (q.id in old and q.id in new)}
    left_out.update(id for id, question in bank.questions.items() if question.status != "valid")
    useless = _why_useless([result for id, result in old.items() if id not in left_out])
    repeats, varies_at = [], inf
    for repeat, samples in enumerate(record.repeats, 1):
        sides = zip(record.terms.models, samples, strict=True)
        old_again, new_again = (as_graded(bank.results(*side, record.panel)) for side in sides)
        repeats.append((_grades(old_again), _grades(new_again)))
        if _replies_differ(old, old_again) or _replies_differ(new, new_again):
            varies_at = min(varies_at, repeat)
    return PairedResults(
        record.terms,
        record.design,
        baseline,
        candidate,
        frozenset(left_out),
        useless,
        tuple(repeats),
        varies_at,
        record.repeatable,
        dict(zip(record.terms.models, (old, new), strict=True)),
    )


def _grades(results: Mapping[QuestionId, Result]) -> dict[QuestionId, Grade]:
    return {id: result.grade for id, result in results.items()}


def _replies_differ(first: Mapping[QuestionId, Result], again: Mapping[QuestionId, Result]) -> bool:
    return any(id in first and first[id].graded.reply != result.graded.reply for id, result in again.items())


def _why_useless(baseline: Sequence[Result]) -> str:
    """Why a baseline is too poor to compare with, as words to follow its name. Empty if it is not.

    It is too poor if it gives one stock reply to most questions, or is hardly ever right.
    """
    if not (replies := [result for result in baseline if result.grade not in _GAPS]):
        return ""
    # Declining is the right reply to every unanswerable question, so those say nothing of this.
    replies = [result for result in replies if result.question.kind != "unanswerable"] or replies
    [(reply, times)] = Counter(result.graded.reply for result in replies).most_common(1)
    usual_right = sum(1 for result in replies if result.correct and result.graded.reply == reply)
    right = sum(1 for result in replies if result.correct)
    # On questions of yes or no, a sound model may well say yes to most. It then also finds the other ones.
    is_stock = 2 * usual_right < times or _STOCK_ODDS * (right - usual_right) < times - usual_right
    # A bot that declines where it retrieved no answer is working, and is the usual baseline for a fix.
    unexplained = times - sum(
        1 for r in replies if r.graded.reply == reply and r.declined and r.cause == "retrieval"
    )
    if len(replies) >= _FEWEST_TO_TELL and 2 * unexplained > len(replies) and is_stock:
        return f"gave one and the same reply to {times:,} of {counted(len(replies), 'question')}"
    if right <= HARDLY_EVER * len(replies):
        return f"was right on only {right:,} of {counted(len(replies), 'question')}"
    return ""


def extension(session: Session, arena: Arena, ledger: Ledger, record: SavedComparison) -> Design:
    """The questions that the comparison may use and does not have yet, in the order in which they count."""
    terms, design = record.terms, record.design
    aimed = {deal.question_id for deal in session.facts(PassagesDealt, "aimed")}
    items = choose_questions(ledger, sides(arena, terms), arena.seed, aimed, design.items)
    if only := only_questions(arena, ledger, record):
        items = [item for item in items if item.id in only]
    if items and not design.items:
        # An earlier panel's grades still say where to ask.
        known: dict[QuestionId, Grade] = {}
        for panel in (AS_FIRST_GRADED, record.panel):
            known |= _grades(ledger.bank.results(terms.baseline, record.baseline_sample, panel))
        earlier = _earlier_grades(ledger.bank, record, len(items))
        in_part = [key for key, grades in earlier.items() if any(item.id not in grades for item in items)]
        # The order that chose the saved answers cannot choose among the rest: it would meet only those
        # strata that it drew slowly. Until such an answer is added, comparisons share one order.
        seed = arena.seed, terms.baseline, (record.baseline_sample,), len(known), *in_part
        items = stratified(shuffled(items, seed), known, list(earlier.values()))
    return Design(tuple(items))


def _earlier_grades(bank: Bank, record: SavedComparison, questions: int) -> dict[tuple[str, int], Grades]:
    """The grades of the latest samples that the comparison does not use, by model and number.

    A sample of under half of the questions predicts little. It is left out, so that the order can stay, and
    one night's failures are asked again on the next.
    """
    found: dict[tuple[str, int], Grades] = {}
    samples = dict.fromkeys((s.model, s.number) for s in reversed(bank.samples) if s.role != "check")
    for key in [key for key in samples if key not in record.samples.items()][:_EARLIER_SAMPLES]:
        if 2 * len(grades := _grades(bank.results(*key, AS_FIRST_GRADED))) >= questions:
            found[key] = grades
    return found


def sides(arena: Arena, terms: ComparisonTerms) -> dict[str, Side]:
    """Maps each name of the two compared models to "baseline" or "candidate".

    This includes any other name under which the same model plays or judges.
    """
    known: dict[object, Side] = {
        arena.spec(terms.candidate).identity: "candidate",
        arena.spec(terms.baseline).identity: "baseline",
    }
    names = (*arena.names, *arena.models)
    others = {name: side for name in names if (side := known.get(arena.spec(name).identity))}
    return {**others, terms.baseline: "baseline", terms.candidate: "candidate"}


def fairness_flags(arena: Arena, ledger: Ledger, record: SavedComparison) -> Iterator[str]:
    """Yields a sentence for each thing that may make the comparison unfair or unchecked."""
    terms = record.terms
    if are_twins(arena, terms):
        baseline, candidate = map(arena.label, terms.models)
        twins = f"{baseline} and {candidate} have the same address and settings"
        if arena.spec(terms.baseline).recorded:
            yield _about_one_file(arena, ledger, record)
        elif only_questions(arena, ledger, record):
            yield (
                f"{twins}, so only {baseline}'s saved answers are used, and they are unchecked. "
                "To use every question, serve the baseline under a model id of its own."
            )
        else:
            yield f"{twins}, so this tests one model against itself."
    elif record.unchecked:
        yield f"The saved answers of {arena.label(terms.baseline)} are unchecked, since {record.unchecked}."
    if terms.scope == "these" and record.repeatable != "both":
        yield (
            "One of the two models cannot be asked again, so its own randomness cannot be measured. The "
            "interval is therefore no narrower than with the default scope."
        )
    if books := arena.book_note(terms.models):
        yield books
    for name, side in sides(arena, terms).items():
        if name in arena.judges:
            yield (
                f"The {side}, {arena.label(name)}, sits on the panel. It could veto questions that it would "
                "miss, and it grades its own answers, so the result may lean its way."
            )


def _about_one_file(arena: Arena, ledger: Ledger, record: SavedComparison) -> str:
    baseline, candidate = map(arena.label, record.terms.models)
    if only_questions(arena, ledger, record):
        return (
            f"{baseline} names the same file as {candidate}, so its answers are those that the session saved."
        )
    return f"{baseline} names the same file as {candidate}, so this tests one file against itself."


def comparison(session: Session, arena: Arena, ledger: Ledger, record: SavedComparison) -> Comparison:
    """Works out a comparison's result from the session. `ledger` must include comparisons."""
    baseline, _ = paired_results(ledger.bank.as_of(record.ended), record)

    def texts(item: Item) -> tuple[str, str, str, str, str, str]:
        attempt = session.attempt(item.id, record.candidate_sample, record.last_seq)
        samples = {
            record.terms.baseline: baseline[item.id].graded.sample,
            record.terms.candidate: record.candidate_sample,
        }
        session.read_into(attempt, item.id, (AnswerGiven,), "sample = ?", samples[record.terms.baseline])
        asked = attempt.question
        assert asked
        old, new = (given.text if (given := attempt.answers.get(side)) else "" for side in samples.items())
        name = question_name(ledger.bank.questions[item.id])
        return name, asked.question, asked.gold, old, new, asked.source

    changed = (
        f"{arena.label(name)} replied as more than one version: {', '.join(versions)}."
        for name, sample in record.samples.items()
        if len(versions := session.versions("answer", sample).get(name, ())) > 1
    )
    checks = dict.fromkeys(
        noted.note for noted in session.facts(ComparisonNoted, "number = ?", record.number)
    )
    weaknesses = tuple(weaknesses_checked(session, arena, ledger, record))
    flags = [*(w.sentence for w in weaknesses), *fairness_flags(arena, ledger, record), *changed, *checks]
    if dispute := shortcut_note(ledger.bank.as_of(record.ended).dispute(record.panel)):
        flags.append(dispute)
    evidence = gather(ledger, record)
    reviews = Reviews.of(evidence, partial(gather, ledger, record, reviewed=False))
    described = describe(ledger.subject, record, evidence, arena.label, texts, flags, reviews)
    return replace(described, weaknesses=weaknesses)
