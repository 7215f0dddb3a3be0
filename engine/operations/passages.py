"""Lists the passages read from the user's documents, for the command and the screen that show them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from livingarena.engine.config.files import load_arena
from livingarena.engine.config.subject import SubjectSettings, read_subject
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.sessions.file import SUFFIX
from livingarena.engine.sessions.library import locate
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.documents.formats import ENDINGS
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.subject import Skipped, Subject
from livingarena.engine.text import one_line

NO_REASON = "The session did not save the reason."


@dataclass
class DocumentRead:
    """One file, with its passages and the parts of it that were skipped."""

    name: str
    passages: list[Passage] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


class WhatWasRead(NamedTuple):
    documents: list[DocumentRead]
    """The files in the order of their names, including those that were skipped entirely."""
    summary: str


def read_from(sources: Sequence[str]) -> WhatWasRead:
    """Reads folders and files of documents, or the documents of one arena file or one session."""
    paths = [Path(source).expanduser() for source in sources]
    if len(paths) == 1 and not paths[0].is_dir():
        ending = paths[0].suffix.lower()
        if ending == ".toml":
            return read_settings(load_arena(paths[0]).subject, paths[0].name)
        if ending == SUFFIX or not (paths[0].exists() or ending in ENDINGS or len(paths[0].parts) > 1):
            if (session := locate(sources[0])) is None:
                raise ArenaError(
                    f'There is no folder, file or session "{one_line(sources[0])}".',
                    "Correct the path, or give the name of a saved session.",
                    Action("list_sessions"),
                )
            return read_session(session)
    return read_settings(SubjectSettings(documents=tuple(map(str, paths))))


def read_settings(settings: SubjectSettings | None, name: str = "The arena") -> WhatWasRead:
    return _arranged(*read_subject(settings), name)


def read_session(path: Path) -> WhatWasRead:
    with Session(path) as session:
        return _arranged(session.subject, session.passages(), f"The session {path.stem}")


def _arranged(subject: Subject, passages: Sequence[Passage], name: str) -> WhatWasRead:
    if not passages:
        raise ArenaError(f"{name} has no documents.", "Only a [subject] that names documents has passages.")
    names = {passage.document for passage in passages} | {skip.document for skip in subject.skipped}
    documents = {name: DocumentRead(name) for name in sorted(names)}
    for passage in passages:
        documents[passage.document].passages.append(passage)
    for skip in subject.skipped:
        documents[skip.document].skipped.append(skip)
    return WhatWasRead(list(documents.values()), subject.size_note)
