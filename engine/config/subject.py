"""The [subject] table of an arena."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from livingarena.engine.config.models import Settings
from livingarena.engine.subjects.code import CODE
from livingarena.engine.subjects.kinds import SubjectKind
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import one_line

MAX_DIMENSIONS = 50
_LONGEST_NAME, _LONGEST_DESCRIPTION = 80, 1000


def _one_or_more(given: Any) -> Any:
    paths = given if isinstance(given, list | tuple) else [given]
    if not all(
        isinstance(path, Path | str) and str(path).strip() and "\0" not in str(path) for path in paths
    ):
        raise ValueError("should be a path, or a list of them")
    return list(map(str, paths))


Paths = Annotated[tuple[str, ...], BeforeValidator(_one_or_more)]


class SubjectSettings(Settings):
    built_in: Literal["code"] | None = None
    """The name of a built-in subject. An arena file writes it without a table, as subject = "code"."""
    about: str = Field("", max_length=10_000)
    documents: Paths = ()
    """The paths of the files and folders on which questions are asked."""
    dimensions: dict[str, str] = Field(default_factory=dict)
    """Each dimension's description, which may be empty, by its name."""
    kinds: tuple[QuestionKind, ...] = ()
    """The kinds of question that askers write on the documents. A new probe saves its default here."""

    @model_validator(mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        return {"built_in": "code"} if isinstance(given, str) and given.strip().lower() == "code" else given

    @model_serializer(mode="wrap")
    def _as_written(self, table: SerializerFunctionWrapHandler) -> Any:
        unwritten = ("built_in",) if self.kinds else ("built_in", "kinds")
        return self.built_in or {key: value for key, value in table(self).items() if key not in unwritten}

    @field_validator("kinds", mode="before")
    @classmethod
    def _known_kinds(cls, given: Any) -> Any:
        known, listed = get_args(QuestionKind), given if isinstance(given, list | tuple) else [given]
        kinds = [re.sub("[ -]", "_", str(kind).strip().lower()) for kind in listed]
        if unknown := [kind for kind in kinds if kind not in known]:
            raise ValueError(f'has "{one_line(unknown[0])}", which is not one of {", ".join(known)}')
        if not kinds:
            raise ValueError(f"should list at least one of {', '.join(known)}")
        if "reworded" in kinds and "direct" not in kinds:
            raise ValueError('needs "direct" beside "reworded", since those are the questions to reword')
        return [kind for kind in known if kind in kinds]

    @field_validator("dimensions", mode="before")
    @classmethod
    def _list_or_table(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            pairs = [(name, "") for name in given]
        else:
            pairs = list(given.items()) if isinstance(given, dict) else [(None, "")]
        if not all(isinstance(text, str) for pair in pairs for text in pair):
            raise ValueError('should be a list of names, or a table of name = "description"')
        if len(pairs) > MAX_DIMENSIONS:
            raise ValueError(f"is over the limit of {MAX_DIMENSIONS}")
        names = [one_line(unicodedata.normalize("NFC", name)) for name, _ in pairs]
        if not all(0 < len(name) <= _LONGEST_NAME for name in names):
            raise ValueError(f"should have names of 1 to {_LONGEST_NAME} characters")
        if any(len(about) > _LONGEST_DESCRIPTION for _, about in pairs):
            raise ValueError(f"has a description over the limit of {_LONGEST_DESCRIPTION:,} characters")
        if twice := [name for name, times in Counter(map(str.casefold, names)).items() if times > 1]:
            raise ValueError(f'lists "{twice[0]}" twice')
        return {name: " ".join(about.split()) for name, (_, about) in zip(names, pairs, strict=True)}

    @model_validator(mode="after")
    def _says_something(self) -> "SubjectSettings":
        if bool(self.built_in) == bool(self.about or self.documents or self.dimensions):
            raise ValueError("needs about, documents or dimensions")
        if self.kinds and not self.documents:
            raise ValueError("has kinds, which need documents")
        return self

    @property
    def kind(self) -> SubjectKind:
        return self.built_in or ("documents" if self.documents else "subject")


def read_subject(settings: SubjectSettings | None) -> tuple[Subject, Sequence[Passage]]:
    """Builds the subject and reads its documents into passages. Raises `ArenaError` for an unusable one."""
    if settings is None:
        return PAPER, ()
    if settings.built_in:
        return CODE, ()
    from livingarena.engine.subjects.own import own_subject

    return own_subject(settings.about, settings.dimensions, [Path(path) for path in settings.documents])
