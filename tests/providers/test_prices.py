from datetime import UTC, datetime, timedelta

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.presets import CURRENT, paper_arena
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.prices import FREE, price_of

SHIPPED = sorted({*paper_arena().players, *(name for names in CURRENT.values() for name in names)})


def tariff(name, **settings):
    provider, _, model = name.partition(":")
    return price_of(ModelSpec(provider=provider, model=model, **settings))


@pytest.mark.parametrize("name", SHIPPED)
def test_a_cost_agrees_with_the_librarys_own_sum(name):
    provider, _, model = name.partition(":")
    now = datetime.now(UTC)
    monday = now + timedelta(days=7 - now.weekday())
    for hour in range(0, 24, 3):
        at = monday.replace(hour=hour)
        for size in (10_000, 200_000, 200_001, 300_000):
            counts = genai_prices.Usage(
                input_tokens=size, output_tokens=700, cache_read_tokens=4000, cache_write_tokens=1000
            )
            theirs = genai_prices.calc_price(counts, model, provider_id=provider, genai_request_timestamp=at)
            ours = tariff(name).cost(Usage(size, 700, 4000, 1000, reasoning=500), at)
            assert ours == pytest.approx(float(theirs.total_price))


@pytest.mark.parametrize("name", ["deepseek:deepseek-v4-pro", "deepseek:deepseek-flash"])
def test_deepseek_has_no_peak_hours_at_weekends(name):
    friday, saturday, sunday, monday = (
        tariff(name).cost(Usage(1000, 1000), datetime(2027, 1, day, 7, tzinfo=UTC)) for day in (8, 9, 10, 11)
    )
    assert friday == monday == 2 * saturday == 2 * sunday


TOKENS = st.integers(0, 500_000)


@given(st.sampled_from(SHIPPED), TOKENS, TOKENS, TOKENS, TOKENS, st.integers(0, 23))
def test_no_call_costs_more_than_its_worst_case(name, input, output, cached, written, hour):
    cost = tariff(name).cost(Usage(input, output, cached, written), datetime(2027, 1, 4, hour, tzinfo=UTC))
    assert 0 <= cost <= tariff(name).worst(input, output) + 1e-12


def test_a_price_in_the_file_outranks_the_list():
    price = {"input": 1, "output": 4, "cached_input": 0.1}
    usage = Usage(1_000_000, 500_000, cached=200_000, cache_written=400_000)
    assert tariff("openai:gpt-5.5", price=price).cost(usage) == pytest.approx(0.8 + 0.02 + 2)
    for name in ("anthropic:x", "openai:gpt-6.2-sol"):
        assert tariff(name, price=price).cost(usage) == pytest.approx(0.4 + 0.5 + 0.02 + 2)


@pytest.mark.parametrize(
    "name",
    ["openai:gpt-99", "anthropic:claude-opus-4-99", "google:gemini-3.5-flash-ultra", "ollama:big:cloud"],
)
def test_an_unknown_price_is_never_zero_nor_another_models(name):
    assert tariff(name) is None


@pytest.mark.parametrize("provider", ["openai-compatible", "ollama"])
def test_someones_own_server_has_no_list_price(provider):
    assert tariff(f"{provider}:gpt-5.5", base_url="http://gpu-box:8000/v1") is None


def test_models_that_run_on_this_machine_and_free_routes_cost_nothing():
    arena = Arena(players=("sim:a", "local:org/model", "ollama:qwen3", "openrouter:acme/m:free"))
    assert [price_of(arena.spec(name)) for name in arena.players] == [FREE] * 4


def test_a_dated_snapshot_has_its_models_price():
    assert (
        tariff("openai:gpt-5.5-2026-04-23").output == tariff("google:models/gemini-4-neon").output * 2 == 30
    )
