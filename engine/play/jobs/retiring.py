"""The job of taking a model out of future play, or off the panel."""

import time

from livingarena.engine.calls.context import RunContext
from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.play.opening import started
from livingarena.engine.play.readiness import check_newcomer
from livingarena.engine.rules.facts import ModelRetired
from livingarena.engine.sessions.samples import follow_panel
from livingarena.engine.text import guess, one_line


def without(arena: Arena, model: str, replacement: str) -> Arena:
    """Returns the arena after a model's retirement. Raises `ArenaError` if the model cannot be retired."""
    if model not in arena.active:
        known = "is already retired" if model in arena.retired else "takes no part in this session"
        raise ArenaError(
            f'"{one_line(model)}" {known}.',
            f"{guess(model, arena.active)}Its models are {', '.join(arena.active)}.",
        )
    judges, plays = model in arena.judges, model in arena.in_play.in_matches
    if not (plays or replacement):
        raise ArenaError(
            f"{model} is a judge, and a panel needs an odd number of judges.",
            "Name its replacement.",
            Action("choose_replacement"),
        )
    taken = arena.judges if judges else arena.in_matches
    if replacement in taken or replacement in arena.retired:
        raise ArenaError(f"{replacement} already has, or had, a place here.", "Name another replacement.")
    seats: dict[str, tuple[str, ...]] = {}
    if judges and replacement:
        seats["judges"] = tuple(replacement if name == model else name for name in arena.judges)
    elif replacement:
        held = (seat for seat in ("players", "askers", "answerers") if model in getattr(arena, seat))
        seats = {seat: (*getattr(arena, seat), replacement) for seat in held}
    # Its table stays, for the calls and the votes that it leaves behind.
    models = arena.models if plays else arena.models | {model: arena.spec(model)}
    after = arena.changed(retired=(*dict.fromkeys((*arena.retired, model)),), models=models, **seats)
    if not after.in_play.ranked:
        raise ArenaError(
            f"{model} is the last model that answers.", "Name its replacement, or add one first."
        )
    return after


async def retire(run: RunContext, model: str, replacement: str) -> None:
    """Saves a model's retirement, after checking that any replacement works."""
    if replacement:
        await check_newcomer(run, replacement)
        if reason := run.stopped(replacement):
            raise ArenaError(reason, "Nothing was changed.")
    run.save(ModelRetired(time.time(), model, replacement, bool(replacement) and model in run.arena.judges))
    run.save(started(arena := without(run.arena, model, replacement), plays=False))
    if seated := follow_panel(run.ledger.bank, arena, run.session.prompts()):
        run.save(seated)
