"""The subject, which is what a game is about. Each session saves its own."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from livingarena.engine.subjects.kinds import KINDS, KindOfSubject, SubjectKind
from livingarena.engine.text import clip, counted

_MOST_NAMED = 5
_SHORT = 12


@dataclass(frozen=True, slots=True)
class DimensionSpec:
    """One topic of a subject."""

    name: str
    """The name that judges reply with, and that sessions and exports hold."""
    title: str
    short_title: str
    """The title for a narrow column."""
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
    """The number of passages in the document."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file among the documents, or a part of one, that gave no passage."""

    document: str
    reason: str = ""
    """Why it was skipped, as a whole sentence. Sessions of version 0.1 saved no reason."""
    part: str = ""
    """The part that was skipped, such as "pages 2, 5". It is empty when the whole file was skipped."""
    unread: bool = True
    """Whether a person may find text there that no model will see, as in a scan but not in a menu."""

    @property
    def name(self) -> str:
        return f"{self.document} ({self.part})" if self.part else self.document


@dataclass(frozen=True)
class Subject:
    """What a game is about: its dimensions and any documents."""

    dimensions: tuple[DimensionSpec, ...]
    """The dimensions. Their order settles a tie between judges."""
    kind: SubjectKind = "paper"
    about: str = ""
    documents: tuple[Document, ...] = ()
    by_file: bool = False
    """Whether a question's dimension is that of its document, so that no judge names one."""
    skipped: tuple[Skipped, ...] = ()
    """The files and parts of files among the documents that gave no passage."""
    numbers: tuple[int, ...] = ()
    """The numbers of the documents' passages in order, once the documents have been edited.

    Until then it is empty, and the passages are numbered from 1.
    """

    def __hash__(self) -> int:
        # Schemas are cached by subject, and one may have thousands of dimensions.
        return hash((self.about, len(self.dimensions)))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    @cached_property
    def _by_name(self) -> dict[str, DimensionSpec]:
        return {dimension.name: dimension for dimension in self.dimensions}

    def __getitem__(self, name: str) -> DimensionSpec:
        """Returns the dimension of this name, or a stand-in for one whose document has gone."""
        return self._by_name.get(name) or DimensionSpec.named(name)

    def with_dimensions(self, names: Iterable[str]) -> "Subject":
        new = [DimensionSpec.named(name) for name in dict.fromkeys(names) if name not in self._by_name]
        return replace(self, dimensions=(*self.dimensions, *new)) if new else self

    @property
    def passage_numbers(self) -> Sequence[int]:
        """The numbers of the passages that the documents hold, in the documents' order."""
        return self.numbers or range(1, 1 + sum(document.passages for document in self.documents))

    @property
    def traits(self) -> KindOfSubject:
        return KINDS[self.kind]

    @property
    def judged(self) -> bool:
        return self.traits.judged

    @property
    def categories(self) -> tuple[str, ...]:
        """The dimensions among which judges choose."""
        return () if self.by_file else self.names

    @property
    def left_out_note(self) -> str:
        """A sentence that names what was not read, after a warning if that is most of the documents."""
        unread = [skip for skip in self.skipped if skip.unread]
        if not unread:
            return ""
        more = f", and {len(unread) - _MOST_NAMED:,} more" if len(unread) > _MOST_NAMED else ""
        note = f"Not read: {', '.join(skip.name for skip in unread[:_MOST_NAMED])}{more}."
        # Without a reason, a skipped file may be a mere picture or script.
        lost = sum(1 for skip in unread if skip.reason and not skip.part)
        if lost > len(self.documents):
            total = lost + len(self.documents)
            return f"Most of the documents cannot be read: {lost:,} of {total:,} files. {note}"
        return note

    @property
    def size_note(self) -> str:
        if not self.documents:
            return ""
        passages = counted(sum(document.passages for document in self.documents), "passage")
        sizes = (
            f"{counted(len(self.documents), 'document')}, {passages}, {counted(len(self.names), 'dimension')}"
        )
        return f"{sizes}. {self.left_out_note}".rstrip()

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Subject":
        saved = json.loads(text)
        saved["dimensions"] = tuple(DimensionSpec(**fields) for fields in saved["dimensions"])
        saved["documents"] = tuple(Document(**fields) for fields in saved.get("documents", ()))
        skipped = [Skipped(**skip) for skip in saved.get("skipped", ())]
        # Version 0.1 saved only a list of names.
        saved["skipped"] = (*skipped, *map(Skipped, saved.pop("left_out", ())))
        return cls(**saved | {"numbers": tuple(saved.get("numbers", ()))})
