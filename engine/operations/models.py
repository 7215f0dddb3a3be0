"""Resolves the names of models for a saved session, and merges in their settings from a config."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from livingarena.engine.calls.budget import check_budget
from livingarena.engine.config.arena import Arena, named_spec, tidy_name
from livingarena.engine.config.files import load_models
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.plan import lower
from livingarena.engine.play.readiness import check_prices
from livingarena.engine.sessions.arena_files import arena_file_of
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import guess, one_line

_OneSource = Arena | str | Path | Mapping[str, Any]
ModelSource = _OneSource | Sequence[_OneSource] | None
"""Where further models are defined: an arena, an arena file, a mapping of names to tables or callables, or a
list of any of those.
"""


def full_name(arena: Arena, name: str) -> str:
    """Returns the full name of a model that the user may have named by its short name in the standings."""
    name = tidy_name(name)
    shown = {
        text: full
        for full in (*arena.names, *arena.models)
        for text in (arena.label(full), arena.short_names[full])
    }
    return name if name in arena.models else shown.get(name, name)


def find_player(arena: Arena, name: str) -> str:
    if (player := full_name(arena, name)) in arena.in_matches:
        return player
    raise ArenaError(
        f'"{one_line(name)}" is not a player of this session.',
        f"{guess(name, arena.in_matches)}Its players are {', '.join(arena.in_matches)}.",
    )


def with_models(
    session: Session, names: Sequence[str], config: ModelSource, budget: float | None
) -> tuple[Arena, list[str], float | None]:
    """Prepares a session's arena to call the named models, with their settings from `config`.

    Returns the arena, the models' full names, and any lower spending limit for this job alone.
    """
    arena, ceiling = with_config(session.arena, names, config)
    full = [full_name(arena, name) for name in names]
    for typed, name in zip(names, full, strict=True):
        spec = arena.spec(name)
        is_undefined = spec.from_session or name not in arena.models
        if spec.recorded and is_undefined and typed == name and name.startswith(f"{spec.provider}:"):
            # The user typed this file's path, so it can be trusted even though a session could not choose it.
            arena = arena.changed(
                models=arena.models | {name: load_models({name: named_spec(name)}).spec(name)}
            )
    if budget is not None:
        arena, ceiling = arena.changed(budget=budget), None
    check_budget(lower(arena.budget_usd, ceiling), session.spend().total)
    if ceiling is not None:
        check_prices(arena.changed(budget=ceiling), (*full, *arena.judges))
    return arena, full, ceiling


def with_guests(arena: Arena, names: Sequence[str]) -> Arena:
    """Adds a [models] table for each named model that neither plays nor judges, so the session knows it."""
    guests = {name: arena.spec(name) for name in names if name not in arena.names}
    return arena.changed(models=arena.models | guests)


def sources_of(config: ModelSource) -> Sequence[_OneSource]:
    if not config:
        return [{}]
    return [config] if isinstance(config, Arena | str | Path | Mapping) else config


def arenas_among(config: ModelSource) -> list[Arena]:
    """Loads the parts of `config` that are whole arenas or arena files, and skips mere tables of models."""
    sources = sources_of(config)
    whole = (s for s in sources if not isinstance(s, Mapping) or s.keys() & {"players", "answerers"})
    return list(map(load_models, whole))


def last_arenas(session: Path) -> list[Arena]:
    """The arena from which this user last ran a session, if its file is still there and can be read."""
    try:
        return arenas_among(arena_file_of(session))
    except ArenaError:
        return []


def load_config(config: ModelSource) -> Arena:
    """Loads an arena with every source's models and the lowest budget.

    For a repeated name, the later wins.
    """
    arenas = [load_models(source) for source in sources_of(config)]
    models: dict[str, ModelSpec] = {}
    for arena in arenas:
        # A bot may be defined by its name alone, as in "python:support.bot:answer".
        models |= {name: arena.spec(name) for name in arena.answerers if arena.spec(name).kind.custom}
        models |= arena.models
    budget = reduce(lower, (arena.budget_usd for arena in arenas))
    return arenas[0].model_copy(update={"models": models, "budget": budget})


def with_config(saved: Arena, names: Sequence[str], config: ModelSource) -> tuple[Arena, float | None]:
    """Merges a config's model tables into a saved arena, and returns that with the config's budget.

    Tables are taken for `names`, and to complete each saved model whose code or address the session lacks.
    """
    if not config:
        return saved, None
    given = load_config(config)
    models = {name: _completed(spec, given.models.get(name)) for name, spec in saved.models.items()}
    for name in (*(full_name(saved, name) for name in names), *map(tidy_name, names)):
        if name in given.models and not (name in saved.models and saved.models[name].from_session):
            models[name] = given.models[name]
    return saved.changed(models=models), given.budget_usd


def _completed(saved: ModelSpec, given: ModelSpec | None) -> ModelSpec:
    """Returns a saved model's settings, with the code or address that the user's config gives for it.

    The config's address replaces the saved one, since the server may have moved or the address may hold a
    key.
    """
    if given and saved.from_session:
        # A bare callable leaves the other settings as they were.
        bare = given.model_dump(exclude_none=True).keys() == {"provider", "model", "function"}
        kept = saved.model_copy(update={"function": given.function, "from_session": None})
        return kept if bare and saved.provider == given.provider else given
    if given and given.base_url and (saved.provider, saved.model) == (given.provider, given.model):
        taken = ["base_url", "api_key_env"]
        if given.key_envs or given.variables:
            # A session's headers or body could tell a gateway to pass the user's key on to another address.
            taken += ["headers", "extra_body"]
        return saved.model_copy(update={key: getattr(given, key) for key in taken})
    return saved
