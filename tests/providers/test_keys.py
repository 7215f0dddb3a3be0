"""A key goes only to the address that it is for, and nothing else comes in from the environment."""

import subprocess
import sys
from dataclasses import replace

import pytest

from harness.servers import WIRES, MockVendor, Raw
from livingarena.engine.config.providers import PROVIDERS
from livingarena.engine.errors import ArenaError
from tests.providers.calls import KEY, call, opened, served

NETWORKED = [*WIRES, "deepseek", "openrouter", "ollama"]


@pytest.fixture
async def elsewhere(monkeypatch):
    """Fills the environment with secrets and with addresses of a decoy server, which must get no request."""
    async with MockVendor(lambda _: "stolen") as other:
        secrets = "OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_AUTH_TOKEN GOOGLE_CLOUD_PROJECT"
        for name in (*secrets.split(), *(name for vendor in PROVIDERS.values() for name in vendor.key_envs)):
            monkeypatch.setenv(name, "secret")
        for vendor in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "Authorization: Bearer secret\nX-Team: secret")
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "http_proxy"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
        monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", "v1")
        monkeypatch.setenv("GOOGLE_GENAI_CLIENT_MODE", "replay")
        monkeypatch.setenv("MINE_KEY", f" {KEY}\n")
        yield other
    assert not other.seen + other.lookups


@pytest.mark.parametrize("provider", NETWORKED)
@pytest.mark.parametrize(("variable", "key"), [(None, None), ("MINE_KEY", KEY)])
async def test_another_address_gets_only_the_key_that_is_named(elsewhere, provider, variable, key):
    async with served(provider, "91", api_key_env=variable) as (model, vendor):
        await model.preflight()
        assert (await call(model)).text == "91"
    assert [seen.key for seen in vendor.lookups + vendor.seen] == [key, key]
    assert "secret" not in repr(vendor.lookups + vendor.seen)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "deepseek", "openrouter"])
async def test_a_vendor_gets_its_own_key(elsewhere, monkeypatch, provider):
    async with MockVendor(lambda _: "91", key=KEY) as vendor:
        names = PROVIDERS[provider].key_envs
        monkeypatch.setitem(
            PROVIDERS, provider, replace(PROVIDERS[provider], base_url=vendor.settings(provider)["base_url"])
        )
        monkeypatch.setenv(names[0], KEY)
        async with opened({"provider": provider, "model": "mock"}) as model:
            assert (await call(model)).text == "91"
    assert "secret" not in repr(vendor.seen)


@pytest.mark.parametrize("provider", WIRES)
async def test_a_redirect_is_not_followed(elsewhere, provider):
    moved = Raw("", 307, {"location": f"{elsewhere.url}/v1/chat/completions"})
    async with served(provider, moved, api_key_env="MINE_KEY") as (model, _):
        reply = await call(model)
    assert reply.ending == "unknown_model"
    assert "base_url" in reply.detail


async def test_a_proxy_carries_calls_to_other_machines(monkeypatch):
    async with MockVendor(lambda _: "91") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "localhost")
        settings = {"provider": "openai-compatible", "model": "mock", "base_url": "http://models.invalid/v1"}
        async with opened(settings) as model:
            assert (await call(model)).text == "91"
    assert proxy.seen[0].headers["host"] == "models.invalid"


@pytest.mark.parametrize("key", ["", "“sk-quoted”", "sk-one\nsk-two"])
async def test_a_missing_or_mangled_key_is_named_but_not_shown(monkeypatch, key):
    monkeypatch.setenv("MINE_KEY", key)
    with pytest.raises(ArenaError, match="MINE_KEY") as raised:
        async with served("openai", "91", api_key_env="MINE_KEY"):
            pass
    assert "sk-" not in str(raised.value)


def test_no_sdk_is_imported_before_a_model_is_prepared():
    program = f"""
import sys
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers import catalog, prices, registry
for provider in {NETWORKED}:
    registry.open_model(ModelSpec(provider=provider, model="m", base_url="http://127.0.0.1:9"))
print(*{{"openai", "anthropic", "google.genai", "aiohttp", "httpx2", "genai_prices"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""
