"""Checking the saved results that a comparison relies on, from its start to its verdict."""

from dataclasses import replace
from statistics import fmean

from livingarena.engine.calls.context import RunContext
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.history import saved_gaps
from livingarena.engine.compare.saved import SavedComparison
from livingarena.engine.play.drift import (
    QUICK_CHECK,
    answers_changed,
    answers_to_check,
    begin_check,
    flips_persist,
    grades_changed,
    grades_to_check,
)
from livingarena.engine.rules.bank import AS_FIRST_GRADED
from livingarena.engine.rules.facts import ComparisonNoted, SampleBegun
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import QuestionId

_STRAY_GAPS = 0.005
"""The largest share of a baseline's saved results that may be unanswered or ungraded, yet right on a retry.

Above it, the baseline answers everything again, since a second chance at only its misses would flatter it.
"""
_HARMFUL_DIRECTIONS = {"held": 1, "regressed": -1, "inconclusive": 0}
"""For each verdict, the direction of a change in the baseline's accuracy that would make the verdict wrong.
"""
_PANEL = ""
"""The name that stands for the judges in the set of models whose saved results have been re-checked."""


async def check(run: RunContext, record: SavedComparison) -> SavedComparison:
    """Checks the saved answers of both models before more are paid for, and returns the updated record.

    It also begins to watch the versions of the models and the panel. The baseline gets only a quick test
    here, since `verify` tests it again. Raises `Halt`.
    """
    bank, versions = run.ledger.bank, run.versions
    baseline, candidate = record.terms.models
    endpoint = run.endpoints.get(baseline)
    is_down = endpoint and not endpoint.replies and (endpoint.stopped or endpoint.trouble)
    if is_down and not record.unchecked and bank.answered(baseline, record.baseline_sample):
        record = replace(record, unchecked="it did not reply to a trial call")
        record = replace(record, repeatable="candidate" if record.repeatable == "both" else record.repeatable)
    versions.watch(baseline, record.baseline_sample, frozen=bool(record.unchecked))
    versions.watch(candidate, record.candidate_sample)
    versions.watch_panel()
    await run.journal.committed()

    if not record.unchecked and _may_have_drifted(run, baseline):
        sample = begin_check(run, baseline, record.number)
        if not await answers_changed(run, baseline, sample, QUICK_CHECK):
            record = replace(record, check_sample=sample.number)
    if _may_have_drifted(run, candidate):
        saved = len(bank.answered(candidate, versions.sample(candidate)))
        await answers_changed(run, candidate, begin_check(run, candidate, record.number), recheck_size(saved))
    return keep_current(run, record)


