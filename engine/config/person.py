"""The checks on an arena in which a person plays against a model."""

from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError

YOU = "person:you"
SHORT_GAME = 3
"""The number of rounds in each match of a short game."""


def person_in(arena: Arena) -> str | None:
    """The name of the person who plays, if the arena is a game between a person and a model."""
    return (
        next((name for name in arena.players if arena.spec(name).is_person), None)
        if len(arena.players) == 2
        else None
    )


def check_person(arena: Arena) -> None:
    """Raises `ArenaError` if the arena lists a person, but is not a game that a person can play."""
    people = [name for name in arena.names if arena.spec(name).is_person]
    if not people:
        return
    is_one_game = len(arena.players) == 2 and arena.total_games == 1 and arena.pairing == "round-robin"
    if len(people) > 1 or people[0] in arena.judges or not is_one_game:
        raise ArenaError(
            "A person plays one game against one model, and can have no other role.",
            "Start such a game with: livingarena-tui match you MODEL",
        )
    if arena.subject_kind == "documents":
        raise ArenaError(
            "A person cannot play a game on documents.",
            'Leave the documents out, or use "Stump my bot" in a probe on them.',
        )
    if arena.judged and any(arena.spec(judge).simulated for judge in arena.judges):
        raise ArenaError(
            "A simulated judge cannot check a person's question.",
            'List real judges, or set subject = "code", which needs none.',
        )
