"""From a model's settings to its adapter. Each adapter is imported on first use."""

from importlib import import_module

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import Model

_CHAT = "remote.chat:ChatModel"
_ADAPTERS = {
    "openai": "remote.responses:ResponsesModel",
    "anthropic": "remote.messages:MessagesModel",
    "google": "remote.gemini:GeminiModel",
    "openai-compatible": _CHAT,
    "deepseek": _CHAT,
    "openrouter": _CHAT,
    "ollama": _CHAT,
    "local": "local.model:LocalModel",
    "sim": "sim.model:SimModel",
}


def open_model(spec: ModelSpec) -> Model:
    module, _, name = _ADAPTERS[spec.provider].partition(":")
    model: Model = getattr(import_module(f"livingarena.engine.providers.{module}"), name)(spec)
    return model
