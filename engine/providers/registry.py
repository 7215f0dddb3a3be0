"""From a model's settings to its adapter."""

from collections.abc import Callable
from importlib import import_module

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import Model

OpenModel = Callable[[ModelSpec], Model]


def open_model(spec: ModelSpec) -> Model:
    module, _, name = spec.kind.adapter.partition(":")
    model: Model = getattr(import_module(f"livingarena.engine.providers.{module}"), name)(spec)
    return model
