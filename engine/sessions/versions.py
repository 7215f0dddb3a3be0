"""The versions of systems and of panels: everything on which a saved answer or a saved grade depends."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.prompts import is_asked_as_used
from livingarena.engine.rules.digests import version_label
from livingarena.engine.sessions.sources import edited_sources, sources_of
from livingarena.engine.text import one_line

_NO_EFFECT_ON_REPLIES = {
    *("base_url", "headers", "api_key_env", "concurrency", "timeout", "price", "max_tokens"),
    *("contexts", "system_prompt_file", "function", "from_session"),
}
_LONGEST_SAVED = 200
_MOST_NAMED = 3


@dataclass(frozen=True)
class SystemVersion:
    """The version of a model or bot: everything that we can see of what decides its replies."""

    settings: Mapping[str, Any]
    """The settings that can affect a reply. A long value is replaced by its digest."""
    instructions: str = ""
    """The digest of the prompt that we send with each question; empty if we send none."""
    max_tokens: int = 0
    route: str = ""
    """The digest of the model's address, and of an HTTP service's headers.

    A change here may still lead to the same system.
    """
    sources: Mapping[str, str] = field(default_factory=dict)
    """The digests of a Python function's own code."""
    reported: tuple[str, ...] = ()
    """The model versions that the server named in its replies."""

    @classmethod
    def of(
        cls, spec: ModelSpec, instructions: str, earlier: "SystemVersion | None" = None
    ) -> "SystemVersion":
        """A model's version from its present settings and files.

        What only a call shows comes from `earlier`.
        """
        known = earlier.sources if earlier else {}
        return cls(
            settings_of(spec),
            version_label(instructions) if instructions else "",
            spec.token_cap,
            route_of(spec),
            sources_of(spec, known) or known,
            earlier.reported if earlier else (),
        )

    def changes_since(self, earlier: "SystemVersion", cut_off: bool = False) -> list[str]:
        """Each difference that puts the earlier version's replies out of date, in words.

        A higher token cap does so only if one of those replies was `cut_off`.
        """
        changes = setting_changes(earlier.settings, self.settings)
        if self.instructions != earlier.instructions:
            changes.append("its prompt changed")
        if self.max_tokens < earlier.max_tokens or (cut_off and self.max_tokens > earlier.max_tokens):
            changes.append(was("max_tokens", earlier.max_tokens, self.max_tokens))
        edited = edited_sources(earlier.sources, self.sources)
        changes += [f"{one_line(name.strip('<>'))} changed" for name in edited[:_MOST_NAMED]]
        if self.reported and earlier.reported and set(self.reported).isdisjoint(earlier.reported):
            changes.append(f"its server now reports {self.reported[-1]}, and not {earlier.reported[-1]}")
        return changes

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, saved: str | Mapping[str, Any]) -> "SystemVersion":
        fields = json.loads(saved) if isinstance(saved, str) else dict(saved)
        return cls(**fields | {"reported": tuple(fields["reported"])})


