"""Naming a model for a saved session, and bringing in its settings."""

from collections.abc import Sequence
from pathlib import Path

from livingarena.engine.calls.budget import check_cap
from livingarena.engine.config.addresses import has_mask, same_but_for_keys
from livingarena.engine.config.arena import Arena, tidy_name
from livingarena.engine.config.files import load_arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.plan import lower
from livingarena.engine.play.readiness import check_prices
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import guess, one_line

ModelSource = str | Path | dict[str, ModelSpec] | None
"""Where further models are defined: in an arena file, or directly."""


def full_name(arena: Arena, name: str) -> str:
    """A model may be named as the standings show it, which can leave out its provider."""
    name = tidy_name(name)
    shown = {arena.label(each).removesuffix(" (sim)"): each for each in arena.names}
    return name if name in arena.models else shown.get(name.removesuffix(" (sim)"), name)


def find_player(arena: Arena, name: str) -> str:
    if (player := full_name(arena, name)) in arena.players:
        return player
    raise ArenaError(
        f'"{one_line(name)}" is no player of this session.',
        f"{guess(name, arena.players)}Its players are {', '.join(arena.players)}.",
    )


def with_models(
    session: Session, names: Sequence[str], config: ModelSource, budget: float | None
) -> tuple[Arena, list[str], float | None]:
    """The session's arena, able to call the named models; their full names; and this job's ceiling."""
    models, ceiling = session.arena.models, None
    if isinstance(config, dict):
        models = models | config
    elif config:
        file = load_arena(config, players=["sim:anyone"], judges=[], self_play=True)
        models = {name: _with_key(spec, file.models.get(name)) for name, spec in models.items()}
        models |= {name: file.models[name] for name in map(tidy_name, names) if name in file.models}
        ceiling = file.cap
    arena = session.arena.changed(models=models)
    full = [full_name(arena, name) for name in names]
    for name in full:
        arena.spec(name)
    if budget is not None:
        arena, ceiling = arena.changed(budget=budget), None
    check_cap(lower(arena.cap, ceiling), session.spend().total)
    if ceiling is not None:
        check_prices(arena.changed(budget=ceiling), (*full, *arena.judges))
    return arena, full, ceiling


def with_guests(arena: Arena, names: Sequence[str]) -> Arena:
    """A model that neither plays nor judges is known to the session only by its table."""
    guests = {name: arena.spec(name) for name in names if name not in arena.names}
    return arena.changed(models=arena.models | guests)


def _with_key(saved: ModelSpec, given: ModelSpec | None) -> ModelSpec:
    """The key in an address is not saved, so it comes from the model's table in the config."""
    lacks_key = saved.base_url and has_mask(saved.base_url)
    if lacks_key and given and given.base_url and same_but_for_keys(saved.address, given.address):
        return saved.model_copy(update={"base_url": given.base_url})
    return saved
