"""Opening and locking a session's file, and refusing a file that is no session, too new or damaged."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath, PureWindowsPath
from urllib.parse import quote

from livingarena.engine.errors import Action, ArenaError, file_error
from livingarena.engine.paths import free_path
from livingarena.engine.sessions.log import log_path
from livingarena.engine.sessions.raw import identity
from livingarena.engine.sessions.schema import APPLICATION_ID, FORMAT

BUSY_SECONDS = 10
SUFFIX = ".db"


def free_session_path(folder: Path, stem: str) -> Path:
    return free_path(
        lambda number: folder / (f"{stem}-{number}{SUFFIX}" if number > 1 else stem + SUFFIX),
        lambda path: path.exists() or log_path(path).exists(),
    )


def sqlite_uri(path: PurePath) -> str:
    """The URI by which SQLite opens a path.

    SQLite refuses a host in a URI, so the server of a Windows share goes in the path: file:////server/.
    """
    name = path.as_posix()
    if isinstance(path, PureWindowsPath):
        # The prefix of a long path, which resolving may add.
        name = name.replace("//?/UNC/", "//", 1).removeprefix("//?/")
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), safe='/:')}"


def connect(path: Path, options: str) -> sqlite3.Connection:
    """Opens an SQLite connection. `options` is the query of an SQLite URI, such as mode=ro."""
    uri = f"{sqlite_uri(path)}?{options}"
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False, timeout=BUSY_SECONDS)


def start_log(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
        # Switching by way of MEMORY leaves no rollback journal on disk, which could go stale like a log.
        db.execute("PRAGMA journal_mode = MEMORY")
        if db.execute("PRAGMA journal_mode = WAL").fetchone()[0] != "wal":
            db.execute("PRAGMA journal_mode = DELETE")
    db.execute("PRAGMA synchronous = FULL")


def leave_wal_mode(db: sqlite3.Connection) -> None:
    """Turns the session back into one plain file, with no write-ahead log beside it.

    This works only on the last open connection, which must then be closed.
    """
    with suppress(sqlite3.Error):
        if db.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            db.execute("PRAGMA busy_timeout = 0")
            db.execute("PRAGMA journal_mode = MEMORY")


def is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def checked_format(db: sqlite3.Connection, path: Path) -> int:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID or (found := format_of(db)) < 1:
        raise _not_a_session(path)
    if found > FORMAT:
        raise ArenaError(
            f"{path} has session format {found}, and this LivingArena reads up to {FORMAT}.",
            "Upgrade LivingArena to open it. The file was not changed.",
        )
    return found


def _not_a_session(path: Path) -> ArenaError:
    return ArenaError(
        f"{path} is not a LivingArena session.",
        "Give a file that a run made, or the name of a saved session.",
        Action("list_sessions"),
    )


def unreadable(path: Path, error: Exception) -> ArenaError:
    if isinstance(error, OSError):
        return file_error("read", path, error)
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_NOTADB":
        return _not_a_session(path)
    if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")):
        return ArenaError(
            f"Cannot use {path}: {error}.", "Check the path, its permissions and the free space."
        )
    return ArenaError(
        f"The session {path} is damaged: {error}.",
        "Restore it from a copy, or salvage it with sqlite3's .recover command. The file was not changed.",
    )


def lock_path(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f"{path.name}.lock")


@contextmanager
def writer_lock(path: Path, seconds: float = 0) -> Iterator[None]:
    """Holds the lock that allows one writer for a session. Raises `TimeoutError` if another writer has it.

    The operating system releases the lock when its process dies.
    """
    from filelock import FileLock

    file = lock_path(path)
    with FileLock(file, timeout=seconds, thread_local=False):
        ours = identity(file)
        try:
            yield
        finally:
            # Safe while it is held: filelock starts again if the file that it has locked is gone.
            with suppress(OSError):
                if identity(file) == ours:
                    file.unlink()


def is_live(path: Path) -> bool:
    """Whether a run is writing this session now."""
    # A writer always has a log, so a session without one needs no test of its lock.
    if not log_path(path.resolve()).exists() or not lock_path(path).exists():
        return False
    try:
        if sys.platform == "win32":
            with writer_lock(path):
                return False
        import fcntl

        # A shared lock needs no write access, and two readers cannot mistake each other for a run.
        with lock_path(path).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return False
    except OSError as error:
        return isinstance(error, TimeoutError | BlockingIOError)
