"""From a model's settings to its adapter."""

from collections.abc import Callable
from importlib import import_module

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.providers.base import Model

OpenModel = Callable[[ModelSpec], Model]


def needs_arena_file(name: str) -> ArenaError:
    return ArenaError(
        f"Calling {name} could run code or send a secret, which a session never does by itself.",
        "Give the arena file that defines it, or in Python its callable.",
        Action("give_arena_file"),
    )


def open_model(spec: ModelSpec) -> Model:
    if spec.from_session:
        raise needs_arena_file(spec.model)
    module, _, name = spec.kind.adapter.partition(":")
    model: Model = getattr(import_module(f"livingarena.engine.providers.{module}"), name)(spec)
    return model
