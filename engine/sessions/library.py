"""The saved sessions: finding, listing, naming, renaming and deleting them."""

import re
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from livingarena.engine.errors import Action, ArenaError, file_error
from livingarena.engine.paths import sessions_dir
from livingarena.engine.sessions.arena_files import move_record
from livingarena.engine.sessions.file import SUFFIX, free_session_path, is_live, lock_path
from livingarena.engine.sessions.log import is_stale, set_aside
from livingarena.engine.sessions.raw import RawFile
from livingarena.engine.text import guess, one_line

if TYPE_CHECKING:
    from livingarena.engine.sessions.reader import Session

_NAME = re.compile(r"\w[\w .+@()-]{0,99}")


def saved_paths(*more: Path) -> list[Path]:
    """The files of the saved sessions and of those in the `more` folders, with the latest first."""
    folders = {folder.resolve(): folder for folder in (*more, sessions_dir())}.values()
    paths = (path for folder in folders for path in folder.glob(f"*{SUFFIX}") if path.is_file())
    return sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)


def locate(session: str | Path) -> Path | None:
    """The file that a path or a saved session's name stands for, if there is one."""
    names = (f"{session}{SUFFIX}", str(session))
    try:
        paths = (Path(session).expanduser(), *(sessions_dir() / name for name in names))
        return next((path for path in paths if path.is_file()), None)
    except OSError as error:
        raise file_error("read", one_line(str(session)), error) from None


def find_session(session: str | Path) -> Path:
    if path := locate(session):
        return path
    known = [*(path.stem for path in saved_paths()), *(path.name for path in Path().glob(f"*{SUFFIX}"))]
    raise ArenaError(
        f'There is no session "{one_line(str(session))}".',
        f"{guess(str(session), known)}Give a session's file, or the name of a saved session.",
        Action("list_sessions"),
    )


def open_session(session: str | Path) -> "Session":
    # The reader is imported here, so that the start screen can count sessions without loading it.
    from livingarena.engine.sessions.reader import Session

    return Session(find_session(session))


def new_session_path(title: str) -> Path:
    """An unused path in the folder of saved sessions, named after the title and the time."""
    stem = re.sub(r"[^\w.-]+", "-", title).strip("-.")[:60] or "arena"
    stem += time.strftime("-%Y%m%d-%H%M%S")
    return free_session_path(sessions_dir(), stem)


def session_path(session: str | Path | None, title: str) -> Path:
    """The file that a run writes: the named session, whether or not it exists, or else a new one."""
    return (locate(session) or Path(session).expanduser()) if session else new_session_path(title)


def rename_session(path: Path, name: str) -> Path:
    name = name.strip().removesuffix(SUFFIX)
    if not _NAME.fullmatch(name):
        raise ArenaError(
            f'"{one_line(name)}" cannot name a session.',
            "Use up to 100 letters, digits, spaces, dots and dashes.",
        )
    target = path.with_name(name + SUFFIX)
    if target.exists() and not target.samefile(path):
        raise ArenaError(f'There is already a session "{name}".', "Choose another name.")
    try:
        parts = _parts(path)
        if not target.exists():
            set_aside(target)
        for part in parts:
            part.rename(target.with_name(target.name + part.name.removeprefix(path.name)))
    except OSError as error:
        raise file_error("rename", path, error) from None
    move_record(path, target)
    return target


def delete_session(path: Path) -> None:
    try:
        for part in _parts(path):
            part.unlink()
    except OSError as error:
        raise file_error("delete", path, error) from None
    move_record(path, None)


def _parts(path: Path) -> list[Path]:
    """The files to move or delete with a session: its own, and the log that a killed run left beside it."""
    if is_live(path):
        raise ArenaError(f"A run is writing {path}.", "Stop that run first.")
    lock_path(path).unlink(missing_ok=True)
    if path.is_file():
        with closing(RawFile.open(path)) as file:
            if is_stale(path, file):
                set_aside(path)
    parts = (path.with_name(path.name + end) for end in ("-wal", "-shm", ""))
    return [part for part in parts if part.exists()]
