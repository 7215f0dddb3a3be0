"""The Models and Spend tabs: each model's roles, the state of its calls, and what it has cost."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from textual.content import Content

from livingarena.engine.calls.endpoint import Health
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.rules.spend import Spend, Tally
from livingarena.engine.text import dollars, duration
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.table import SORT_KEYS, Column, Table

_R = TypeVar("_R")
_SIMULATED = "Models marked (sim) are simulated: no real model is called for them."
_UNCONFIRMED = "A call that reported no usage is unconfirmed: it counts at the mean for its model and role."
_unconfirmed = attrgetter("tally.unconfirmed_usd")


class _ModelRow(NamedTuple):
    place: int
    label: str
    role: str
    spec: ModelSpec
    health: Health | None
    tally: Tally


class _SpendRow(NamedTuple):
    label: str
    role: str
    tally: Tally


def _state(row: _ModelRow) -> Content:
    if not (health := row.health):
        return Content.styled("–", "$muted")
    if health.stopped:
        return Content.styled("✗ stopped", "$error bold")
    if health.retrying:
        return Content.styled(f"↻ retry in {duration(health.retry_in)}", "$warning")
    return Content.styled("● working", "$success") if health.in_flight else Content.styled("○ idle", "$muted")


def _cost(tally: Tally) -> str:
    if not tally.unpriced:
        return dollars(tally.usd)
    return f"{dollars(tally.usd)} + unknown" if tally.usd else "unknown"


def _count(title: str, value: Callable[[_R], int | None], priority: int) -> Column[_R]:
    return Column(
        title, lambda row: "–" if value(row) is None else f"{value(row):,}", value, priority=priority
    )


def _name(title: str, field: str) -> Column[Any]:
    return Column(title, attrgetter(field), attrgetter(field), ascending=True, priority=9, left=True)


def _mean(row: _ModelRow) -> float | None:
    return row.tally.seconds / row.tally.replies if row.tally.replies else None


_MODEL_COLUMNS: list[Column[_ModelRow]] = [
    Column("#", lambda row: Content.styled(str(row.place), "$muted"), attrgetter("place"), ascending=True),
    _name("Model", "label"),
    _name("Role", "role"),
    Column("Provider", attrgetter("spec.provider"), attrgetter("spec.provider"), ascending=True, priority=1),
    Column("State", _state, lambda row: _state(row).plain, priority=8),
    _count("In flight", lambda row: row.health.in_flight if row.health else None, priority=7),
    _count("Limit", lambda row: row.health.limit if row.health else None, priority=4),
    _count("Queued", lambda row: row.health.queued if row.health else None, priority=5),
    _count("Replies", lambda row: row.tally.replies, priority=3),
    _count("Faults", lambda row: row.tally.calls - row.tally.replies, priority=6),
    Column("Per call", lambda row: "–" if _mean(row) is None else f"{_mean(row):.1f} s", _mean, priority=2),
    Column("Cost", lambda row: _cost(row.tally), attrgetter("tally.usd"), priority=6),
]
_LIVE_ONLY = ("State", "In flight", "Limit", "Queued")


class ModelsTable(Table[_ModelRow]):
    BINDING_GROUP_TITLE = "Models"
    BINDINGS = [*SORT_KEYS]

    def __init__(self, live: bool) -> None:
        columns = [column for column in _MODEL_COLUMNS if live or column.title not in _LIVE_ONLY]
        super().__init__("models", columns, attrgetter("label"))

    def show(self, scene: Scene, spend: Spend | None, explained: bool) -> None:
        if not self.shown:
            return
        arena, run = scene.arena, scene.session_feed.run if scene.live else None
        health = {state.model: state for state in run.health()} if run else {}
        noted = [note for note in scene.session_feed.notes if scene.at is None or note.seq <= scene.at]
        if not self.changed(
            health, spend and spend.total.calls, len(noted), explained, throttle=scene.self_updating
        ):
            return
        rows, seats = (
            [],
            {
                "plays": arena.players,
                "asks": arena.askers,
                "answers": arena.answerers,
                "judges": arena.judges,
            },
        )
        for place, name in enumerate(arena.names, 1):
            role = ", ".join(role for role, names in seats.items() if name in names)
            tally = spend.of(name) if spend else Tally()
            spec, now = arena.spec(name), health.get(name)
            rows.append(_ModelRow(place, arena.label(name), role, spec=spec, health=now, tally=tally))
        notes = [safe.content(wait.text, "$warning") for wait in run.waiting()] if run else []
        notes += [
            safe.content(f"Last fault: {state.trouble}")
            for state in health.values()
            if state.trouble and not (state.stopped or state.retrying)
        ]
        notes += [safe.content(note.note, "$error" if note.kind == "stopped" else "") for note in noted]
        if any(state.queued for state in health.values()):
            notes.append(Content.styled("Queued calls wait for room under their model's limit.", "$muted"))
        if arena.simulated:
            notes.append(Content.styled(_SIMULATED, "$muted"))
        self.fill(rows, notes if explained else ())
        in_flight = sum(state.in_flight for state in health.values())
        self.set_titles("Models", f"{in_flight:,} in flight" if health else "")


_SPEND_COLUMNS: list[Column[_SpendRow]] = [
    _name("Model", "label"),
    _name("Role", "role"),
    _count("Calls", attrgetter("tally.calls"), priority=7),
    _count("Tokens in", attrgetter("tally.input_tokens"), priority=5),
    _count("Cached", attrgetter("tally.cached_tokens"), priority=1),
    _count("Tokens out", attrgetter("tally.output_tokens"), priority=6),
    _count("Reasoning", attrgetter("tally.reasoning_tokens"), priority=2),
    Column("Cost", lambda row: Content.styled(_cost(row.tally), "bold"), attrgetter("tally.usd"), priority=9),
    Column("Unconfirmed", lambda row: dollars(_unconfirmed(row)), _unconfirmed, priority=4),
]


class SpendTable(Table[_SpendRow]):
    BINDING_GROUP_TITLE = "Spend"
    BINDINGS = [*SORT_KEYS]

    def __init__(self) -> None:
        super().__init__("spend", _SPEND_COLUMNS, attrgetter("label", "role"))

    def show(self, scene: Scene, spend: Spend | None) -> None:
        if not self.changed(spend and spend.total.calls, throttle=scene.self_updating):
            return None
        if spend is None:
            self.fill([])
            return self.set_titles("Spend by model and role", "adding up")
        rows = [
            _SpendRow(scene.label(model), role, tally)
            for (model, role), tally in sorted(spend.tallies.items())
        ]
        roles = dict.fromkeys(role for _, role in sorted(spend.tallies))
        by_role = " · ".join(f"{role} {_cost(spend.of(purpose=role))}" for role in roles)
        notes = [f"By role: {by_role}"] if roles else []
        if spend.total.unconfirmed_usd:
            notes.append(_UNCONFIRMED)
        self.fill(rows, [safe.content(note, "$muted") for note in notes])
        return self.set_titles("Spend by model and role", f"In all: {spend.total}")
