"""A writer's connection to a session, which notices when the file is deleted or replaced."""

import errno
import os
import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from livingarena.engine.sessions import log
from livingarena.engine.sessions.file import (
    BUSY_SECONDS,
    connect,
    format_of,
    is_blank,
    leave_wal_mode,
    start_log,
)
from livingarena.engine.sessions.migrations import migrate
from livingarena.engine.sessions.raw import RawFile, identity
from livingarena.engine.sessions.read_connection import ReadConnection

_CACHE_BYTES = 32 * 2**20
"""A session up to this size is kept whole in SQLite's cache, so that it can be rescued if overwritten."""


class WriteConnection:
    def __init__(self, path: Path) -> None:
        """Opens the session's file, and creates or migrates it. The caller must hold the writer's lock."""
        self._path = path
        self._stamps: list[bytes] = []
        """The stamp in the file, then those of later commits."""
        self._stamp_page = 0
        self._overwritten = False
        with ExitStack() as undo:
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o644))
            self._file = undo.enter_context(closing(RawFile.open(path)))
            if log.is_stale(path, self._file):
                ReadConnection.disconnect_all(path)
                log.set_aside(path)
            for part in (path, log.log_path(path), log.index_path(path)):
                if part.exists() and not os.access(part, os.W_OK):
                    raise PermissionError(errno.EACCES, f"{part.name} is read-only")
            self.db = undo.enter_context(closing(connect(path, "mode=rw")))
            undo.callback(leave_wal_mode, self.db)
            start_log(self.db)
            self.db.execute(f"PRAGMA cache_size = -{2 * _CACHE_BYTES // 1024}")
            if not is_blank(self.db):
                migrate(self.db)
            self._page_size: int = self.db.execute("PRAGMA page_size").fetchone()[0]
            self._log = identity(log.log_path(path))
            # While this one is open, closing the other does not checkpoint the log.
            self._guard = undo.enter_context(closing(connect(path, "mode=ro")))
            format_of(self._guard)
            undo.pop_all()

    def commit(self) -> None:
        self._stamps.append(log.stamp(self.db))
        self.db.commit()
        if not self._stamp_page:
            self._claim_file()

    def _claim_file(self) -> None:
        """Writes this run's first stamp into the file, so that no older copy matches this run's log."""
        [(self._stamp_page,)] = self.db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'stamp'")
        self._checkpoint(seconds=2)
        self._stamps.insert(0, self._stamp_in_file())
        if self._fits_in_cache():
            # Reading every page puts it in the cache.
            with suppress(sqlite3.Error), closing(sqlite3.connect(":memory:")) as nowhere:
                self.db.backup(nowhere)

    def loss(self) -> str | None:
        """Says how the file was lost, such as "was replaced".

        None if the file is still the one being written.
        """
        try:
            file, log_file = identity(self._path), identity(log.log_path(self._path))
            on_file = self._stamp_in_file() if self._stamp_page else None
        except OSError:
            return None
        if on_file in self._stamps:
            del self._stamps[: self._stamps.index(on_file)]
        elif on_file:
            self._overwritten = True
        if file is None:
            return "was deleted or moved"
        if file != self._file.identity or self._overwritten:
            return "was replaced"
        return None if log_file == self._log else "lost its -wal file"

    def copy_to(self, path: Path) -> bool:
        """Copies all that was committed to `path`, and returns whether that worked."""
        with suppress(sqlite3.Error), closing(connect(path, "mode=rwc")) as copy:
            if not self._overwritten or self._fits_in_cache():
                copy.execute("PRAGMA journal_mode = MEMORY")
                self.db.backup(copy)
                return bool(copy.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
        return False

    def close(self) -> None:
        # The file can then be copied alone, even while a reader has it open.
        self._checkpoint(seconds=0.2)
        self._guard.close()
        leave_wal_mode(self.db)
        self.db.close()
        self._file.close()

    def abandon(self) -> Path | None:
        """Closes the connection without touching whatever is now at the session's path.

        Returns the path to which the write-ahead log was moved, if there was one.
        """
        self.db.close()
        self._guard.close()
        self._file.close()
        with suppress(OSError):
            if identity(log.log_path(self._path)) in (self._log, None):
                return log.set_aside(self._path)
        return None

    def _stamp_in_file(self) -> bytes:
        return log.stamp_in_file(self._file, self._stamp_page, self._page_size)

    def _fits_in_cache(self) -> bool:
        return bool(self.db.execute("PRAGMA page_count").fetchone()[0] * self._page_size <= _CACHE_BYTES)

    def _checkpoint(self, seconds: float) -> None:
        """Moves the write-ahead log into the file. Gives up if readers still block that after `seconds`."""
        self.db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        with suppress(sqlite3.Error):
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self.db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
