"""Beginning a session, or bringing one up to date so that a run can go on with it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from livingarena.engine import VERSION
from livingarena.engine.calls.budget import check_budget
from livingarena.engine.config.addresses import same_but_for_keys
from livingarena.engine.config.arena import Arena
from livingarena.engine.config.saved import remember_destinations, without_paths
from livingarena.engine.config.subject import read_subject
from livingarena.engine.costs.estimate import automatic_limit, estimate
from livingarena.engine.costs.seating import seated
from livingarena.engine.costs.workload import Workload, busy_models, tournament_calls
from livingarena.engine.errors import file_error
from livingarena.engine.play.continuing import continued, differences
from livingarena.engine.play.readiness import check_models, check_prices
from livingarena.engine.prompts import load_prompts
from livingarena.engine.rules.facts import CallStarted, ModelNoted, RunStarted
from livingarena.engine.rules.spend import Spend
from livingarena.engine.sandbox.runner import check_installed
from livingarena.engine.sessions.importing import own_questions
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.updating import first_update, plan_update
from livingarena.engine.sessions.writer import Writer
from livingarena.engine.text import day


class Opened(NamedTuple):
    """A session that is open for a run, with what the run needs to know."""

    writer: Writer
    is_new: bool
    before: Arena | None
    """The arena that the session had, if the run goes on with one."""
    arena: Arena
    """The arena in force, with the judges in seat order."""
    models: tuple[str, ...]
    """The models that the run may call."""
    has_work: bool
    runs_programs: bool
    limit: float | None
    """The session's spend at which the run stops."""
    automatic_limit: float | None
    """The dollars that the run may spend, if that limit comes from its estimate and not from a budget."""
    outlook: tuple[str, ...]
    """What has changed since the session's last run, what that puts out of date, and what it will cost."""


def open_for_run(path: Path, wanted: Arena, workload: Workload | None, ceiling: float | None) -> Opened:
    """Opens or creates a session, and saves the run's start and any update.

    Bad input raises `ArenaError`, and leaves the file as it was.
    """
    if not path.exists():
        _check_new(wanted, workload)
        read_subject(wanted.subject)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise file_error("write", path, error) from None
    with ExitStack() as undo:
        writer = undo.enter_context(Writer(path))
        is_new = writer.blank
        begins = is_new
        if not is_new:
            with Session(path) as session:
                session.verify()
                begins = begins_afresh(session, wanted)
        if begins:
            wanted = _create(writer, wanted, workload)
        with Session(path) as session:
            opened = _go_on(session, writer, wanted, workload, begins)._replace(is_new=is_new)
        undo.pop_all()
    remember_destinations(opened.arena)
    if ceiling is not None and (opened.limit is None or ceiling < opened.limit):
        return opened._replace(
            arena=opened.arena.changed(budget=ceiling), limit=ceiling, automatic_limit=None
        )
    return opened


def _check_new(wanted: Arena, workload: Workload | None) -> None:
    """Finds what is wrong with a new session before its file is made."""
    arena = seated(wanted)
    own_questions(arena)
    if any(arena.spec(name).recorded for name in arena.answerers):
        # Planning the first update refuses a file of answers that does not fit the questions.
        first_update(wanted)
    check_models(arena, arena.active if workload is None else called_models(arena, workload))
    if _runs_programs(arena, tournament_calls(arena) if workload is None else workload):
        check_installed()
    load_prompts(arena.prompts, arena.subject_kind)


def begins_afresh(session: Session, wanted: Arena) -> bool:
    """Whether the session is started anew, because it cannot follow the settings and nothing was paid for."""
    return bool(differences(session, wanted)) and _is_unplayed(session.spend(), session.open_calls())


