"""Bringing further models into a saved session."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from livingarena.engine.config.addresses import has_mask, same_but_for_keys
from livingarena.engine.config.arena import Arena, tidy_name
from livingarena.engine.config.files import load_arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.sessions.reader import Session

Tables = Path | dict[str, ModelSpec] | None
"""Where further models are defined: in an arena file, or directly."""


def with_models(saved: Arena, names: Sequence[str], config: Tables, budget: float | None = None) -> Arena:
    """A session's arena that can also call these models. A config defines them, and may lower the cap."""
    models, cap = saved.models, saved.budget
    if isinstance(config, dict):
        models = models | config
    elif config:
        anyone = {"players": ["sim:anyone"], "judges": [], "self_play": True}
        file = load_arena(config, **anyone)
        models = {name: _with_key(spec, file.models.get(name)) for name, spec in models.items()}
        models = models | {name: file.models[name] for name in map(tidy_name, names) if name in file.models}
        if file.cap is not None:
            cap = file.cap if cap is None else min(cap, file.cap)
    arena = saved.changed(models=models, budget=cap if budget is None else budget)
    for name in names:
        arena.spec(tidy_name(name))
    return arena


def _with_key(saved: ModelSpec, given: ModelSpec | None) -> ModelSpec:
    """The key in an address is not saved, so it comes from the model's table in the config."""
    lacks_key = saved.base_url and has_mask(saved.base_url)
    if lacks_key and given and given.base_url and same_but_for_keys(saved.address, given.address):
        return saved.model_copy(update={"base_url": given.base_url})
    return saved


def add_player(path: Path, model: str, config: Tables = None, budget: float | None = None) -> Run[None]:
    """The run that plays a new model's games, under the session's judges and prompts."""
    model = tidy_name(model)
    with Session(path) as session:
        saved, replies = session.arena, session.spend().without_trial_calls(model).replies
    if model not in saved.players:
        arena = joined(saved, model, config, budget)
    elif not replies:
        # It may be mended, as after a wrong address.
        arena = with_models(saved, [model], config, budget)
    else:
        raise ArenaError(
            f"{model} already plays in {path}.", "To finish its games, use `livingarena resume`."
        )
    return Run(path, partial(tournament, only=model), arena)


def joined(saved: Arena, model: str, config: Tables = None, budget: float | None = None) -> Arena:
    """A session's arena with one more player."""
    arena = with_models(saved, [model], config, budget).changed(players=(*saved.players, model))
    if saved.max_games:
        # The others may have used it all up, so the newcomer brings as many games as each of them could play.
        arena = arena.changed(max_games=saved.max_games + math.ceil(2 * saved.max_games / len(saved.players)))
    return arena
