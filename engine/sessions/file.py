"""Opening a session's file. One that is not ours, is newer or is damaged is refused and left as it is."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions.migrations import migrate
from livingarena.engine.sessions.schema import APPLICATION_ID, FORMAT

if TYPE_CHECKING:
    from filelock import BaseFileLock


def connect(path: Path, create: bool = False) -> sqlite3.Connection:
    """With `create`, the file may also be missing or empty."""
    try:
        # Readers ask for rw too, so that the last one out can fold the write-ahead log into the file.
        uri = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
        db = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False, timeout=10)
    except sqlite3.Error as error:
        raise unreadable(path, error) from None
    try:
        if not (create and is_blank(db)):
            _check(db, path)
            migrate(db)
    except sqlite3.Error as error:
        db.close()
        raise unreadable(path, error) from None
    except ArenaError:
        db.close()
        raise
    return db


def lay_to_rest(db: sqlite3.Connection) -> None:
    """Makes the session one plain file, which can be read from a read-only place. Only the last out can."""
    with suppress(sqlite3.Error):
        if db.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            db.execute("PRAGMA busy_timeout = 0")
            db.execute("PRAGMA query_only = OFF")
            db.execute("PRAGMA journal_mode = DELETE")


def is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _check(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _not_a_session(path)
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise ArenaError(
            f"{path} has session format {found}, and this LivingArena reads up to {FORMAT}.",
            "Upgrade LivingArena to open it. The file was not changed.",
        )


def _not_a_session(path: Path) -> ArenaError:
    return ArenaError(
        f"{path} is not a LivingArena session.",
        "Give a file that `livingarena run` made, or a name that `livingarena sessions` lists.",
    )


def unreadable(path: Path, error: Exception) -> ArenaError:
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_NOTADB":
        return _not_a_session(path)
    if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")):
        return ArenaError(
            f"Cannot use {path}: {error}.", "Check the path, its permissions and the free space."
        )
    return ArenaError(
        f"The session {path} is damaged: {error}.",
        "Restore it from a copy, or save what is left with sqlite3's .recover. The file was not changed.",
    )


def lock_path(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f"{path.name}.lock")


def writer_lock(path: Path) -> "BaseFileLock":
    """The system drops it when its process dies, so a killed run leaves nothing to clean up."""
    from filelock import FileLock

    return FileLock(lock_path(path), thread_local=False)


def is_live(path: Path) -> bool:
    """Whether a run is writing it now."""
    # A writer keeps this log open, which spares the lock for sessions at rest.
    if not Path(f"{path.resolve()}-wal").exists() or not lock_path(path).exists():
        return False
    try:
        with writer_lock(path).acquire(blocking=False):
            return False
    except OSError as error:
        return isinstance(error, TimeoutError)
