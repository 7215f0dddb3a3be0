import pytest
from huggingface_hub import constants

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.registry import open_model
from tests.local import tiny
from tests.local.hub import Hub


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("LIVINGARENA_LOCAL_THREADS", "1")


@pytest.fixture(scope="session")
def tiny_gguf(tmp_path_factory):
    return tiny.write_gguf(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A fake Hugging Face that replaces the real one, in this process and in its children."""
    hub = Hub()
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_TOKEN", "hf_dummy")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    yield hub
    hub.close()


@pytest.fixture
async def local():
    """A factory for local models, which closes them after the test."""
    models = []

    def make(model, **settings):
        models.append(open_model(ModelSpec(provider="local", model=str(model), **settings)))
        return models[-1]

    yield make
    for model in models:
        await model.close()
