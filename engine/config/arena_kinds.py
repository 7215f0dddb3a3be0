"""The two kinds of arena, and the words for each.

Each kind's schedule is in `play/jobs/`, its standings are in `ratings/`, and its report is in `report/`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ArenaKind:
    game: str
    """What one line of the schedule is called."""
    matches_a_game: int
    ranked: str
    """What a model in the standings is called."""
    reviewed: str
    """What a ruling is on."""
    has_points: bool
    if_unfinished: str
    """What follows the count of unfinished games."""


TOURNAMENT = ArenaKind(
    "game", 2, "player", "round", has_points=True, if_unfinished="unfinished, and so not rated"
)
PROBE = ArenaKind("match", 1, "answerer", "answer", has_points=False, if_unfinished="unfinished")
