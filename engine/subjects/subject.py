"""A subject: what a game is about. A session saves its own, and the ledger carries it."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Literal

from livingarena.engine.text import clip, counted

_MOST_NAMED = 5
_SHORT = 12
SubjectKind = Literal["paper", "subject", "documents", "code"]
"""Each has prompts of its own."""


@dataclass(frozen=True, slots=True)
class DimensionSpec:
    name: str
    """What judges reply with, and what sessions and exports hold."""
    title: str
    short_title: str
    """For a narrow column."""
    about: str = ""

    @classmethod
    def named(cls, name: str, about: str = "") -> "DimensionSpec":
        return cls(name, name, clip(name, _SHORT), about)

    @property
    def heading(self) -> str:
        return self.name if self.title == self.name else f"{self.name} {self.title}"


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    passages: int
    """How many it has. Passages are numbered from 1, through the documents in their order."""


@dataclass(frozen=True)
class Subject:
    dimensions: tuple[DimensionSpec, ...]
    """In their order, which settles a tie between judges."""
    kind: SubjectKind = "paper"
    about: str = ""
    documents: tuple[Document, ...] = ()
    by_file: bool = False
    """Whether a question's dimension is that of its document, so that no judge names one."""
    left_out: tuple[str, ...] = ()
    """The files and pages among the documents that gave no passage."""

    def __hash__(self) -> int:
        # Schemas are cached by subject, and one may have thousands of dimensions.
        return hash((self.about, len(self.dimensions)))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.dimensions)

    @cached_property
    def _by_name(self) -> dict[str, DimensionSpec]:
        return {each.name: each for each in self.dimensions}

    def __getitem__(self, name: str) -> DimensionSpec:
        return self._by_name[name]

    def with_dimension(self, name: str) -> "Subject":
        if name in self._by_name:
            return self
        return replace(self, dimensions=(*self.dimensions, DimensionSpec.named(name)))

    @property
    def judged(self) -> bool:
        return self.kind != "code"

    @property
    def categories(self) -> tuple[str, ...]:
        """The dimensions among which judges choose."""
        return () if self.by_file else self.names

    @property
    def left_out_note(self) -> str:
        more = f", and {len(self.left_out) - _MOST_NAMED:,} more" if len(self.left_out) > _MOST_NAMED else ""
        return f"Not read: {', '.join(self.left_out[:_MOST_NAMED])}{more}." if self.left_out else ""

    @property
    def size_note(self) -> str:
        if not self.documents:
            return ""
        passages = counted(sum(each.passages for each in self.documents), "passage")
        sizes = (
            f"{counted(len(self.documents), 'document')}, {passages}, {counted(len(self.names), 'dimension')}"
        )
        return f"{sizes}. {self.left_out_note}".rstrip()

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Subject":
        saved = json.loads(text)
        saved["dimensions"] = tuple(DimensionSpec(**each) for each in saved["dimensions"])
        saved["documents"] = tuple(Document(**each) for each in saved.get("documents", ()))
        return cls(**saved | {"left_out": tuple(saved.get("left_out", ()))})
