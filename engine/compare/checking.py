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
    grades_changed,
    grades_to_check,
)
from livingarena.engine.rules.bank import AS_FIRST_GRADED, Result
from livingarena.engine.rules.facts import ComparisonNoted, SampleBegun
from livingarena.engine.rules.types import QuestionId

_STRAY_GAPS = 0.005
"""If more of a baseline's answers are gaps that a second try fills, all of its answers are asked for again.
A second chance at its misses alone would flatter it."""
_WAYS = {"held": 1, "regressed": -1, "inconclusive": 0}
"""For each verdict, the way in which a change in the baseline's results would make it wrong."""
_PANEL = ""
"""What stands for the panel among the names of the models that have been tested."""


async def check(run: RunContext, record: SavedComparison) -> SavedComparison:
    """Watches the two models and the panel, and tests the saved answers before more are paid for.

    The baseline gets only a quick test here, since `verify` has another. Raises `Halt`.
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
    """How many of a stopped candidate's answers are checked at first. It may well have new weights."""
    return min(saved, max(48, saved // 5))


async def verify(
    run: RunContext, record: SavedComparison, evidence: PairedResults, started: int, tested: set[str]
) -> None:
    """Tests the grades and answers behind a verdict, for a change that would make that verdict wrong.

    The tests come last so that their size can follow the comparison's, and so that they see a change in its
    midst. The run began at the fact `started`. A model or panel in `tested` is passed over, and any that
    has changed is added, so one that never stops changing cannot keep a run going. Raises `Halt`.
    """
    if evidence.futile:
        return
    bank, (baseline, candidate), way = run.ledger.bank, record.terms.models, _WAYS[evidence.verdict]
    old, new = (list(bank.results(model, record.samples[model]).values()) for model in (baseline, candidate))
    if _PANEL not in tested:
        size = grades_to_check(len(_gradings(new) - _gradings(old)) * evidence.samples)
        for results, harmful in ((old, way), (new, -way)):
            earlier = [result for result in results if result.graded.seq <= started]
            if earlier and await grades_changed(run, earlier, size, harmful):
                tested.add(_PANEL)
                return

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
        return
    if record.check_sample is not None and not changed:
        label = run.arena.label(baseline)
        _note(run, record, f"Some saved answers of {label} were asked for again, and showed no change.")


def _gradings(results: list[Result]) -> set[tuple[QuestionId, int]]:
    """The replies that the judges graded, each as its question and its digest."""
    judged = (r for r in results if r.graded.result in ("correct", "wrong") and not r.graded.shortcut)
    return {(result.question.id, result.graded.reply) for result in judged}


def _may_have_drifted(run: RunContext, model: str) -> bool:
    """Whether a model has saved answers that it might no longer give. A file's version shows every change."""
    has_answers = bool(run.ledger.bank.answered(model, run.versions.sample(model)))
    return has_answers and not run.arena.spec(model).recorded


def keep_current(run: RunContext, record: SavedComparison) -> SavedComparison:
    """The comparison with the samples and the panel that are up to date now."""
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
    """Says so if the baseline has saved replies that an earlier panel graded."""
    bank, baseline = run.ledger.bank, record.terms.baseline
    first, now = (bank.results(baseline, record.baseline_sample, panel) for panel in (AS_FIRST_GRADED, None))
    if any(result.graded.panel != record.panel and id not in now for id, result in first.items()):
        why = next((seated.why for seated in reversed(bank.panels) if seated.why), "The panel is a new one.")
        _note(run, record, f"{why} It graded the saved replies again.")


def _gaps_were_filled(run: RunContext, record: SavedComparison) -> SampleBegun | None:
    """The sample in which the baseline's gaps were asked again, if too many of them turned out right."""
    if record.check_sample is None:
        return None
    bank, baseline = run.ledger.bank, record.terms.baseline
    saved, again = (bank.results(baseline, n) for n in (record.baseline_sample, record.check_sample))
    gaps = saved_gaps(bank, record, saved)
    retried = [again[id].graded.result == "correct" for id in gaps if id in again]
    if retried and fmean(retried) * len(gaps) > _STRAY_GAPS * len(saved):
        return bank.sample(baseline, record.check_sample)
    return None


def _note(run: RunContext, record: SavedComparison, note: str) -> None:
    run.save(ComparisonNoted(record.number, note))