def _create(writer: Writer, wanted: Arena, workload: Workload | None) -> Arena:
    """Creates the session in place of whatever the file held. Returns the arena with its judges seated."""
    arena, kept = seated(wanted).with_default_kinds(), None
    if writer.path.exists():
        _check_new(wanted, workload)
    if not writer.blank:
        with Session(writer.path) as session:
            if arena.subject == session.arena.subject:
                kept = session.subject, list(session.every_passage().values())
    subject, passages = kept or read_subject(arena.subject)
    writer.create(subject, load_prompts(arena.prompts, arena.subject_kind), started(arena), passages)
    return arena


def _go_on(
    session: Session, writer: Writer, wanted: Arena, workload: Workload | None, just_begun: bool
) -> Opened:
    plays = workload is None
    arena = continued(session, wanted)
    update = plan_update(session, arena, wanted, plays)
    calls = tournament_calls(arena, update.ledger) if workload is None else workload
    models = called_models(arena, calls, plays)
    spend, open_calls = session.spend(writer.seq), session.open_calls()
    lost = list(map(spend.lost, open_calls))
    for ending in lost:
        spend.apply(ending)
    check_models(arena, models)
    check_budget(None if just_begun or workload == {} else arena.budget_usd, spend.total)
    check_prices(arena, (name for (name, _), tally in spend.tallies.items() if tally.unpriced))
    settled = plays and arena.pairing == "adaptive" and arena == session.arena and session.last_stop() is None
    start = [] if just_begun else [*lost, started(arena, plays), *_moves(session, arena)]
    writer.write(*start, *update.facts, passages=update.passages)
    allowed = automatic_limit(arena, calls, session)
    has_work = any(calls.values()) and not settled
    return Opened(
        writer,
        is_new=False,
        before=None if just_begun else session.arena,
        arena=arena,
        models=models,
        has_work=has_work,
        runs_programs=has_work and _runs_programs(arena, calls),
        limit=arena.budget_usd if allowed is None else spend.total.usd + allowed,
        automatic_limit=allowed,
        outlook=estimate(arena, None, session, update).outlook if plays and update.changes else (),
    )


def _runs_programs(arena: Arena, workload: Workload) -> bool:
    return not arena.judged and any(times for (_, purpose), times in workload.items() if purpose == "ask")


def called_models(arena: Arena, workload: Workload, plays: bool = False) -> tuple[str, ...]:
    """The models that a run may call. A probe calls only those with work, so it needs no others' keys."""
    if not plays:
        return tuple(dict.fromkeys(name for name, _ in workload))
    if not arena.is_probe:
        return arena.active
    busy = busy_models(arena, workload)
    return tuple(name for name in arena.active if name in busy)


def started(arena: Arena, plays: bool = True) -> RunStarted:
    """Returns the fact that starts a run, which holds the arena without keys, paths or callables."""
    models = {
        name: spec.model_copy(
            update={
                "base_url": spec.saved_url,
                "function": None,
                "from_session": bool(spec.function or spec.from_session) or None,
            }
        )
        for name, spec in arena.models.items()
    }
    saved = without_paths(arena).model_copy(update={"models": models})
    return RunStarted(time.time(), VERSION, saved.model_dump_json(exclude_none=True), arena.simulated, plays)


def _moves(session: Session, arena: Arena) -> Iterator[ModelNoted]:
    """Yields a note for each model whose server has a new address. It is taken to be the same model."""
    for name in (name for name in session.token_caps() if name in arena.names or name in arena.models):
        old, new = (settings.spec(name).saved_url or "" for settings in (session.arena, arena))
        if not same_but_for_keys(old, new):
            note = f"{name} has a new address since {day(time.time())}, and is taken to be the same model."
            yield ModelNoted(name, "changed", note)


def _is_unplayed(spend: Spend, open_calls: list[CallStarted]) -> bool:
    """Whether starting the session anew would lose nothing, as after a mistyped model name."""
    total = spend.without_trial_calls()
    return not (
        total.replies or total.usd or total.unpriced or any(call.purpose != "check" for call in open_calls)
    )