@dataclass(frozen=True)
class PanelVersion:
    """The version of a panel: its judges in seat order, and each judge's version with the grading prompt."""

    seats: tuple[str, ...]
    judges: Mapping[str, SystemVersion]
    unseen_changes: int = 0
    """How often the judges were found to grade differently, with no other sign of a change."""

    @classmethod
    def of(
        cls, arena: Arena, prompts: Mapping[str, str], earlier: "PanelVersion | None" = None
    ) -> "PanelVersion":
        judges = {}
        for name in arena.judges:
            spec, before = arena.spec(name), earlier.judges.get(name) if earlier else None
            prompt = prompts["short/judge_answer" if spec.wants_short_prompts else "judge_answer"]
            version = SystemVersion.of(spec, prompt, before)
            # With other settings it may well report another version, and that is no further change.
            judges[name] = (
                replace(version, reported=()) if before and version.changes_since(before) else version
            )
        return cls(arena.judges, judges, earlier.unseen_changes if earlier else 0)

    def changes_since(self, earlier: "PanelVersion") -> list[str]:
        """Each difference that puts the earlier panel's grades out of date, in words."""
        if sorted(self.seats) != sorted(earlier.seats):
            return [f"the judges were {', '.join(earlier.seats)} and are now {', '.join(self.seats)}"]
        changes = [
            "the grading prompt changed" if change == "its prompt changed" else f"for {name}, {change}"
            for name, judge in self.judges.items()
            # A vote that a token cap cut off was never used, so the cap has no bearing on a grade.
            for change in replace(judge, max_tokens=0).changes_since(
                replace(earlier.judges[name], max_tokens=0)
            )
        ]
        if self.unseen_changes != earlier.unseen_changes:
            changes.append("the judges grade differently")
        return list(dict.fromkeys(changes))

    def keeps(self, judge: str, earlier: "PanelVersion") -> bool:
        """Whether a judge is as it was on an earlier panel, so that its votes there still hold."""
        if judge not in earlier.judges:
            return False
        now, before = (
            PanelVersion((judge,), {judge: p.judges[judge]}, p.unseen_changes) for p in (self, earlier)
        )
        return not now.changes_since(before)

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> "PanelVersion":
        saved = json.loads(text)
        judges = {name: SystemVersion.from_json(version) for name, version in saved["judges"].items()}
        return cls(tuple(saved["seats"]), judges, saved["unseen_changes"])


def answerer_version(
    spec: ModelSpec, prompts: Mapping[str, str], in_game: bool, earlier: SystemVersion | None = None
) -> SystemVersion:
    """The present version of an answerer. `in_game` is true for a player in a tournament."""
    as_typed = spec.kind.custom or (not in_game and is_asked_as_used(prompts, spec.system_prompt))
    instructions = prompts["short/answerer" if spec.wants_short_prompts else "answerer"]
    return SystemVersion.of(spec, "" if as_typed else instructions, earlier)


def route_of(spec: ModelSpec) -> str:
    """A digest of how a model is reached. A service has no model id, so a header may choose its system."""
    return version_label(
        json.dumps([spec.server, spec.headers if spec.kind.custom else None], sort_keys=True)
    )


def settings_of(spec: ModelSpec) -> dict[str, Any]:
    """The settings that can affect a model's replies."""
    settings = spec.model_dump(mode="json", exclude=_NO_EFFECT_ON_REPLIES, exclude_none=True)
    settings["open_book"] = spec.reads_book
    if spec.kind.runs == "function":
        # Its file may have moved, or be given as a callable. The file's content counts instead.
        settings["model"] = spec.model.rpartition(":")[2]
    elif spec.recorded:
        # The file may be moved or renamed, and its content counts instead.
        del settings["model"]
    elif spec.kind.custom and spec.networked:
        # A service has no model id, so the path and the query say which system answers.
        address = urlsplit(spec.saved_url or "")
        settings["path"] = address.path + (f"?{address.query}" if address.query else "")
    texts = {key: json.dumps(value, sort_keys=True) for key, value in settings.items()}
    return settings | {
        key: f"#{version_label(text)}" for key, text in texts.items() if len(text) > _LONGEST_SAVED
    }


def setting_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [
        was(key, before.get(key), after.get(key))
        for key in {**before, **after}
        if before.get(key) != after.get(key)
    ]


def was(what: str, old: Any, new: Any) -> str:
    """Words for a changed setting, such as "temperature was 0.2 and is now 1"."""
    return f"{what} was {shown(old)} and is now {shown(new)}"


def shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return one_line(", ".join(map(str, value)))
    if value is None:
        return "unset"
    if isinstance(value, str) and " " in value:
        return f'"{one_line(value)}"'
    return str(value).lower() if isinstance(value, bool) else one_line(str(value))
