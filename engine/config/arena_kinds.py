"""The two kinds of arena, tournament and probe, with the words that each uses.

Each kind's schedule is in `play/jobs/`, its standings are in `ratings/`, and its report is in `report/`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ArenaKind:
    game: str
    """The noun for one item of the schedule: "game" or "match"."""
    matches_a_game: int
    ranked: str
    """The noun for a model in the standings: "player" or "answerer"."""
    reviewed: str
    """The noun for what a review rules on: "round" or "answer"."""
    has_points: bool
    if_unfinished: str
    """The words that follow a count of unfinished games, as in "3 games unfinished"."""


TOURNAMENT = ArenaKind(
    "game", 2, "player", "round", has_points=True, if_unfinished="unfinished, and so not rated"
)
PROBE = ArenaKind("match", 1, "answerer", "answer", has_points=False, if_unfinished="unfinished")
