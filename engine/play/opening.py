"""Beginning a session, or going on with one. A config that would change its results is refused."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from livingarena.engine import VERSION
from livingarena.engine.calls.budget import check_cap
from livingarena.engine.config.addresses import same_but_for_keys
from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.saved import remember_destinations, without_paths
from livingarena.engine.config.subject import read_subject
from livingarena.engine.costs.estimate import allowance
from livingarena.engine.costs.seating import seated
from livingarena.engine.costs.workload import Workload, tournament_calls
from livingarena.engine.errors import Action, ArenaError, file_error
from livingarena.engine.play.readiness import check_models, check_prices
from livingarena.engine.prompts import load_prompts
from livingarena.engine.rules.facts import CallStarted, ModelNoted, ModelRetired, PanelSeated, RunStarted
from livingarena.engine.rules.spend import Spend
from livingarena.engine.sandbox.runner import check_installed
from livingarena.engine.sessions.importing import follow_rows, own_questions
from livingarena.engine.sessions.questions import question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.sessions.writer import Writer
from livingarena.engine.text import day, one_line

_FIXED = ("rounds", "seed", "pairing")
_MAY_GROW = ("games", "self_play")
_SEATS = ("players", "askers", "answerers")
_MAY_CHANGE_IN_MODEL = {
    "base_url",
    "contexts",
    "concurrency",
    "timeout",
    "price",
    "api_key_env",
    "max_tokens",
    "function",
    "from_session",
}


class Opened(NamedTuple):
    writer: Writer
    is_new: bool
    before: Arena | None
    """The arena that the session had, if the run goes on with one."""
    arena: Arena
    """The one in force, with the judges in seat order."""
    models: tuple[str, ...]
    """Those that the run may call."""
    has_work: bool
    runs_programs: bool
    limit: float | None
    """The session's spend at which the run stops."""
    allowance: float | None
    """What the run may spend, if that limit comes from its estimate and not from a budget."""


def open_for_run(path: Path, wanted: Arena, workload: Workload | None, ceiling: float | None) -> Opened:
    """Saves the run's start. Bad input raises `ArenaError`, and leaves the file as it was."""
    questions = own_questions(wanted)
    if not path.exists():
        check_models(arena := seated(wanted), called_models(arena, workload))
        if _runs_programs(arena, tournament_calls(arena) if workload is None else workload):
            check_installed()
        load_prompts(arena.prompts, arena.subject_kind)
        read_subject(arena.subject)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise file_error("write", path, error) from None
    with ExitStack() as undo:
        writer = undo.enter_context(Writer(path))
        is_new = writer.blank
        before, arena, settled = _begin(writer, wanted, workload)
        with Session(path) as session:
            ledger = session.ledger()
            if not ledger.bank.panels:
                writer.write(PanelSeated(time.time(), sum(r.judged for r in ledger.retirements), ""))
            if questions:
                rows = follow_rows(questions, ledger, question_texts(session), session.subject, arena.seed)
                writer.write(*rows.facts)
            calls = tournament_calls(arena, session.ledger()) if workload is None else workload
            allowed = allowance(arena, calls, session)
            limit = arena.cap if allowed is None else session.spend(writer.seq).total.usd + allowed
        undo.pop_all()
    remember_destinations(arena)
    if ceiling is not None and (limit is None or ceiling < limit):
        arena, limit, allowed = arena.changed(budget=ceiling), ceiling, None
    has_work = any(calls.values()) and not settled
    models, runs_programs = called_models(arena, workload), has_work and _runs_programs(arena, calls)
    return Opened(writer, is_new, before, arena, models, has_work, runs_programs, limit, allowed)


def _runs_programs(arena: Arena, workload: Workload) -> bool:
    return not arena.judged and any(times for (_, purpose), times in workload.items() if purpose == "ask")


def called_models(arena: Arena, workload: Workload | None) -> tuple[str, ...]:
    return arena.active if workload is None else tuple(dict.fromkeys(name for name, _ in workload))


def _begin(writer: Writer, wanted: Arena, workload: Workload | None) -> tuple[Arena | None, Arena, bool]:
    """Gives the arena before and now, and whether adaptive pairing has already settled the order."""
    kept = None
    if not writer.blank:
        with Session(writer.path) as session:
            session.verify()
            spend, open_calls = session.spend(), session.open_calls()
            if not (_is_unplayed(spend, open_calls) and differences(session, wanted)):
                arena, plays = continued(session, wanted), workload is None
                check_models(arena, called_models(arena, workload))
                check_cap(None if workload == {} else arena.cap, spend.total)
                check_prices(arena, (name for (name, _), tally in spend.tallies.items() if tally.unpriced))
                settled = plays and arena.pairing == "adaptive" and arena == session.arena
                settled = settled and session.last_stop() is None
                # The calls that a killed run had in flight get their endings now.
                lost = map(session.spend(writer.seq).lost, open_calls) if open_calls else ()
                writer.write(*lost, started(arena, plays), *_moves(session, arena))
                return session.arena, arena, settled
            if wanted.subject == session.arena.subject:
                kept = session.subject, session.passages()
    check_models(arena := seated(wanted), called_models(arena, workload))
    subject, passages = kept or read_subject(arena.subject)
    writer.create(subject, load_prompts(arena.prompts, arena.subject_kind), started(arena), passages)
    return None, arena, False


def started(arena: Arena, plays: bool = True) -> RunStarted:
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
    """A model whose server has moved is taken to be the same model."""
    for name in (name for name in session.token_caps() if name in arena.names or name in arena.models):
        old, new = (each.spec(name).saved_url or "" for each in (session.arena, arena))
        if not same_but_for_keys(old, new):
            note = f"{name} has a new address since {day(time.time())}, and is taken to be the same model."
            yield ModelNoted(name, "changed", note)


