"""The requests that cost nothing: the check before a run, and the list of models."""

import socket
from dataclasses import replace

import pytest

from harness.servers import WIRES, Fault, MockVendor, Raw
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.providers import PROVIDERS
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.catalog import list_models
from livingarena.engine.providers.remote import model as remote
from tests.providers.calls import KEY, call, opened


async def checked(provider, monkeypatch=None, model="mock", **server):
    """Returns the ending of a free check, or None.

    With `monkeypatch`, the mock counts as the vendor's address.
    """
    async with MockVendor(str, **server) as vendor:
        settings = vendor.settings(provider, model)
        if monkeypatch:
            monkeypatch.setitem(
                PROVIDERS, provider, replace(PROVIDERS[provider], base_url=settings["base_url"], key_envs=())
            )
        async with opened(settings) as opened_model:
            reply = await opened_model.preflight()
    assert (vendor.calls, len(vendor.lookups)) == (0, 1)
    return reply and reply.ending


@pytest.mark.parametrize("provider", [*WIRES, "openrouter"])
async def test_the_free_check_finds_a_bad_key(provider):
    assert await checked(provider) is None
    assert await checked(provider, key=KEY) == "bad_key"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "ollama"])
async def test_only_a_vendors_own_word_makes_a_model_unknown(provider, monkeypatch):
    assert await checked(provider, model="misspelt") is None
    assert await checked(provider, monkeypatch, model="misspelt") == "unknown_model"
    assert await checked(provider, monkeypatch) is None


@pytest.mark.parametrize(("timeout", "ending"), [(None, "unreachable"), (900, None)])
async def test_a_silent_server_is_unreachable_unless_it_is_known_to_be_slow(monkeypatch, timeout, ending):
    monkeypatch.setattr(remote, "LOOKUP_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        async with opened(
            {"provider": "ollama", "model": "m", "base_url": address, "timeout": timeout}
        ) as model:
            reply = await model.preflight()
    assert (reply and reply.ending) == ending


async def test_names_that_are_served_but_not_listed_pass(monkeypatch):
    assert await checked("ollama", monkeypatch, model="Qwen3", models=["qwen3:latest"]) is None
    assert (
        await checked("deepseek", monkeypatch, model="deepseek-v4-flash", models=["deepseek-flash"]) is None
    )


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize(
    "listing",
    [
        Fault(404),
        Fault(403),
        Fault(401, "Missing scopes: api.model.read"),
        Fault(429),
        Fault(500),
        Raw("<p>"),
    ],
)
async def test_the_free_check_reports_nothing_that_is_unsure(provider, listing, monkeypatch):
    assert await checked(provider, monkeypatch, models=listing) is None


@pytest.mark.parametrize("provider", WIRES)
async def test_the_text_models_are_listed_in_order(provider):
    async with MockVendor(str, models=["b", "text-embedding-3", "a", "\x1b[2J"]) as vendor:
        names = await list_models(ModelSpec.model_validate(vendor.settings(provider)))
    assert names == ["a", "b", *(["text-embedding-3"] if provider == "openai-compatible" else [])]


@pytest.mark.parametrize("provider", WIRES)
async def test_a_list_that_fails_names_the_key_without_showing_it(provider, monkeypatch):
    monkeypatch.setenv("MINE_KEY", KEY)
    async with MockVendor(str, key="another") as vendor:
        with pytest.raises(ArenaError, match="Check MINE_KEY") as raised:
            await list_models(ModelSpec.model_validate(vendor.settings(provider, api_key_env="MINE_KEY")))
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("provider", "path", "ending"),
    [
        ("openai-compatible", "/v1/chat/completions", "complete"),
        ("anthropic", "/v1/", "complete"),
        ("google", "/v1beta", "complete"),
        ("openai-compatible", "", "unknown_model"),
    ],
)
async def test_an_address_as_people_paste_it_works_or_says_why(provider, path, ending):
    async with (
        MockVendor(lambda _: "91") as vendor,
        opened(vendor.settings(provider, base_url=vendor.url + path)) as model,
    ):
        reply = await call(model)
    assert (reply.ending, "/v1" in reply.detail) == (ending, ending != "complete")
