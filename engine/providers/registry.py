"""Creates the right adapter for a model's settings."""

from collections.abc import Callable
from importlib import import_module

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.providers.base import Model
from livingarena.engine.text import one_line

OpenModel = Callable[[ModelSpec], Model]
_FOR_A_CALLABLE = "custom.function:FunctionModel"


def needs_arena_file(name: str, spec: ModelSpec) -> ArenaError:
    """Builds the error for a model that a session file alone is not trusted to call."""
    risk = "could run code, read a file or send a secret"
    if spec.redirects_key and not spec.needs_arena_file:
        risk = f"would send the key in {spec.api_key_env} to {one_line(spec.address or spec.provider)}"
    return ArenaError(
        f"Calling {name} {risk}, which a session never does by itself.",
        "Give the arena file that defines it or, in Python, its callable.",
        Action("give_arena_file"),
    )


def open_model(spec: ModelSpec) -> Model:
    if spec.from_session:
        raise needs_arena_file(spec.model, spec)
    module, _, name = (_FOR_A_CALLABLE if spec.function else spec.kind.adapter).partition(":")
    model: Model = getattr(import_module(f"livingarena.engine.providers.{module}"), name)(spec)
    return model
