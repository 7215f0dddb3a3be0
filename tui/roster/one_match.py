"""Sets up one game between two models, or a rematch."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from livingarena.engine.config.arena import Arena, parse_arena, tidy_name
from livingarena.engine.config.files import KEPT, load_arena
from livingarena.engine.config.presets import default_judges
from livingarena.engine.errors import ArenaError
from livingarena.tui.roster import starting
from livingarena.tui.roster.draft import tables_for
from livingarena.tui.widgets.page import Page

if TYPE_CHECKING:
    from livingarena.engine.play.run import Run

_ONE_GAME: dict[str, Any] = {
    **dict.fromkeys(("askers", "answerers", "questions"), ()),
    "games": 1,
    "self_play": False,
    "pairing": "round-robin",
    "max_games": None,
    "matches_at_once": 1,
}


def one_game(a: str, b: str, config: Path | None = None, **terms: Any) -> Arena:
    """Returns an arena of one game in which `a` asks first. `config` and `terms` give other settings."""
    if tidy_name(a) == tidy_name(b):
        raise ArenaError(f"A game needs two players, and {a} is both.", "Name another model as B.")
    terms |= {"players": (a, b), **_ONE_GAME}
    return load_arena(config, **terms) if config else parse_arena(terms)


def with_panel(arena: Arena) -> Arena:
    """Returns the arena with its judges filled in: those that it lists, or else the default ones.

    An arena whose subject needs no judges gets none.
    """
    return arena.changed(
        judges=(arena.judges or default_judges(arena.players, arena)) if arena.judged else ()
    )


def title_of(arena: Arena) -> str:
    return "-v-".join(arena.short_names[name] for name in arena.players)


async def choose_match(page: Page, seed: int) -> Arena:
    """Asks for two models, and returns the arena of their game. Call this in a flow.

    Simulated models are offered only against each other, since they cannot answer a real question.
    """
    from livingarena.tui.roster.model_form import offered, pick_model

    demo = starting.demo()
    first, spec = await pick_model(page, "One match: who asks first?", demo, demo.judges, own_last=True)
    fitting = {name for name, offer in offered(demo).items() if offer.simulated == spec.simulated}
    unfit = [first, *demo.judges, *(offered(demo).keys() - fitting)]
    second, other = await pick_model(page, f"Who plays against {first}?", demo, unfit, own_last=True)
    models = {first: spec, second: other}
    if spec.simulated and other.simulated:
        models |= {name: demo.spec(name) for name in demo.judges}
    judges, rounds = tuple(models)[2:], 3 if spec.local and other.local else 10
    return one_game(first, second, models=tables_for(models), judges=judges, rounds=rounds, seed=seed)


def can_rematch(arena: Arena) -> bool:
    """Returns whether the arena is a single game whose documents and prompts can be read again."""
    kept = KEPT in (*arena.prompts.values(), *(arena.subject.documents if arena.subject else ()))
    return arena.total_games == 1 and len(arena.players) == 2 and not (kept or arena.retired)


async def rematch(page: Page, arena: Arena) -> "Run[Any]":
    """Returns the run of a new session in which the other player asks first. Call this in a flow."""
    again = arena.changed(players=arena.players[::-1], seed=arena.seed + 1)
    return await starting.agreed_run(page, again, title_of(again))
