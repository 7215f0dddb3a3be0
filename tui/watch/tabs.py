"""The tabs of the watching screen, and the panes that differ between a tournament and a probe."""

from typing import NamedTuple

from livingarena.engine.config.arena import Arena
from livingarena.tui.watch.panes.probe_board import ProbeBoard
from livingarena.tui.watch.panes.scoreboard import Scoreboard
from livingarena.tui.watch.panes.standings import ProbeStandings, StandingsTable

TABS = {
    "game": "Game",
    "standings": "Standings",
    "matches": "Matches",
    "head-to-head": "Head to head",
    "elo": "Elo",
    "models": "Models",
    "spend": "Spend",
}
"""The title of each tab. Except for "game", a tab's key is the id of the pane that fills it."""
_PROBE_TABS = {tab: TABS[tab] for tab in TABS if tab not in ("head-to-head", "elo")} | {"game": "Match"}
_BANK_TABS = {tab: title for tab, title in _PROBE_TABS.items() if tab != "matches"} | {"game": "Questions"}
STORY_TAB = {"story": "Story"}
"""The tab on which a saved session opens, ahead of the others."""


class Parts(NamedTuple):
    """The parts of the screen that differ between a tournament and a probe."""

    tabs: dict[str, str]
    scoreboard: type[Scoreboard | ProbeBoard]
    standings: type[StandingsTable]


def parts_for(arena: Arena) -> Parts:
    """Returns the parts for an arena. A probe that has only imported questions plays no matches."""
    if not arena.is_probe:
        return Parts(TABS, Scoreboard, StandingsTable)
    return Parts(_PROBE_TABS if arena.askers else _BANK_TABS, ProbeBoard, ProbeStandings)
