from itertools import combinations
from typing import get_args

import pytest

from livingarena.engine.config import presets
from livingarena.engine.config.arena import Arena
from livingarena.engine.config.providers import PROVIDERS
from livingarena.engine.errors import ArenaError


def with_keys(monkeypatch, *vendors):
    for vendor in vendors:
        monkeypatch.setenv(PROVIDERS[vendor].key_envs[-1], "dummy")


def judges_for(*players):
    return presets.default_judges(players, Arena(players=players))


def test_the_papers_arena_is_its_tournament():
    arena = presets.paper_arena()
    assert (len(arena.players), arena.total_games, arena.rounds, len(arena.judges)) == (10, 180, 10, 3)
    assert set(presets.NOTES) < set(arena.players)


def test_the_sdks_know_every_model_that_we_ship():
    from anthropic.types import Model
    from openai.types import ChatModel

    known = {"openai": get_args(ChatModel), "anthropic": get_args(get_args(Model)[0])}
    for name in (*presets.paper_arena().players, *presets.CURRENT["openai"], *presets.CURRENT["anthropic"]):
        provider, _, model = name.partition(":")
        assert provider not in known or model in known[provider]


@pytest.mark.parametrize(
    "vendors", [keys for count in range(1, 6) for keys in combinations(presets.CURRENT, count)], ids="+".join
)
def test_the_default_arena_needs_only_the_keys_that_are_set(monkeypatch, vendors):
    with_keys(monkeypatch, *vendors)
    arena = presets.default_arena()
    assert not any(arena.spec(name).lacks_key for name in arena.names)
    # DeepSeek has only two models, so with its key alone one of them must also judge.
    assert bool(set(arena.judges) & set(arena.players)) == (vendors == ("deepseek",))


def test_with_no_key_the_game_is_local():
    assert presets.default_arena() is None
    arena = presets.keyless_arena()
    assert not any(arena.spec(name).networked for name in arena.names)
    assert judges_for(*arena.players) == arena.judges


def test_the_default_panel_is_across_vendors_and_not_playing(monkeypatch):
    with_keys(monkeypatch, "openai", "anthropic", "google")
    judges = judges_for("openai:gpt-6.2-sol", "openrouter:anthropic/claude-sonnet-5.6")
    assert sorted(name.partition(":")[0] for name in judges) == ["anthropic", "google", "openai"]
    assert not {"openai:gpt-6.2-sol", "anthropic:claude-sonnet-5-6"} & set(judges)


def test_simulated_players_are_never_judged_for_money(monkeypatch):
    with_keys(monkeypatch, "openai")
    assert judges_for("sim:a", "sim:b") == presets.SIM_JUDGES


def test_with_no_default_panel_the_error_names_a_key_to_set():
    with pytest.raises(ArenaError, match="OPENAI_API_KEY"):
        judges_for("ollama:a", "ollama:b")
