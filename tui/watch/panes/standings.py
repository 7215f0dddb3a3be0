"""The Elo table. Ratings and rates follow every round; intervals and strength come from another thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

from textual.content import Content

from livingarena.engine.analysis.wording import NO_VALUE
from livingarena.engine.config.arena import Arena
from livingarena.engine.ratings.cells import PROBE_COLUMNS, ratings_note, standing_cells
from livingarena.engine.ratings.table import Basis, Standing, Standings
from livingarena.engine.sessions.analyses import arena_standings
from livingarena.engine.sessions.reviews import reviews_in_force
from livingarena.engine.text import counted
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch.state.background_result import BackgroundResult
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.table import SORT_KEYS, Column, Table

_RESAMPLED = (
    "elo_low",
    "elo_high",
    "strength",
    "strength_low",
    "strength_high",
    "rank_low",
    "rank_high",
    "tier",
    *("accuracy_low", "accuracy_high", "difference_low", "difference_high"),
)
_WIDTHS = {"elo_interval": 9, "strength_interval": 9, "ranks": 5, "accuracy_interval": 9}
"""An interval is as wide while it is unknown, so that the columns stay put."""
_STYLES = {"rank": "$muted", "elo": "bold"} | dict.fromkeys(_WIDTHS, "$muted")
_SORT_KEYS: dict[str, Callable[[Standing], float | None]] = {
    "elo_interval": attrgetter("elo_low"),
    "strength_interval": attrgetter("strength_low"),
    "ranks": attrgetter("rank_high"),
    "ranks_short": attrgetter("rank_high"),
    "accuracy_interval": attrgetter("accuracy_low"),
    "difference_interval": attrgetter("difference_low"),
    "right": attrgetter("correct"),
    "record": lambda row: (row.wins + row.draws / 2) / row.games if row.games else None,
}
_LEGEND = (
    "Each 95% interval follows its rating, and Ranks is that of the rank. ▲ and ▼ show a move with the "
    "latest game. Vetoed and Hits are about a player's questions, and Accuracy and No answer its answers."
)
_PROVISIONAL = (
    "This order is provisional until every player has finished a game. It goes by Form: the percentage of "
    "a player's questions that hit, less the percentage that it missed."
)
_PROBE_LEGEND = (
    "All are ranked on the same questions. The gap to the leader is in points, with a paired interval."
)
_PROBE_PRIORITIES = {
    "accuracy": 9,
    "accuracy_interval": 7,
    "right": 6,
    "declined": 6,
    "wrong": 6,
    "ranks_short": 5,
    "difference": 4,
}


Cells = Callable[[Standing], dict[str, str]]


def _column(cells: Cells, title: str, key: str, priority: int, ascending: bool = False) -> Column[Standing]:
    def cell(row: Standing) -> Content:
        if key == "elo_interval" and row.status == "provisional":
            return Content.styled("few games", "$muted")
        text = cells(row)[key]
        if key == "rank" and (move := cells(row)["move"]):
            return Content.assemble((move, "$success" if move == "▲" else "$error"), (text, "$muted"))
        style = "$muted" if text == NO_VALUE else _STYLES.get(key, "")
        return Content.styled(text.rjust(_WIDTHS.get(key, 0)), style)

    return Column(title, cell, _SORT_KEYS.get(key, attrgetter(key)), ascending=ascending, priority=priority)


class StandingsTable(Table[Standing]):
    """The standings of a tournament. `ProbeStandings` changes what differs in a probe."""

    LEGEND = _LEGEND
    BINDING_GROUP_TITLE = "Standings"
    BINDINGS = [
        bind("standings.open", "enter", "Rounds", "List this player's rounds.", show=True),
        *SORT_KEYS,
    ]

    def __init__(self, arena: Arena) -> None:
        self._arena, self._by_elo = arena, True
        super().__init__("standings", self._all_columns(), attrgetter("name"))
        self._places: dict[str, int | None] = {}
        self._places_before: dict[str, int | None] = {}
        """Before the latest game ended."""
        self._moment = (0, 0)
        self._texts: dict[str, dict[str, str]] = {}
        self._full: BackgroundResult[tuple[int, Standings]] = BackgroundResult()

    def _cells_of(self, row: Standing) -> dict[str, str]:
        return self._texts[row.name]

    def _all_columns(self) -> list[Column[Standing]]:
        def name(row: Standing) -> str:
            return self._arena.label(row.name)

        title = self._arena.kind.ranked.capitalize()
        return [
            _column(self._cells_of, "#", "rank", priority=9, ascending=True),
            Column(title, name, lambda row: name(row).casefold(), ascending=True, priority=9, left=True),
            *self._figures(partial(_column, self._cells_of)),
        ]

    def _figures(self, column: Callable[..., Column[Standing]]) -> list[Column[Standing]]:
        by_elo = self._by_elo
        return [
            column("Form", "form", priority=9),
            column("Elo", "elo", priority=9 if by_elo else 2),
            column("Elo 95%", "elo_interval", priority=6 if by_elo else 1),
            column("Strength", "strength", priority=2 if by_elo else 9),
            column("95%", "strength_interval", priority=1 if by_elo else 6),
            column("Ranks", "ranks", priority=1, ascending=True),
            column("Tier", "tier", priority=3, ascending=True),
            column("W-D-L", "record", priority=7),
            column("Vetoed", "self_harm_rate", priority=4, ascending=True),
            column("Hits", "hit_rate", priority=5),
            column("Accuracy", "accuracy", priority=5),
            column("No answer", "no_answers", priority=1),
            column("Set aside", "set_aside", priority=0),
        ]

    def _evidence(self, scene: Scene) -> int:
        """A count that grows whenever the table may change."""
        return scene.rated

    def _is_early(self, rows: Sequence[Standing]) -> bool:
        """Whether some player has no finished game, so that the order goes by form."""
        return any(not row.games for row in rows if row.name not in self._arena.retired)

    def _about_order(self, early: bool, basis: Basis) -> list[str]:
        return [_PROVISIONAL if early else ratings_note(basis)]

    def _moves(self, rows: Sequence[Standing], scene: Scene) -> dict[str, str]:
        if (scene.seeks, scene.rated) != self._moment:
            self._places_before = self._places if scene.seeks == self._moment[0] else {}
        self._moment, self._places = (scene.seeks, scene.rated), {row.name: row.rank for row in rows}
        gains = {
            row.name: (self._places_before.get(row.name) or row.rank or 0) - (row.rank or 0) for row in rows
        }
        return {name: "▲" if gain > 0 else "▼" if gain else "" for name, gain in gains.items()}

    def show(self, scene: Scene, explained: bool) -> None:
        ledger, arena = scene.ledger, scene.arena
        if not self.shown:
            return
        rated = self._evidence(scene)

        def prepare() -> Callable[[], tuple[int, Standings]]:
            work = partial(arena_standings, arena, scene.copy())
            return lambda: (rated, work())

        full = self._full.get(scene, scene.stamp, prepare, scene.seeks) if rated else None
        current = self._full.stamp == scene.stamp
        if not self.changed(scene.stamp, full and self._full.stamp, explained, throttle=scene.self_updating):
            return
        table = full[1] if full and current else arena_standings(arena, ledger, intervals=False)
        rows = _merged(table, full[1]) if full and not current else table.players
        early = self._is_early(rows)
        rows = _by_form(rows) if early else rows
        moves, basis = self._moves(rows, scene), (full[1] if full else table).ranked_by
        self._texts = {row.name: standing_cells(row) | {"move": moves[row.name]} for row in rows}
        for texts in () if early else self._texts.values():
            texts["form"] = NO_VALUE
        if self._by_elo != (basis != "strength"):
            self._by_elo, self.rows, self._given = not self._by_elo, [], ()
            self.set_columns(self._all_columns())
        notes = self._about_order(early, basis)
        notes += (full[1] if full else table).notes
        notes += [
            f"With the {counted(row.unanswered, 'question')} that it left unanswered counted wrong, "
            f"{arena.label(row.name)} has an accuracy of {self._texts[row.name]['strict_accuracy']}."
            for row in rows
            if row.unanswered
        ]
        if reviewed := len({each.key for each in reviews_in_force(ledger)}):
            notes.append(f"These figures follow the review of {counted(reviewed, 'round')}.")
        notes.append(self.LEGEND)
        self.fill(rows, [safe.content(each, "$muted") for each in notes] if explained else ())
        self._entitle(scene, rows, full)

    def _entitle(self, scene: Scene, rows: Sequence[Standing], full: tuple[int, Standings] | None) -> None:
        """`full` is the latest table with intervals, and the `_evidence` that it was worked out from."""
        rated = scene.rated
        status = counted(rated, "rated game")
        if full and full[1].copied_games:
            status += f", {full[1].copied_games:,} copied"
        if full and full[0] != rated:
            status += f" · intervals at {full[0]:,}"
        elif rated and not full:
            status += " · working out intervals"
        if self._is_early(rows):
            self.set_titles("Provisional order", f"from {counted(len(scene.ledger.rounds), 'round')}")
        else:
            self.set_titles(f"Standings by {'Elo' if self._by_elo else 'strength'}", status)


class ProbeStandings(StandingsTable):
    """The standings of a probe, whose answerers are ranked by accuracy."""

    LEGEND = _PROBE_LEGEND

    def _figures(self, column: Callable[..., Column[Standing]]) -> list[Column[Standing]]:
        return [
            column(title, key, _PROBE_PRIORITIES.get(key, 1), ascending=key in ("ranks_short", "tier"))
            for key, title in PROBE_COLUMNS.items()
        ]

    def _evidence(self, scene: Scene) -> int:
        return len(scene.ledger.rounds) + scene.ledger.bank.graded

    def _is_early(self, rows: Sequence[Standing]) -> bool:
        return False

    def _about_order(self, early: bool, basis: Basis) -> list[str]:
        return []

    def _entitle(self, scene: Scene, rows: Sequence[Standing], full: tuple[int, Standings] | None) -> None:
        title = "Accuracy under attack" if self._arena.askers else "Accuracy"
        self.set_titles(title, f"{counted(rows[0].faced, 'question')} put to all")


def _by_form(rows: Sequence[Standing]) -> list[Standing]:
    forms = [row.form for row in rows if row.form is not None]
    return [
        replace(row, rank=None if row.form is None else 1 + sum(other > row.form for other in forms))
        for row in rows
    ]


def _merged(quick: Standings, earlier: Standings) -> list[Standing]:
    """The current rows, with the intervals and strengths of the last full table."""
    fields = (*_RESAMPLED, "rank") if earlier.ranked_by == "strength" else _RESAMPLED
    before = {row.name: row for row in earlier.players}
    return [
        replace(row, **{name: getattr(before.get(row.name, row), name) for name in fields})
        for row in quick.players
    ]
