"""The standings. Elo and the rates follow every round; strength and intervals come from another thread."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from textual.content import Content

from livingarena.engine.analysis.tradeoffs import ABOUT_COSTS
from livingarena.engine.analysis.wording import NO_VALUE
from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.ratings.cells import PROBE_COLUMNS, rating_columns, ratings_note, standing_cells
from livingarena.engine.ratings.standings import ranking_basis
from livingarena.engine.ratings.table import Basis, Standing, Standings
from livingarena.engine.rules.answer_costs import COST_COLUMNS
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.analyses import arena_standings
from livingarena.engine.sessions.answer_costs import with_answer_costs
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import reviews_in_force
from livingarena.engine.text import counted
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch.state.background_result import BackgroundResult
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.table import SORT_KEYS, Column, Table, cell_text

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
    *COST_COLUMNS,
)
_WIDTHS = {"elo_interval": 9, "strength_interval": 9, "ranks": 5, "accuracy_interval": 9}
"""The least width of each interval column, so that the columns stay put while intervals are unknown."""
_PENDING = "…"
"""The text of a figure that is still being computed on another thread."""
_STYLES = {"rank": "$muted"} | dict.fromkeys(_WIDTHS, "$muted")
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
    "95% is the interval of the rating, and Ranks is that of the rank. ▲ and ▼ show a move with the latest "
    "game. Vetoed and Hits are about a player's questions, and Accuracy and No answer about its answers."
)
_PROVISIONAL = (
    "This order is provisional until every player has finished a game. It goes by Form: the percentage of "
    "a player's questions that hit, less the percentage that it missed."
)
_PROBE_LEGEND = (
    "All are ranked on the same questions. The gap to the leader is in points, with a paired interval. "
    + ABOUT_COSTS
)
_LOWEST_FIRST = ("ranks_short", "tier", *COST_COLUMNS)
_PROBE_PRIORITIES = {
    "accuracy": 9,
    "accuracy_interval": 7,
    "right": 6,
    "declined": 6,
    "wrong": 6,
    "ranks_short": 5,
    "usd_per_answer": 5,
    "difference": 4,
    "seconds_p50": 3,
    "seconds_p95": 2,
}


Cells = Callable[[Standing], dict[str, str]]


def _column(
    cells: Cells, title: str, key: str, priority: int, ascending: bool = False, style: str = ""
) -> Column[Standing]:
    def cell(row: Standing) -> Content:
        if key in ("elo_interval", "strength_interval") and row.status == "provisional":
            return Content.styled("few games", "$muted")
        text = cells(row)[key]
        if key == "rank" and (move := cells(row)["move"]):
            return Content.assemble((move, "$success" if move == "▲" else "$error"), (text, "$muted"))
        shown_as = "$muted" if text in (NO_VALUE, _PENDING) else _STYLES.get(key, style)
        return cell_text(text, shown_as, _WIDTHS.get(key, 0))

    return Column(title, cell, _SORT_KEYS.get(key, attrgetter(key)), ascending=ascending, priority=priority)


class StandingsTable(Table[Standing]):
    """The standings of a tournament. `ProbeStandings` changes what differs in a probe."""

    LEGEND = _LEGEND
    BINDING_GROUP_TITLE = "Standings"
    BINDINGS = [
        bind(
            "standings.open", "enter", "List", "List the questions that this model asked or faced.", show=True
        ),
        *SORT_KEYS,
    ]

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._basis: Basis = "accuracy" if arena.is_probe else arena.rank_by
        super().__init__("standings", self._all_columns(), attrgetter("name"))
        self._places: dict[str, int | None] = {}
        self._places_before: dict[str, int | None] = {}
        """Each player's rank before the latest game ended."""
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
        (rating, rating_title), (interval, interval_title), *others = rating_columns(self._basis).items()
        return [
            column("Form", "form", priority=9),
            column(rating_title, rating, priority=9, style="bold"),
            column(interval_title, interval, priority=6),
            *(column(title, key, priority=2) for key, title in others),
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
        """Returns how many results the standings rest on, which grows whenever the table may change."""
        return scene.rated

    def _is_early(self, rows: Sequence[Standing]) -> bool:
        """Returns whether some player has no finished game yet.

        The table is then ordered by form: how often a player stumps others, minus how often it is stumped.
        """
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

    def _latest_full(self, scene: Scene) -> tuple[int, Standings] | None:
        """Returns how many results the latest standings with intervals rest on, and those standings.

        They are computed on another thread, and this returns None until there are any.
        """
        rated = self._evidence(scene)

        def prepare() -> Callable[[], tuple[int, Standings]]:
            work = partial(_full_standings, scene.session_feed.session.path, scene.arena, scene.copy())
            return lambda: (rated, work())

        return self._full.get(scene, scene.stamp, prepare, scene.seeks) if rated else None

    def order(self, scene: Scene) -> list[str]:
        """The players in the table's order, for other panes. Until it is known, they are in the arena's."""
        full = self._latest_full(scene)
        return [row.name for row in full[1].players] if full else list(scene.ledger.players)

    def show(self, scene: Scene, explained: bool) -> None:
        ledger, arena = scene.ledger, scene.arena
        if not self.shown:
            return
        full = self._latest_full(scene)
        current = self._full.stamp == scene.stamp
        if not self.changed(scene.stamp, full and self._full.stamp, explained, throttle=scene.self_updating):
            return
        table = full[1] if full and current else arena_standings(arena, ledger, intervals=False)
        basis = table.ranked_by if arena.is_probe else ranking_basis(ledger, arena.rank_by)
        rows = _merged(table, full[1]) if full and not current else table.players
        early = self._is_early(rows)
        # Elo's order would be shown for a moment and then change, so there are no ranks until strength comes.
        pending = basis == "strength" and not (early or full)
        if early or pending:
            rows = _by_form(rows)
        if pending:
            rows = [replace(row, rank=None) for row in rows]
        moves = self._moves(rows, scene)
        self._texts = {row.name: standing_cells(row) | {"move": moves[row.name]} for row in rows}
        for texts in () if early else self._texts.values():
            texts["form"] = NO_VALUE
            if not full:
                texts |= dict.fromkeys(COST_COLUMNS, _PENDING)
            if pending:
                texts |= dict.fromkeys(("rank", "strength", "strength_interval", "ranks", "tier"), _PENDING)
        if basis != self._basis:
            self._basis, self.rows, self._given = basis, [], ()
            self.set_columns(self._all_columns())
        notes = self._about_order(early, basis)
        notes += (full[1] if full else table).notes
        notes += [
            f"With the {counted(row.unanswered, 'question')} that it left unanswered counted wrong, "
            f"{arena.label(row.name)} has an accuracy of {self._texts[row.name]['strict_accuracy']}."
            for row in rows
            if row.unanswered
        ]
        if reviewed := len({review.key for review in reviews_in_force(ledger)}):
            notes.append(f"These figures follow the review of {counted(reviewed, 'round')}.")
        notes.append(self.LEGEND)
        self.fill(rows, [safe.content(note, "$muted") for note in notes] if explained else ())
        self._entitle(scene, rows, full)

    def _entitle(self, scene: Scene, rows: Sequence[Standing], full: tuple[int, Standings] | None) -> None:
        """Sets the pane's titles. `full` is the result of `_latest_full`."""
        rated = scene.rated
        status = counted(rated, "rated game")
        if full and full[1].copied_games:
            status += f", {full[1].copied_games:,} copied"
        if full and full[0] != rated:
            status += f" · intervals at {full[0]:,}"
        elif rated and not full:
            status += " · working out ratings"
        if self._is_early(rows):
            self.set_titles("Provisional order", f"from {counted(len(scene.ledger.rounds), 'round')}")
        else:
            self.set_titles(f"Standings by {'Elo' if self._basis == 'elo' else 'strength'}", status)


class ProbeStandings(StandingsTable):
    """The standings of a probe, whose answerers are ranked by accuracy."""

    LEGEND = _PROBE_LEGEND

    def _figures(self, column: Callable[..., Column[Standing]]) -> list[Column[Standing]]:
        return [
            column(title, key, _PROBE_PRIORITIES.get(key, 1), ascending=key in _LOWEST_FIRST)
            for key, title in (PROBE_COLUMNS | COST_COLUMNS).items()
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


def _full_standings(path: Path, arena: Arena, ledger: Ledger) -> Standings:
    """The standings with their intervals, and in a probe with the costs of the answers."""
    table = arena_standings(arena, ledger)
    if arena.is_probe:
        # A session can still be watched after its file has been moved or deleted.
        with suppress(ArenaError), Session(path) as session:
            return with_answer_costs(session, ledger, table)
    return table


def _by_form(rows: Sequence[Standing]) -> list[Standing]:
    """Ranks and sorts the rows by form: how often a player stumps others, minus how often it is stumped.

    Players that have no form yet come last.
    """
    forms = [row.form for row in rows if row.form is not None]
    ranked = (
        replace(row, rank=None if row.form is None else 1 + sum(other > row.form for other in forms))
        for row in rows
    )
    return sorted(ranked, key=lambda row: row.rank or len(rows) + 1)


def _merged(quick: Standings, earlier: Standings) -> list[Standing]:
    """Returns the current rows of `quick`, with the slowly computed intervals and strengths of `earlier`."""
    fields = (*_RESAMPLED, "rank") if earlier.ranked_by == "strength" else _RESAMPLED
    before = {row.name: row for row in earlier.players}
    return [
        replace(row, **{name: getattr(before.get(row.name, row), name) for name in fields})
        for row in quick.players
    ]
