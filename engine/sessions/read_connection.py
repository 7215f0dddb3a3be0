"""A read-only connection that shows a session in the current format, whatever the format of its file."""

import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions.file import (
    checked_format,
    connect,
    format_of,
    is_blank,
    is_live,
    leave_wal_mode,
    unreadable,
    writer_lock,
)
from livingarena.engine.sessions.log import is_stale, log_path
from livingarena.engine.sessions.migrations import lay_views
from livingarena.engine.sessions.raw import RawFile
from livingarena.engine.sessions.schema import FORMAT, LAST_SEQ, last_seq_query

_SHARED = "mode=ro"
_FILE_ALONE = "mode=ro&immutable=1"
# With no locks, SQLite can keep the log's index in memory instead of in a file.
_PRIVATE = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
_TRIES = 20

_connections: "WeakSet[ReadConnection]" = WeakSet()
_connections_lock = threading.Lock()


class EmptySessionFile(ArenaError):
    """Raised for a file that holds nothing, so that a new session may take its place."""


class ReadConnection:
    """A read-only SQLite connection to a session, which reconnects when the file is replaced or migrated.

    Any thread may use the connection.
    """

    def __init__(self, path: Path) -> None:
        self._shown = path
        self._path = path.resolve()
        self._log = log_path(self._path)
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._db: sqlite3.Connection | None = None
        self._closed = False
        self._format = FORMAT
        self._last_seq = LAST_SEQ
        self._shared = False
        """Whether SQLite's locks keep this connection in step with a writer."""
        self._seen: tuple[object, ...] = ()
        self._last_run: tuple[int, float] | None = None
        self.rows("SELECT 1")
        with _connections_lock:
            _connections.add(self)

    def rows(self, query: str | Callable[[], str], *values: object) -> list[Any]:
        """Runs a query and returns all its rows.

        A query that depends on the file's format is given as a function, since the format may change.
        """
        with self._lock:
            if self._closed:
                raise unreadable(self._shown, ValueError("it has been closed"))
            for _ in range(_TRIES):
                try:
                    if self._db is None or self._is_outdated():
                        self._connect()
                    assert self._db
                    rows = self._db.execute(query() if callable(query) else query, values).fetchall()
                    if (self._shared and self._format == FORMAT) or not self._is_outdated():
                        return rows
                except ArenaError:
                    if not self._is_outdated():
                        raise
                except (sqlite3.Error, OSError) as error:
                    if not self._is_outdated():
                        raise unreadable(self._shown, error) from None
        raise ArenaError(f"{self._shown} keeps changing.", "Wait until it has been copied, and try again.")

    def last_seq(self) -> int:
        return int(self.rows(lambda: self._last_seq)[0][0])

    def close(self) -> None:
        """Closes the connection.

        The last connection to close moves the write-ahead log into the file, unless the file has an older
        format.
        """
        # Reconnect if the file was replaced, so that `_format` is up to date.
        with suppress(ArenaError):
            self.rows("SELECT 1")
        with self._lock:
            checkpoint = self._db is not None and self._format == FORMAT
            self._closed = True
            self._disconnect()
            if checkpoint:
                with suppress(sqlite3.Error, OSError):
                    self._checkpoint()

    @staticmethod
    def disconnect_all(path: Path) -> None:
        """Closes this process's readers of a file, to release its log. Each reconnects on its next use."""
        with _connections_lock:
            connections = [connection for connection in _connections if connection._path == path]
        for connection in connections:
            with connection._lock:
                connection._disconnect()

    def _disconnect(self) -> None:
        self._db = None
        self._resources.close()

    def _is_outdated(self) -> bool:
        now = self._state()
        # A file that was deleted or renamed can still be read through the connection.
        if now[0] is None:
            return False
        if now[:2] != self._seen[:2] or (not self._shared and now != self._seen):
            return True
        with suppress(sqlite3.Error):
            return self._db is not None and self._format < FORMAT and format_of(self._db) != self._format
        return False

    def _state(self) -> tuple[object, ...]:
        """The status of the file and of its write-ahead log, which differs whenever either has changed."""
        file, log = _status(self._path), _status(self._log)
        # Merely opening the log can change its ctime.
        return file, log and log[0], log and log[:-1]

    def _connect(self) -> None:
        self._disconnect()
        self._seen = self._state()
        with ExitStack() as resources:
            file = resources.enter_context(closing(RawFile.open(self._path)))
            db = resources.enter_context(closing(self._open(file)))
            db.execute("BEGIN")
            try:
                self._format = checked_format(db, self._shown)
            except ArenaError as error:
                if is_blank(db):
                    raise EmptySessionFile(error.cause, error.remedy) from None
                raise
            self._check_same_session(db)
            # Facts that an SQL view derives from an old format have no final `seq`, so they are left out.
            old = self._format < FORMAT
            stored = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%(seq %'"
            self._last_seq = last_seq_query(f"main.{n}" for (n,) in db.execute(stored)) if old else LAST_SEQ
            if old:
                lay_views(db, self._format)
            db.execute("COMMIT")
            db.execute("PRAGMA query_only = ON")
            self._db, self._resources = db, resources.pop_all()

    def _open(self, file: RawFile) -> sqlite3.Connection:
        self._shared = False
        if is_stale(self._path, file) or (file.uses_log and not self._log.exists()):
            return _opened(self._path, _FILE_ALONE)
        try:
            db = _opened(self._path, _SHARED)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
                raise
            if not self._log.exists() or not self._log.stat().st_size:
                return _opened(self._path, _FILE_ALONE)
            # In a writable folder, a connection with no locks could delete a writer's new log.
            if os.access(self._path.parent, os.W_OK):
                raise
            return _opened(self._path, _PRIVATE)
        self._shared = True
        return db

    def _check_same_session(self, db: sqlite3.Connection) -> None:
        runs = db.execute("SELECT seq, at FROM runs_started ORDER BY seq").fetchall()
        if self._last_run and self._last_run not in runs:
            raise ArenaError(f"{self._shown} was replaced while it was open.", "Open it again.")
        self._last_run = runs[-1] if runs else None

    def _checkpoint(self) -> None:
        with closing(RawFile.open(self._path)) as file:
            if not file.uses_log or not os.access(self._path, os.W_OK) or is_live(self._path):
                return
            with writer_lock(self._path):
                if not is_stale(self._path, file):
                    with closing(connect(self._path, "mode=rw")) as db:
                        leave_wal_mode(db)


def _opened(path: Path, options: str) -> sqlite3.Connection:
    with ExitStack() as undo:
        db = undo.enter_context(closing(connect(path, options)))
        if options == _PRIVATE:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
        format_of(db)
        undo.pop_all()
    return db


def _status(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
