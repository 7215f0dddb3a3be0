"""The Elo table. Ratings and rates follow every round; intervals and strength come from another thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from livingarena.engine.ratings.standings import Standing, Standings, standings
from livingarena.engine.text import counted
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.slow import Slow
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.table import Column, Table

_SLOW = ("elo_low", "elo_high", "strength", "strength_low", "strength_high", "rank_low", "rank_high", "tier")
_NONE = Content.styled("–", "$muted")
_KEY = (
    "Each 95% interval follows its rating; Ranks is that of the rank. Strength is fitted to every round. "
    "Self-harm and Hits are about a player's questions, and Accuracy and No answer about its answers."
)


def _number(value: float | None, style: str = "") -> Content:
    return _NONE if value is None else Content.styled(f"{value:.0f}", style)


def _span(low: float | None, high: float | None, width: int = 9) -> Content:
    """As wide when it is unknown, so that the columns stay put."""
    return Content.styled(("–" if low is None else f"{low:.0f}–{high:.0f}").rjust(width), "$muted")


def _elo_span(row: Standing) -> Content:
    unsure = row.status == "provisional"
    return Content.styled("few games", "$muted") if unsure else _span(row.elo_low, row.elo_high)


def _rate(title: str, field: str, worth: int, rising: bool = False) -> Column[Standing]:
    value = attrgetter(field)
    return Column(
        title, lambda row: _NONE if value(row) is None else f"{value(row):.1%}", value, worth, rising
    )


def _columns(label: Callable[[str], str]) -> list[Column[Standing]]:
    def record(row: Standing) -> float | None:
        return (row.wins + row.draws / 2) / row.games if row.games else None

    return [
        Column("#", lambda row: _number(row.rank, "$muted"), attrgetter("rank"), 9, rising=True),
        Column("Player", lambda row: label(row.name), lambda row: label(row.name).casefold(), 9, True, True),
        Column("Elo", lambda row: _number(row.elo, "bold"), attrgetter("elo"), 9),
        Column("Elo 95%", _elo_span, attrgetter("elo_low"), 6),
        Column("Strength", lambda row: _number(row.strength), attrgetter("strength"), 8),
        Column("95%", lambda row: _span(row.strength_low, row.strength_high), attrgetter("strength_low"), 2),
        Column("Ranks", lambda row: _span(row.rank_low, row.rank_high, 5), attrgetter("rank_high"), 1, True),
        Column("Tier", lambda row: _number(row.tier), attrgetter("tier"), 3, rising=True),
        Column("W-D-L", lambda row: f"{row.wins}-{row.draws}-{row.losses}", record, 7),
        _rate("Self-harm", "self_harm_rate", 4, rising=True),
        _rate("Hits", "hit_rate", 5),
        _rate("Accuracy", "accuracy", 5),
        Column("No answer", lambda row: str(row.no_answers), attrgetter("no_answers"), 1),
        Column("Set aside", lambda row: str(row.set_aside), attrgetter("set_aside"), 0),
    ]


class StandingsTable(Table[Standing]):
    BINDING_GROUP_TITLE = "Standings"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("standings.open", "enter", "open", "Rounds", "List this player's rounds.", show=True)
    ]

    def __init__(self, label: Callable[[str], str]) -> None:
        super().__init__("standings", _columns(label), attrgetter("name"))
        self._full: Slow[tuple[int, Standings]] = Slow()

    def show(self, scene: Scene, explained: bool) -> None:
        ledger, arena = scene.ledger, scene.session_feed.arena
        if not self.shown:
            return
        rated = scene.rated

        def prepare() -> Callable[[], tuple[int, Standings]]:
            work = partial(standings, scene.copy(), seed=arena.seed, label=arena.label)
            return lambda: (rated, work())

        full = self._full.get(scene, scene.stamp, prepare, scene.seeks) if rated else None
        current = self._full.stamp == scene.stamp
        if not self.changed(scene.stamp, full and self._full.stamp, explained, lazily=scene.flowing):
            return
        table = full[1] if full and current else standings(ledger, intervals=False, label=arena.label)
        rows = _merged(table, full[1]) if full and not current else table.players
        notes = [*(full[1] if full else table).notes]
        notes += [
            f"With the {counted(row.unanswered, 'question')} that it left unanswered counted wrong, "
            f"{arena.label(row.name)} has an accuracy of {row.strict_accuracy:.1%}."
            for row in rows
            if row.unanswered
        ]
        touched = map(ledger.round, {each.key for each in ledger.reviews})
        if reviewed := sum(bool(each and each.review) for each in touched):
            notes.append(f"These figures follow the review of {counted(reviewed, 'round')}.")
        self.fill(rows, [safe.content(each, "$muted") for each in (*notes, _KEY)] if explained else ())
        status = counted(rated, "rated game")
        if full and full[1].copied_games:
            status += f", {full[1].copied_games:,} copied"
        if full and full[0] != rated:
            status += f" · intervals at {full[0]:,}"
        elif rated and not full:
            status += " · working out intervals"
        self.entitle("Standings" + " by strength" * bool(full and full[1].ranked_by == "strength"), status)


def _merged(quick: Standings, earlier: Standings) -> list[Standing]:
    fields = (*_SLOW, "rank") if earlier.ranked_by == "strength" else _SLOW
    before = {row.name: row for row in earlier.players}
    return [
        replace(row, **{name: getattr(before.get(row.name, row), name) for name in fields})
        for row in quick.players
    ]
