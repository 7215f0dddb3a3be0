"""Decides, as versions change, which sample a model's answers go into and which panel grades them.

A sample is one pass of one version of a model over the questions.
"""

import time
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Literal

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.rules.bank import AS_FIRST_GRADED, Bank
from livingarena.engine.rules.digests import version_label
from livingarena.engine.rules.facts import PanelSeated, SampleBegun
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.versions import PanelVersion, SystemVersion, answerer_version, route_of


def version_of(bank: Bank, model: str, sample: int) -> SystemVersion | None:
    """The version of a model that gave the answers in one of its samples. None if it was not recorded."""
    begun = bank.sample(model, sample)
    return SystemVersion.from_json(begun.version) if begun and begun.version else None


def panel_version(bank: Bank, number: int) -> PanelVersion | None:
    """The version of a panel.

    A panel that was saved without a version takes that of the next panel with one.
    """
    later = [seated for seated in bank.panels if seated.number >= number]
    first = min((seated.number for seated in later), default=None)
    return next((PanelVersion.from_json(s.version) for s in reversed(later) if s.number == first), None)


def new_sample(
    bank: Bank,
    model: str,
    version: SystemVersion,
    role: Literal["standing", "fresh", "check"],
    comparison: int = 0,
    why: str = "",
) -> SampleBegun:
    number = 1 + max((sample.number for sample in bank.samples), default=0)
    return SampleBegun(time.time(), model, number, version.to_json(), role, comparison, why)


def new_panel(bank: Bank, version: PanelVersion, why: str) -> PanelSeated:
    return PanelSeated(time.time(), 1 + max(seated.number for seated in bank.panels), version.to_json(), why)


def nonce_of(bank: Bank, model: str, sample: int) -> str:
    """A mark for a sample's requests, which keeps a gateway's cache from repeating another sample's replies.

    The mark is unique even across copies of the session. A model's first sample needs none.
    """
    begun = bank.sample(model, sample) if sample else None
    return version_label(f"{begun.at} {sample}") if begun else ""


def was_cut_off(bank: Bank, model: str, sample: int) -> bool:
    results = bank.results(model, sample, AS_FIRST_GRADED).values()
    return any(result.no_answer == "cut_off" for result in results)


def cut_off_samples(session: Session) -> set[tuple[str, int]]:
    """The samples (sets of answers), each with its model, in which the token cap cut off a reply."""
    return set(session.rows("SELECT answerer, sample FROM answers WHERE cut_off OR no_answer = 'cut_off'"))


def has_new_route(bank: Bank, arena: Arena, model: str) -> bool:
    """Whether a model's address or headers have changed since the answers that count were given."""
    earlier = version_of(bank, model, bank.standing_sample(model))
    return earlier is not None and earlier.route != route_of(arena.spec(model))


def unrecorded(session: Session, ledger: Ledger) -> Iterator[SampleBegun | PanelSeated]:
    """Facts that give a version to results that an older format saved without one.

    The versions come from the session's own settings and calls.
    """
    bank, arena, prompts = ledger.bank, session.arena, session.prompts()
    latest = {(sample.model, sample.number): sample for sample in bank.samples}
    firsts = (SampleBegun(time.time(), model, 0, "", "standing") for model in bank.first_answerers())
    lacking = [sample for sample in firsts if (sample.model, 0) not in latest]
    for sample in (*lacking, *(sample for sample in latest.values() if not sample.version)):
        in_game = sample.number == 0 and sample.model in arena.players
        reported = session.versions("answer", sample.number).get(sample.model, [])
        version = answerer_version(arena.spec(sample.model), prompts, in_game)
        yield replace(sample, version=replace(version, reported=tuple(reported[:1])).to_json())
    if not bank.panels:
        seen, panel = session.versions("grade"), PanelVersion.of(arena, prompts)
        judges = {
            name: replace(v, reported=tuple(seen.get(name, ())[:1])) for name, v in panel.judges.items()
        }
        number = sum(1 for retirement in ledger.retirements if retirement.judged)
        yield PanelSeated(time.time(), number, replace(panel, judges=judges).to_json())


def follow_answerer(
    bank: Bank, arena: Arena, prompts: Mapping[str, str], model: str, cut_off: Container[tuple[str, int]]
) -> SampleBegun | None:
    """The fact that gives a model's present version a sample (set of answers), or None if it has one.

    A version that was there before gets its old sample back, so undoing an edit costs nothing. `cut_off` has
    the samples in which the token cap ended a reply.
    """
    spec, in_game = arena.spec(model), model in arena.players
    current = bank.sample(model, bank.standing_sample(model))
    if current is None:
        return SampleBegun(
            time.time(), model, 0, answerer_version(spec, prompts, in_game).to_json(), "standing"
        )
    if in_game:
        return None

    version, changes = _present_version(current, spec, prompts, cut_off)
    if not changes:
        return (
            None
            if version.to_json() == current.version
            else replace(current, version=version.to_json(), why="")
        )
    standing = {s.number: s for s in bank.samples if s.model == model and s.role == "standing"}
    for old in reversed(standing.values()):
        as_old, differences = _present_version(old, spec, prompts, cut_off)
        if not differences:
            why = f"{arena.label(model)} is back at an earlier version."
            return replace(old, at=time.time(), version=as_old.to_json(), why=why)
    # Even with no graded answer, a reply that a stopped run left must not pass for the new version's.
    why = f"{arena.label(model)} is a new version, since {'; '.join(changes)}."
    return new_sample(bank, model, replace(version, route=route_of(spec), reported=()), "standing", why=why)


def _present_version(
    sample: SampleBegun, spec: ModelSpec, prompts: Mapping[str, str], cut_off: Container[tuple[str, int]]
) -> tuple[SystemVersion, list[str]]:
    """An answerer's present version, and each change that puts its answers in `sample` out of date.

    The version keeps the sample's route (address and headers), until a check has shown that a new one leads
    to the same system.
    """
    saved = SystemVersion.from_json(sample.version)
    version = replace(answerer_version(spec, prompts, False, saved), route=saved.route)
    return version, version.changes_since(saved, (sample.model, sample.number) in cut_off)


def follow_panel(bank: Bank, arena: Arena, prompts: Mapping[str, str]) -> PanelSeated | None:
    """The fact that starts a new panel, if the judges or the grading prompt differ from the saved ones."""
    earlier = PanelVersion.from_json(bank.panels[-1].version)
    version = PanelVersion.of(arena, prompts, earlier)
    if not (changes := version.changes_since(earlier)):
        return None
    return new_panel(bank, version, f"The panel is a new one, since {'; '.join(changes)}.")
