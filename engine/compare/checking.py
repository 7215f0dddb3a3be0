"""Checking the saved results that a comparison relies on, before it begins and after each look."""

from dataclasses import replace
from statistics import fmean

from livingarena.engine.calls.context import RunContext
from livingarena.engine.compare.evidence import SavedComparison
from livingarena.engine.compare.history import saved_gaps
from livingarena.engine.play.drift import answers_changed, grades_changed
from livingarena.engine.rules.bank import AS_FIRST_GRADED
from livingarena.engine.rules.facts import ComparisonNoted, SampleBegun

_STRAY_GAPS = 0.005
"""If more of a baseline's answers are gaps that a second try fills, all of its answers are asked for again.
A second chance at its misses alone would flatter it."""


async def check(run: RunContext, record: SavedComparison) -> SavedComparison:
    """Watches the two models and the panel, and tests what is saved of each. Raises `Halt`."""
    bank, versions, label = run.ledger.bank, run.versions, run.arena.label
    baseline, candidate = record.terms.models
    endpoint = run.endpoints.get(baseline)
    is_down = endpoint and not endpoint.replies and (endpoint.stopped or endpoint.trouble)
    if is_down and not record.unchecked and bank.answered(baseline, record.baseline_sample):
        record = replace(record, unchecked="it did not reply to a trial call", check_sample=None)
    versions.watch(baseline, record.baseline_sample, frozen=bool(record.unchecked))
    versions.watch(candidate, record.candidate_sample)
    versions.watch_panel()
    await run.journal.committed()

    graded = [
        result
        for model in (baseline, candidate)
        for result in bank.results(model, versions.sample(model)).values()
    ]
    if graded and run.arena.judges:
        await grades_changed(run, graded, occasion=len(bank.samples))
    if not record.unchecked and _may_have_drifted(run, baseline):
        changed, sample = await answers_changed(run, baseline, record.number)
        if not changed:
            record = replace(record, check_sample=record.check_sample or sample.number)
            _note(
                run,
                record,
                f"Some saved answers of {label(baseline)} were asked for again, and showed no change.",
            )
    if _may_have_drifted(run, candidate):
        await answers_changed(run, candidate, record.number)
    return keep_current(run, record)


def _may_have_drifted(run: RunContext, model: str) -> bool:
    """Whether a model has saved answers that it might no longer give. A file's version shows every change."""
    has_answers = bool(run.ledger.bank.answered(model, run.versions.sample(model)))
    return has_answers and not run.arena.spec(model).recorded


def keep_current(run: RunContext, record: SavedComparison) -> SavedComparison:
    """The comparison with the samples and the panel that are up to date now."""
    bank, (baseline, candidate) = run.ledger.bank, record.terms.models
    if (retried := _gaps_were_filled(run, record)) and run.versions.sample(
        baseline
    ) == record.baseline_sample:
        run.versions.outdate(baseline, "its saved gaps were filled on a second try", retried)
    now = replace(
        record,
        baseline_sample=run.versions.sample(baseline),
        candidate_sample=run.versions.sample(candidate),
        panel=bank.panel,
    )
    for model, sample in now.samples.items():
        if sample != record.samples[model]:
            why = next(s.why for s in bank.samples if (s.model, s.number) == (model, sample) and s.why)
            _note(run, record, f"{why} Its saved answers were out of date, so it answered afresh.")
    return now if now.baseline_sample == record.baseline_sample else replace(now, check_sample=None)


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
