"""A subject: what a game is about. A session saves its own, and the ledger carries it."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property


@dataclass(frozen=True, slots=True)
class DimensionSpec:
    name: str
    """What judges reply with, and what sessions and exports hold."""
    title: str
    short_title: str
    """For a narrow column."""

    @property
    def heading(self) -> str:
        return self.name if self.title == self.name else f"{self.name} {self.title}"


@dataclass(frozen=True)
class Subject:
    dimensions: tuple[DimensionSpec, ...]
    """In their order, which settles a tie between judges."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.dimensions)

    def __getitem__(self, name: str) -> DimensionSpec:
        return self.dimensions[self.names.index(name)]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Subject":
        saved = json.loads(text)
        return cls(**saved | {"dimensions": tuple(DimensionSpec(**each) for each in saved["dimensions"])})