def recheck_size(saved: int) -> int:
    """How many of a candidate's `saved` answers are asked for again when a stopped comparison goes on."""
    return min(saved, max(48, saved // 5))


async def verify(
    run: RunContext, record: SavedComparison, evidence: PairedResults, started: int, tested: set[str]
) -> bool:
    """Tests the saved grades and answers behind a verdict, for a change that would make the verdict wrong.

    The tests come last, so that their size can follow the comparison's, and so that they notice a change
    during it. `started` is the sequence number at which the run began. A model or panel in `tested` is
    skipped, and one that has changed is added to it, so that one which never stops changing cannot keep a run
    going. Returns whether saved answers of the baseline were tested and passed. Raises `Halt`.
    """
    if evidence.futile:
        return False
    bank, (baseline, candidate) = run.ledger.bank, record.terms.models
    way = _HARMFUL_DIRECTIONS[evidence.verdict]
    old, new = (list(bank.results(model, record.samples[model]).values()) for model in (baseline, candidate))
    if _PANEL not in tested:
        size = grades_to_check(len(_gradings(new) - _gradings(old)) * evidence.samples)
        for results, harmful in ((old, way), (new, -way)):
            earlier = [result for result in results if result.graded.seq <= started]
            if earlier and await grades_changed(run, earlier, size, harmful):
                tested.add(_PANEL)
                return False

    async def test(model: str, sample: int, first: int, way: int) -> bool:
        if model in tested:
            return False
        changed = await answers_changed(run, model, bank.sample(model, sample), first, way)
        tested.update([model] if changed else [])
        return changed

    if evidence.samples > 1:
        # The further samples are fresh answers to every question, so these tests need no call.
        last = record.sample(candidate, evidence.samples - 1)
        changed = await test(baseline, record.sample(baseline, 1), len(old), way)
        await test(candidate, last, len(new), 0)
    elif record.check_sample is not None:
        changed = await test(baseline, record.check_sample, answers_to_check(evidence.used), way)
    else:
        return False
    return record.check_sample is not None and not changed


def note_unchanged(run: RunContext, record: SavedComparison) -> None:
    label = run.arena.label(record.terms.baseline)
    _note(
        run,
        record,
        f"Some saved answers of {label} were asked for again, and showed no change beyond chance.",
    )


async def verify_flips(run: RunContext, record: SavedComparison, tested: set[str]) -> None:
    """Tests the baseline once more, on every fresh answer that it gave. `verify` explains `tested`."""
    baseline = record.terms.baseline
    if baseline in tested or record.check_sample is None:
        return
    fresh = [record.check_sample, *(old for old, _ in record.repeats)]
    if await flips_persist(run, baseline, fresh, record.number):
        tested.add(baseline)


def _gradings(results: list[Result]) -> set[tuple[QuestionId, int]]:
    """The replies that the judges graded, each as its question and its digest."""
    judged = (r for r in results if r.graded.result in ("correct", "wrong") and not r.graded.shortcut)
    return {(result.question.id, result.graded.reply) for result in judged}


def _may_have_drifted(run: RunContext, model: str) -> bool:
    """Whether a model has saved answers that it might no longer give.

    This is never so for answers that are read from a file, since the file's version shows every change.
    """
    has_answers = bool(run.ledger.bank.answered(model, run.versions.sample(model)))
    return has_answers and not run.arena.spec(model).recorded


def keep_current(run: RunContext, record: SavedComparison) -> SavedComparison:
    """Returns a comparison's record updated to the models' current answers and the current judges.

    Any change is saved as a note on the comparison.
    """
    bank, (baseline, candidate) = run.ledger.bank, record.terms.models
    is_current = run.versions.sample(baseline) == record.baseline_sample
    if is_current and (retried := _gaps_were_filled(run, record)):
        run.versions.outdate(baseline, "its saved gaps were filled on a second try", retried)
    now = record.on(run.versions.sample(baseline), run.versions.sample(candidate), bank.panel)
    for model, sample in now.samples.items():
        if sample != record.samples[model]:
            why = next(s.why for s in bank.samples if (s.model, s.number) == (model, sample) and s.why)
            _note(run, record, f"{why} Its saved answers were out of date, so it answered afresh.")
    if now.panel != record.panel:
        note_regrading(run, now)
    return now


def note_regrading(run: RunContext, record: SavedComparison) -> None:
    """Adds a note if the comparison uses saved replies of the baseline that only an earlier panel graded."""
    bank, baseline = run.ledger.bank, record.terms.baseline
    first, now = (bank.results(baseline, record.baseline_sample, panel) for panel in (AS_FIRST_GRADED, None))
    waiting = (first[id] for id, _ in record.design.keyed if id in first and id not in now)
    if any(result.graded.panel != record.panel for result in waiting):
        why = next((seated.why for seated in reversed(bank.panels) if seated.why), "The panel is a new one.")
        _note(run, record, f"{why} It graded the saved replies again.")


def _gaps_were_filled(run: RunContext, record: SavedComparison) -> SampleBegun | None:
    """Returns the baseline's retry of its unanswered or ungraded questions, if too many were then right."""
    if record.check_sample is None:
        return None
    bank, baseline = run.ledger.bank, record.terms.baseline
    saved, again = (bank.results(baseline, n) for n in (record.baseline_sample, record.check_sample))
    gaps = saved_gaps(bank, record, saved)
    retried = [1 if again[id].graded.result == "correct" else 0 for id in gaps if id in again]
    if retried and fmean(retried) * len(gaps) > _STRAY_GAPS * len(saved):
        return bank.sample(baseline, record.check_sample)
    return None


def _note(run: RunContext, record: SavedComparison, note: str) -> None:
    run.save(ComparisonNoted(record.number, note))
