"""Setting up a game between a person and a model."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.content import Content

from livingarena.engine.config.arena import Arena, parse_arena
from livingarena.engine.config.files import read_toml
from livingarena.engine.config.person import SHORT_GAME, YOU
from livingarena.engine.sessions.library import saved_paths
from livingarena.tui.roster import starting
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.roster.one_match import one_game, title_of
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Choose
from livingarena.tui.widgets.page import Page

if TYPE_CHECKING:
    from livingarena.engine.operations.status import Summary
    from livingarena.engine.play.run import Run

_FULL_GAME = 10
_SPARRING_PARTNER = "fox"
_GAMES_OFFERED = 3
"""How many unfinished games are offered, from among the latest `_SESSIONS_READ` sessions."""
_SESSIONS_READ = 20


def player_named(name: str) -> str:
    """Returns the player's name for a command-line argument, in which "you" means the person."""
    return YOU if name.strip().lower() == "you" else name


def game_with_person(a: str, b: str, config: Path | None = None, **terms: Any) -> Arena:
    """Returns the arena of one game between a person and a model.

    Unless the config or `terms` say otherwise, the game is short and has a new seed. A simulated opponent
    plays the code game, since simulated judges cannot check a person's question.
    """
    # At a fast pace the person would be asked questions that the judges then veto.
    arena = one_game(a, b, config, pace="standard", **terms)
    given = {*terms, *(read_toml(config.expanduser()) if config else ())}
    usual: dict[str, Any] = {"rounds": SHORT_GAME, "seed": len(saved_paths())}
    has_real_judges = any(not arena.spec(judge).simulated for judge in arena.judges)
    if any(arena.spec(name).simulated for name in arena.players) and not has_real_judges:
        usual["subject"] = "code"
    return arena.changed(**{key: value for key, value in usual.items() if key not in given})


async def chosen_run(page: Page) -> "Run[Any]":
    """Offers the unfinished games and the kinds of new game, and returns the run for the choice."""
    left = await asyncio.to_thread(_games_left)
    choices: list[tuple[Content, Path | str]] = [
        *((_choice("Resume", game.name), game.path) for game in left),
        (_choice("The code game", "a simulated opponent; no key, no download"), "simulated"),
        (_choice("The code game", "a real model; it needs no judge"), "code"),
        (_choice("Any question", "a real model, under a panel of judges"), "judged"),
    ]
    about = "You take turns to stump each other. In the code game, a question is what a program prints."
    chosen = await page.ask(Choose("Play a model", choices, about))
    if isinstance(chosen, Path):
        from livingarena.tui.sessions.continuing import resumed_run

        return await resumed_run(page, chosen)
    arena = await _new_game(page, chosen)
    return await starting.agreed_run(page, arena, title_of(arena))


async def _new_game(page: Page, kind: str) -> Arena:
    from livingarena.tui.roster.model_form import offered, pick_model

    demo = await asyncio.to_thread(starting.demo)
    name, spec = _SPARRING_PARTNER, demo.spec(_SPARRING_PARTNER)
    if kind != "simulated":
        unfit = [name for name, spec in offered(demo).items() if spec.simulated or spec.kind.custom]
        name, spec = await pick_model(page, "Which model do you play?", demo, unfit, own_last=True)
    if spec.traits:
        # The demo's weak spots and habits are in the paper's dimensions, which the code game lacks.
        traits = spec.traits.model_dump(exclude={"weak_spots", "habits"}, exclude_unset=True)
        table = spec.model_dump(exclude_none=True) | {"traits": traits}
        spec = parse_arena({"players": [YOU, name], "models": {name: table}}).spec(name)
    lengths = [
        (_choice("A short game", f"{SHORT_GAME} rounds a side"), SHORT_GAME),
        (_choice("A full game", f"{_FULL_GAME} rounds a side, the last two with a bonus"), _FULL_GAME),
    ]
    terms: dict[str, Any] = {"rounds": await page.ask(Choose("How long a game?", lengths))}
    if kind != "judged":
        terms["subject"] = "code"
    return game_with_person(YOU, name, models=tables_for({name: spec}), **terms)


def _games_left() -> list["Summary"]:
    from livingarena.engine.operations.status import summarise

    latest = map(summarise, saved_paths()[:_SESSIONS_READ])
    return [game for game in latest if game.state == "unfinished" and YOU in game.players][:_GAMES_OFFERED]


def _choice(title: str, about: str) -> Content:
    return Content.assemble((f" {title:15}", "bold"), safe.line(about, "$muted"))
