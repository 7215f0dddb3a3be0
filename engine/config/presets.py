"""Ready-made arenas, and the choice of the default panel of judges."""

import json
from collections.abc import Sequence
from importlib import resources
from itertools import zip_longest
from string import Template

from livingarena.engine.config.arena import Arena, named_spec, parse_arena
from livingarena.engine.config.providers import PROVIDERS
from livingarena.engine.errors import ArenaError

PANEL_SIZE = 3
LOCAL_JUDGE = "local:HuggingFaceTB/SmolLM3-3B"
_LOCAL_SMALL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
SIM_JUDGES = ("sim:judge-1", "sim:judge-2", "sim:judge-3")

CURRENT: dict[str, tuple[str, ...]] = {
    "openai": ("openai:gpt-6.2-sol", "openai:gpt-6.1-terra", "openai:gpt-6.3-astra", "openai:gpt-6-luna"),
    "anthropic": (
        "anthropic:claude-sonnet-5-6",
        "anthropic:claude-opus-5-6",
        "anthropic:claude-fable-5-2",
        "anthropic:claude-haiku-5-5",
    ),
    "google": (
        "google:gemini-3.8-flash",
        "google:gemini-4-neon",
        "google:gemini-4-argon",
        "google:gemini-4-hydrogen",
    ),
    "deepseek": ("deepseek:deepseek-v4-pro", "deepseek:deepseek-flash"),
    "openrouter": (
        "openrouter:openai/gpt-6.1-sol",
        "openrouter:anthropic/claude-sonnet-5.6",
        "openrouter:google/gemini-3.8-flash",
        "openrouter:deepseek/deepseek-v4.1-flash",
        "openrouter:openai/gpt-6.1-terra",
    ),
}
"""Each provider's current models, in the order in which they become judges: capable and mid-priced first."""

NOTES: dict[str, str] = {
    "google:gemini-3.5-flash": "Served by Gemini 3.6 Flash since 2026-10-08, so not the paper's model.",
    "deepseek:deepseek-v4-flash": "Retired and now served by V4.1 Flash, so not the paper's model.",
    "deepseek:deepseek-v4-pro": "Now served by build 0813, which is later than the paper's.",
}
"""Warnings on model names that their vendor now serves with another model."""


def paper_arena() -> Arena:
    return Arena(
        players=(
            "openai:gpt-5.5",
            "openai:gpt-5.2",
            "google:gemini-3.5-flash",
            "google:gemini-3.1-pro-preview",
            "google:gemini-3.1-flash-lite",
            "deepseek:deepseek-v4-pro",
            "deepseek:deepseek-v4-flash",
            "anthropic:claude-opus-4-7",
            "anthropic:claude-opus-4-6",
            "anthropic:claude-sonnet-4-6",
        ),
        judges=("openai:gpt-5.5", "google:gemini-3.5-flash", "anthropic:claude-sonnet-4-6"),
        rank_by="elo",
    )


def keyless_arena() -> Arena:
    """Returns a short game between two local models. The larger judges alone, as smaller ones judge badly."""
    players = (LOCAL_JUDGE, _LOCAL_SMALL)
    return Arena(players=players, judges=(LOCAL_JUDGE,), games=1, rounds=3)


def vendors_with_keys() -> list[str]:
    return [name for name in CURRENT if named_spec(f"{name}:any").key]


def default_arena() -> Arena | None:
    """Returns one game between two current models, judged by others, or None if no vendor's key is set."""
    vendors = vendors_with_keys()
    if not vendors:
        return None
    # The last of each list plays, which leaves the better judges free.
    arena = Arena(players=tuple(_interleave([CURRENT[vendor][::-1] for vendor in vendors])[:2]), games=1)
    judges = _panel(_models_not_playing(arena.players, arena)) or CURRENT[vendors[0]][:1]
    return arena.changed(judges=judges)


def code_arena() -> Arena:
    """Returns an arena for the code game, with current models if a key is set, and else local ones."""
    return (default_arena() or keyless_arena()).changed(subject="code", judges=())


def default_probe(documents: str) -> Arena:
    """Returns a probe on some documents, with current models if a key is set.

    With no key, it sets a local model with the passages against the same model without them.
    """
    subject = {"documents": [documents]}
    if vendors := vendors_with_keys():
        askers = [CURRENT[vendor][0] for vendor in vendors[:2]]
        answerers = _interleave([CURRENT[vendor][::-1] for vendor in vendors])[:2]
        arena = parse_arena({"askers": askers, "answerers": answerers, "subject": subject, "games": 2})
        return arena.changed(judges=_panel(_models_not_playing(answerers, arena)) or askers[:1])
    closed = {"provider": "local", "model": _LOCAL_SMALL.partition(":")[2], "open_book": False}
    return parse_arena(
        {
            **dict.fromkeys(("askers", "judges"), (LOCAL_JUDGE,)),
            "answerers": [_LOCAL_SMALL, "SmolLM2-1.7B"],
            "models": {"SmolLM2-1.7B": closed},
            "subject": subject,
            "games": 1,
            "rounds": 5,
        }
    )


def documents_preset() -> str:
    """Returns the text of a commented arena file for a probe on documents, for the user to edit."""
    arena = default_probe("documents")
    text = resources.files("livingarena.engine.config").joinpath("documents.toml").read_text("utf-8")
    values = {key: json.dumps(getattr(arena, key)) for key in ("askers", "judges", "games", "rounds")}
    answerers = [name for name in arena.answerers if name not in arena.models]
    return Template(text).safe_substitute(values, answerers=json.dumps(answerers))


def default_judges(players: Sequence[str], arena: Arena) -> tuple[str, ...]:
    """Chooses three current models that are not playing, across vendors, or one if the keys reach fewer.

    Simulated players get simulated judges, and local ones a local judge if no key is set.
    """
    specs = [spec for spec in map(arena.spec, players) if not spec.kind.custom]
    if specs and all(spec.simulated for spec in specs):
        return SIM_JUDGES
    if judges := _panel(_models_not_playing(players, arena)):
        return judges
    if not any(spec.networked for spec in specs):
        return (LOCAL_JUDGE,)
    keyed = vendors_with_keys()
    why = "every current model that your keys reach is playing" if keyed else "no vendor's key is set"
    unset = ", ".join(PROVIDERS[vendor].key_envs[0] for vendor in CURRENT if vendor not in keyed)
    raise ArenaError(
        f"No judges are listed, and there is no default panel, since {why}.",
        'Tick judges in the roster, or list them in the arena file, as in judges = ["provider:model"]'
        + (f", or set one of {unset}." if unset else "."),
    )


def _models_not_playing(players: Sequence[str], arena: Arena) -> list[str]:
    taken = {arena.spec(name).family for name in players}
    free = []
    for name in _interleave([CURRENT[vendor] for vendor in vendors_with_keys()]):
        if (family := arena.spec(name).family) not in taken:
            taken.add(family)
            free.append(name)
    return free


def _panel(free: Sequence[str]) -> tuple[str, ...]:
    return tuple(free[: PANEL_SIZE if len(free) >= PANEL_SIZE else 1])


def _interleave(lists: Sequence[Sequence[str]]) -> list[str]:
    return [name for row in zip_longest(*lists) for name in row if name]
