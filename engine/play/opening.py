"""Beginning a session, or going on with one. A config that would change its results is refused."""

import json
import time
from typing import Any

from livingarena.engine import VERSION
from livingarena.engine.config.addresses import same_but_for_keys
from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.prompts import load_prompts
from livingarena.engine.rules.facts import CallEnded, RunStarted
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import one_line

_FIXED = ("rounds", "seed", "pairing")
_MAY_GROW = ("games", "self_play")
_KEPT = "(kept in the session)"
_FREE_IN_MODEL = {"concurrency", "timeout", "price", "api_key_env", "max_tokens"}


def started(arena: Arena, plays: bool = True) -> RunStarted:
    models = {
        name: spec.model_copy(update={"base_url": spec.base_url and spec.address})
        for name, spec in arena.models.items()
    }
    saved = arena.model_copy(update={"prompts": dict.fromkeys(arena.prompts, _KEPT), "models": models})
    return RunStarted(time.time(), VERSION, saved.model_dump_json(exclude_none=True), arena.simulated, plays)


def continued(session: Session, wanted: Arena) -> Arena:
    """The arena with which a session goes on."""
    saved = session.arena
    if changes := differences(session, wanted):
        raise ArenaError(
            f"The config differs from that of {session.path}: {'; '.join(changes)}.",
            "That could change the results. Undo it, go on as saved, or start a new session.",
            Action("resume", (str(session.path),)),
        )
    players = dict.fromkeys((*saved.players, *wanted.players))
    # A file that never had a budget has not asked for the lifting of one that was set since.
    first = session.facts(RunStarted, "seq = (SELECT min(seq) FROM runs_started)")[0]
    kept = wanted.budget is None and "budget" not in json.loads(first.arena)
    return wanted.changed(
        budget=saved.budget if kept else wanted.budget,
        players=tuple(players),
        judges=saved.judges,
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
    if gone := [name for name in saved.players if name not in wanted.players]:
        changes.append(f"players does not list {_shown(gone)}, as the session does")
    if wanted.judges and sorted(wanted.judges) != sorted(saved.judges):
        changes.append(was("judges", saved.judges, wanted.judges))
    # A model that has never replied may be mended, as after a wrong address.
    for name, used in session.token_caps().items():
        if name in wanted.names or name in wanted.models:
            before, after = (arena.spec(name).model_dump(exclude=_FREE_IN_MODEL) for arena in (saved, wanted))
            for table, spec in ((before, saved.spec(name)), (after, wanted.spec(name))):
                table["base_url"] = spec.base_url and spec.address
            if same_but_for_keys(before["base_url"] or "", after["base_url"] or ""):
                after["base_url"] = before["base_url"]
            changes += [
                was(f"{name}'s {key}", before[key], after[key]) for key in before if before[key] != after[key]
            ]
            if (old := min(saved.spec(name).token_cap, used)) > (new := wanted.spec(name).token_cap):
                changes.append(was(f"{name}'s max_tokens, which may only be raised,", old, new))
    if wanted.prompts != saved.prompts:
        old_texts, new_texts = session.prompts(), load_prompts(wanted.prompts)
        named = dict.fromkeys((*saved.prompts, *wanted.prompts))
        changes += [
            f"the {name} prompt is another text" for name in named if old_texts[name] != new_texts[name]
        ]
    return changes


def is_unplayed(session: Session) -> bool:
    """Whether nothing would be lost by starting it afresh, as after a mistyped model name."""
    total = session.spend().without_trial_calls()
    return not (
        total.replies
        or total.usd
        or total.unpriced
        or any(call.purpose != "check" for call in session.open_calls())
    )


def lost_calls(session: Session, upto: int) -> list[CallEnded]:
    """The endings of the calls that a killed run had in flight."""
    calls = session.open_calls()
    return list(map(session.spend(upto).lost, calls)) if calls else []


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(value)
    return (
        "unset" if value is None else str(value).lower() if isinstance(value, bool) else one_line(str(value))
    )
