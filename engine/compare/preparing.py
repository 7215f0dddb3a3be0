"""Choosing the samples that a comparison will use, from all that can be known without a call."""

import time
from dataclasses import replace
from math import inf
from typing import NamedTuple

from livingarena.engine.compare.history import are_twins, comparison_numbers, gather, saved_records
from livingarena.engine.compare.saved import ComparisonTerms, SavedComparison
from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.readiness import check_models
from livingarena.engine.rules.facts import SampleBegun
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import Repeatable
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.samples import new_sample, version_of, was_cut_off
from livingarena.engine.sessions.versions import answerer_version


class Prepared(NamedTuple):
    """A comparison's record, with what must be saved before it starts."""

    record: SavedComparison
    """The unfinished comparison that is resumed, or else a new one."""
    samples: list[SampleBegun]
    """The samples that the comparison must begin."""
    notes: list[str]
    """Sentences that say what has put saved answers out of date."""


def prepare(
    session: Session, arena: Arena, ledger: Ledger, terms: ComparisonTerms, everything: bool
) -> Prepared:
    """Chooses the samples for a new or a resumed comparison, with no call.

    The baseline keeps its latest answers unless it has changed. The candidate answers afresh, unless a
    stopped comparison is resumed.
    """
    next_number, prompts = max(comparison_numbers(session), default=0) + 1, session.prompts()
    stopped = _stopped(session, ledger, terms, everything)
    if stopped and _has_new_questions(ledger, stopped):
        # The order of the questions is fixed, so new ones need a new comparison. It keeps the answers.
        stopped = replace(stopped, number=next_number, planned=(), topics=(), begun=inf, at=time.time())
    number = stopped.number if stopped else next_number
    bank, samples, notes = ledger.bank.as_of(inf), [], []

    def begin(sample: SampleBegun, note: str = "") -> int:
        bank.samples.append(sample)
        samples.append(sample)
        notes.extend([note] if note else [])
        return sample.number

    baseline, spec = bank.latest_sample(terms.baseline), arena.spec(terms.baseline)
    earlier = version_of(bank, terms.baseline, baseline)
    unchecked = _why_unchecked(arena, terms) if bank.answered(terms.baseline, baseline) else ""
    # The file that a twin names may hold the candidate's answers by now.
    keeps_saved = spec.recorded and are_twins(arena, terms) and bank.answered(terms.baseline, baseline)
    # A baseline that cannot be asked again may have had a game's instructions. The candidate then gets them
    # too.
    in_game = bool(unchecked and spec.system_prompt and earlier and earlier.instructions)
    version = answerer_version(spec, prompts, in_game, earlier)
    if earlier is None:
        begin(SampleBegun(time.time(), terms.baseline, 0, version.to_json(), "standing"))
    elif not (unchecked or keeps_saved) and (
        changes := version.changes_since(earlier, was_cut_off(bank, terms.baseline, baseline))
    ):
        why = f"{arena.label(terms.baseline)} is a new version, since {'; '.join(changes)}."
        stands = terms.baseline in arena.answerers
        version = replace(version, reported=())
        baseline = begin(
            new_sample(
                bank, terms.baseline, version, "standing" if stands else "fresh", 0 if stands else number, why
            ),
            f"{why} Its saved answers are out of date, so it answers afresh.",
        )

    reusable = stopped.candidate_sample if stopped else None
    if arena.spec(terms.candidate).recorded:
        # Reading a file again would give the same answers.
        reusable = bank.latest_sample(terms.candidate)
    earlier = None if reusable is None else version_of(bank, terms.candidate, reusable)
    version = answerer_version(arena.spec(terms.candidate), prompts, in_game, earlier)
    changes = version.changes_since(earlier, cut_off=True) if earlier else []
    if reusable is not None and earlier and not changes:
        candidate = reusable
    else:
        note = (
            f"{arena.label(terms.candidate)} answers afresh, since {'; '.join(changes)}." if changes else ""
        )
        candidate = begin(
            new_sample(bank, terms.candidate, replace(version, reported=()), "fresh", number), note
        )

    record = stopped or SavedComparison(number, terms, baseline, candidate, bank.panel, at=time.time())
    record = replace(
        record.on(baseline, candidate, bank.panel),
        check_sample=None,
        unchecked=unchecked,
        repeatable=_repeatable(arena, terms, unchecked),
        verified=False,
    )
    return Prepared(record, samples, notes)


def _repeatable(arena: Arena, terms: ComparisonTerms, unchecked: str) -> Repeatable:
    if arena.spec(terms.candidate).recorded:
        return "neither"
    return "candidate" if unchecked or arena.spec(terms.baseline).recorded else "both"


def _has_new_questions(ledger: Ledger, stopped: SavedComparison) -> bool:
    """Whether the session has gained questions since a comparison began, other than those written for it."""
    known = {id for id, _ in stopped.design.keyed}
    return any(
        question.seq > stopped.begun and question.ranks and question.status == "valid" and id not in known
        for id, question in ledger.bank.questions.items()
    )


def _stopped(
    session: Session, ledger: Ledger, terms: ComparisonTerms, everything: bool
) -> SavedComparison | None:
    """The latest comparison with these settings, if it was stopped before its end and can be resumed."""
    latest = max(comparison_numbers(session, terms), default=0)
    # If either model has since been the candidate of a comparison that ended, it may have new weights.
    ended = "comparisons JOIN comparisons_ended USING (number) WHERE number >= ? AND candidate IN (?, ?)"
    if not latest or session.rows(f"SELECT 1 FROM {ended} LIMIT 1", latest, *terms.models):
        return None
    [record] = saved_records(session, [latest])
    is_done = not everything and record.verified and gather(ledger, record).settled
    return None if is_done else record


def _why_unchecked(arena: Arena, terms: ComparisonTerms) -> str:
    """Returns why the baseline cannot be asked again, or an empty string if it can."""
    spec = arena.spec(terms.baseline)
    if are_twins(arena, terms):
        return "" if spec.recorded else "a call to it would reach the candidate"
    if terms.baseline not in arena.active and terms.baseline in arena.retired:
        return "it is retired"
    if spec.from_session:
        return "no config defines it"
    try:
        check_models(arena, [terms.baseline])
    except ArenaError as error:
        return f"it cannot be called ({error.cause.rstrip('.')})"
    return ""