def continued(session: Session, wanted: Arena) -> Arena:
    """The arena with which a session goes on."""
    saved = session.arena
    if changes := differences(session, wanted):
        raise _lost_rows(session, wanted) or ArenaError(
            f"The config differs from that of {session.path}: {'; '.join(changes)}.",
            "That could change the results. Undo it, go on as saved, or start a new session. "
            "To take a model out or replace a judge, retire it.",
            Action("resume", (str(session.path),)),
        )
    seats = {seat: tuple(dict.fromkeys((*getattr(saved, seat), *getattr(wanted, seat)))) for seat in _SEATS}
    # A budget that `resume --budget` set stays in force if the arena file never had one.
    first = session.facts(RunStarted, "seq = (SELECT min(seq) FROM runs_started)")[0]
    kept = wanted.budget is None and "budget" not in json.loads(first.arena)
    return wanted.changed(
        budget=saved.budget if kept else wanted.budget,
        **seats,
        subject=saved.subject,
        judges=saved.judges,
        retired=saved.retired,
        questions=wanted.questions or saved.questions,
        prompts=saved.prompts,
        models=saved.models | wanted.models,
    )


def differences(session: Session, wanted: Arena) -> list[str]:
    saved = session.arena

    def was(what: str, old: Any, new: Any) -> str:
        return f"{what} was {_shown(old)} and is now {_shown(new)}"

    changes = [
        was(key, old, new) for key in _FIXED if (old := getattr(saved, key)) != (new := getattr(wanted, key))
    ]
    changes += [
        was(key, old, new)
        for key in _MAY_GROW
        if (old := getattr(saved, key)) > (new := getattr(wanted, key))
    ]
    for seat in _SEATS:
        if gone := [
            name for name in getattr(saved, seat) if name not in (*getattr(wanted, seat), *saved.retired)
        ]:
            changes.append(f"{seat} must also list {_shown(gone)}")
    changes += _subject_differences(session, wanted)
    if _lost_rows(session, wanted):
        changes.append("some of the questions changed or went")
    judges = list(wanted.judges) if saved.judged else []
    # The file may still list a judge that has been replaced.
    for each in session.facts(ModelRetired, "judged") if sorted(judges) != sorted(saved.judges) else ():
        judges = [each.replacement if name == each.model else name for name in judges]
    if judges and sorted(judges) != sorted(saved.judges):
        changes.append(was("judges", saved.judges, wanted.judges))
    # A model that has never replied may be mended, as after a wrong address.
    for name, used in session.token_caps().items():
        if name in wanted.names or name in wanted.models:
            before, after = (
                arena.spec(name).model_dump(exclude=_MAY_CHANGE_IN_MODEL) for arena in (saved, wanted)
            )
            for table, spec in ((before, saved.spec(name)), (after, wanted.spec(name))):
                table["open_book"] = spec.reads_book
                if spec.kind.runs == "function":
                    # Its file may have moved, or be given as a callable.
                    table["model"] = spec.model.rpartition(":")[2]
            changes += [
                was(f"{name}'s {key}", before[key], after[key]) for key in before if before[key] != after[key]
            ]
            if (old := min(saved.spec(name).token_cap, used)) > (new := wanted.spec(name).token_cap):
                changes.append(was(f"{name}'s max_tokens, which may only be raised,", old, new))
    if wanted.prompts != saved.prompts:
        old_texts, new_texts = session.prompts(), load_prompts(wanted.prompts, saved.subject_kind)
        named = dict.fromkeys((*saved.prompts, *wanted.prompts))
        changes += [
            f"the {name} prompt is another text" for name in named if old_texts[name] != new_texts[name]
        ]
    return changes


def _lost_rows(session: Session, wanted: Arena) -> ArenaError | None:
    if wanted.questions in ((), (KEPT,)):
        return None
    ledger = session.ledger()
    rows = follow_rows(own_questions(wanted), ledger, question_texts(session), session.subject, wanted.seed)
    gone = [q for q in (*rows.corrected, *rows.removed) if not (q.author or ledger.bank.strike(q))]
    if not gone:
        return None
    return ArenaError(
        f"Some questions changed or went, such as {round_name(gone[0].key)}.",
        "Its old answers would still count, so to correct or drop a row, first strike it.",
        Action("strike", (str(session.path), round_name(gone[0].key))),
    )


def _subject_differences(session: Session, wanted: Arena) -> list[str]:
    old, new = session.arena.subject, wanted.subject
    if not (old and new):
        return [] if old == new else [f"it has {'a' if new else 'no'} [subject]"]
    if old.built_in != new.built_in:
        return ["it has another subject"]
    changes = [] if old.dimensions == new.dimensions else ["the subject has other dimensions"]
    if old.about != new.about:
        changes.append("the subject's about is another text")
    # Documents that are gone are not needed, since the session has their passages.
    at_hand = new.documents != old.documents and any(Path(each).exists() for each in new.documents)
    if bool(old.documents) != bool(new.documents) or (
        at_hand and list(read_subject(new)[1]) != session.passages()
    ):
        changes.append("the documents are not the same")
    return changes


def _is_unplayed(spend: Spend, open_calls: list[CallStarted]) -> bool:
    """Whether nothing would be lost by starting it afresh, as after a mistyped model name."""
    total = spend.without_trial_calls()
    return not (
        total.replies or total.usd or total.unpriced or any(call.purpose != "check" for call in open_calls)
    )


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return (
        "unset" if value is None else str(value).lower() if isinstance(value, bool) else one_line(str(value))
    )
