"""The roster, which is an arena that is being edited and need not be playable yet."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from livingarena.engine.config.arena import Arena, named_spec, parse_arena
from livingarena.engine.config.files import load_arena, read_toml
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.presets import CURRENT, keyless_arena, vendors_with_keys
from livingarena.engine.errors import ArenaError
from livingarena.engine.paths import config_dir
from livingarena.tui.roster.models import ready_first
from livingarena.tui.shell.settings import remember

_PLACEHOLDERS = ("sim:stand-in-1", "sim:stand-in-2")
"""Names that stand in for the players, so that an arena's other settings can be checked alone."""
_SIMULATED = ("sim:ada", "sim:bo", "sim:cy")
SEATS = ("players", "askers", "answerers", "judges")
_NOT_TERMS = {*SEATS, "models"}
_SUBJECT_TERMS = ("documents", "about")
_LAST = "last-roster.json"


class Roster(BaseModel):
    """The models and settings on the roster screen. It is immutable, so each edit returns a new roster."""

    model_config = ConfigDict(frozen=True)

    title: str = "arena"
    path: Path | None = None
    """The arena file that the roster was read from or saved to."""
    probe: bool = False
    """Whether the roster is a probe, with askers and answerers, and not a tournament of players."""
    players: tuple[str, ...] = ()
    askers: tuple[str, ...] = ()
    answerers: tuple[str, ...] = ()
    judges: tuple[str, ...] = ()
    models: dict[str, ModelSpec] = Field(default_factory=dict)
    """The roster's own models in the order shown, whether they take part or not."""
    spare: dict[str, ModelSpec] = Field(default_factory=dict)
    """Models that the user defined for earlier rosters, which are still offered."""
    terms: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def of(cls, arena: Arena, title: str) -> "Roster":
        """Returns the roster that describes an arena."""
        return cls(
            title=title,
            probe=arena.is_probe,
            **{seat: getattr(arena, seat) for seat in SEATS},
            models={name: arena.spec(name) for name in (*arena.names, *arena.models)},
            terms=arena.model_dump(exclude=_NOT_TERMS, exclude_defaults=True),
        )

    @classmethod
    def load(cls, path: Path, *more: Path) -> "Roster":
        """Reads an arena file, which need not list players, with the models of `more` files."""
        # This import loads most of the engine, which the start screen must not wait for.
        from livingarena.engine.operations.models import load_config

        path = path.expanduser().resolve()
        table = read_toml(path)
        tables = {"models": load_config([path, *more]).models} if more else {}
        if any(table.get(seat, []) != [] for seat in ("players", "askers", "answerers")):
            return cls.of(load_arena(path, **tables), path.stem).changed(path=path)
        roster = cls.of(load_arena(path, players=_PLACEHOLDERS, **tables), path.stem).changed(path=path)
        return roster.without(_PLACEHOLDERS[0]).without(_PLACEHOLDERS[1])

    def changed(self, **changes: Any) -> "Roster":
        return self.model_copy(update=changes)

    def with_spares_of(self, earlier: "Roster | None") -> "Roster":
        """Returns this roster with an earlier one's models on offer, so that no form is filled in twice."""
        if not earlier:
            return self
        own = {name: spec for name, spec in earlier.tables().items() if not spec.simulated}
        return self.changed(
            spare={n: spec for n, spec in (earlier.spare | own).items() if n not in self.models}
        )

    def offered(self, simulated: bool = True) -> dict[str, ModelSpec]:
        """Returns the roster's own models and then the other available ones, the ready ones first."""
        ready = (name for vendor in vendors_with_keys() for name in CURRENT[vendor])
        names = (*(_SIMULATED if simulated else ()), *ready, *keyless_arena().players)
        others = ready_first({name: named_spec(name) for name in names})
        return {**self.models, **self.spare, **others} | self.spare | self.models

    def toggled(self, seat: str, name: str) -> "Roster":
        """Returns the roster with a model ticked or unticked for a role, which is one of `SEATS`."""
        seated = getattr(self, seat)
        seated = tuple(other for other in seated if other != name) if name in seated else (*seated, name)
        return self.with_model(name, self.offered()[name]).changed(**{seat: seated})

    def with_model(self, name: str, spec: ModelSpec, was: str | None = None) -> "Roster":
        """Returns the roster with a model added, or put in the place of the model named `was`."""

        def renamed(names: Any) -> tuple[str, ...]:
            return tuple(name if other == was else other for other in names)

        models = dict(zip(renamed(self.models), self.models.values(), strict=True)) | {name: spec}
        spare = {other: kept for other, kept in self.spare.items() if other not in (name, was)}
        return self.changed(
            models=models, spare=spare, **{seat: renamed(getattr(self, seat)) for seat in SEATS}
        )

    def without(self, name: str) -> "Roster":
        """Returns the roster with a model removed from every role and list."""
        return self.changed(
            **{seat: tuple(other for other in getattr(self, seat) if other != name) for seat in SEATS},
            models={other: spec for other, spec in self.models.items() if other != name},
            spare={other: spec for other, spec in self.spare.items() if other != name},
        )

    @property
    def seats(self) -> tuple[str, ...]:
        """The roles that models can take in this roster, such as "judges". The ranked role is first."""
        playing = ("answerers", "askers") if self.probe else ("players",)
        return playing if self.term("game") == "code" else (*playing, "judges")

    @property
    def seated(self) -> list[str]:
        """The names of the models that have any role."""
        return list(dict.fromkeys(name for seat in self.seats for name in getattr(self, seat)))

    @property
    def unused_terms(self) -> tuple[str, ...]:
        """The keys of the settings that do not apply to this roster, such as `pairing` in a probe.

        They depend on whether it is a probe or a tournament, and on whether it plays the code game.
        """
        unused = ("self_play", "pairing", "max_games", "rank_by") if self.probe else ("questions",)
        return (*unused, *_SUBJECT_TERMS) if self.term("game") == "code" else unused

    def term(self, key: str) -> Any:
        """Returns the value of a setting, or its default."""
        if key == "format":
            return "probe" if self.probe else "tournament"
        if key == "game":
            return "code" if self.terms.get("subject") == "code" else "questions"
        if key in _SUBJECT_TERMS:
            return self.terms.get("subject", {}).get(key)
        return self.terms.get(key, Arena.model_fields[key].default)

    def with_term(self, key: str, value: Any) -> "Roster":
        """Returns the roster with one setting changed. `value` may be text as typed. Raises `ArenaError`."""
        if key == "format":
            seats = {"answerers": self.answerers or self.players, "askers": self.askers or self.players}
            return self.changed(probe=value == "probe", **seats if value == "probe" else {})
        if key == "game":
            key, value = "subject", "code" if value == "code" else None
        elif key in _SUBJECT_TERMS:
            subject = {k: v for k, v in (self.terms.get("subject", {}) | {key: value}).items() if v}
            key, value = "subject", subject or None
        terms = self.terms | {key: value}
        if terms.get("pairing") != "adaptive":
            terms.pop("max_games", None)
        questions = {"questions": found} if (found := terms.pop("questions", None)) else {}
        checked = parse_arena(terms | {"players": _PLACEHOLDERS})
        return self.changed(terms=checked.model_dump(exclude=_NOT_TERMS, exclude_defaults=True) | questions)

    def tables(self) -> dict[str, ModelSpec]:
        return tables_for(self.models)

    def arena(self) -> Arena:
        """Returns the arena that the roster describes. Raises `ArenaError` if it cannot be played yet."""
        if self.probe and not (self.answerers and (self.askers or self.term("questions"))):
            cause = "A probe needs an answerer, and an asker or your questions."
            raise ArenaError(cause, "Tick them under Answers and Asks, or set Questions.")
        if not self.probe and len(self.players) < (1 if self.term("self_play") else 2):
            have = "One is" if self.players else "None is"
            raise ArenaError(f"A game needs two players. {have} chosen.", "Tick them under Plays.")
        if "judges" in self.seats and self.judges and len(self.judges) % 2 == 0:
            cause = f"A panel of {len(self.judges)} judges could tie."
            raise ArenaError(cause, "Tick an odd number under Judges.")
        terms = {key: self.terms[key] for key in self.terms if key not in self.unused_terms}
        seats = {seat: getattr(self, seat) for seat in self.seats}
        return parse_arena(terms | seats | {"models": self.tables()})


def tables_for(models: dict[str, ModelSpec]) -> dict[str, ModelSpec]:
    """Returns the models that need a [models.NAME] table, since their names alone do not define them."""
    return {name: spec for name, spec in models.items() if not _defined_by_name(name, spec)}


def _defined_by_name(name: str, spec: ModelSpec) -> bool:
    plain = spec.model_dump(exclude_none=True).keys() == {"provider", "model"}
    return plain and name == f"{spec.provider}:{spec.model}"


def last_roster() -> Roster | None:
    """Returns the roster that was last edited, or None if there is none that can be read."""
    with suppress(OSError, ValidationError):
        return Roster.model_validate_json((config_dir() / _LAST).read_bytes())
    return None


def remember_roster(roster: Roster) -> None:
    remember(_LAST, roster.model_dump_json(exclude_none=True))
