"""Checking that the write-ahead log beside a session belongs to that session.

SQLite applies any log that it finds there. After a killed run, restoring a backup over the session would then
corrupt the backup.

Each commit gives the session a random stamp, and keeps the previous one beside it. So a log records every
stamp that it starts from or passes through, and it belongs to a file that bears one of them. The layout of a
log is at https://www.sqlite.org/fileformat.html#the_write_ahead_log.
"""

import os
import sqlite3
import struct
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from livingarena.engine.paths import free_path
from livingarena.engine.sessions.raw import RawFile

# It is not UTF-8, so no saved text can hold it.
_MARK = b"\xff\xfeLArn\xfe\xff"
_STAMP_SIZE = 8
_NO_STAMP = bytes(_STAMP_SIZE)
_HEADER = struct.Struct(">8xI4x8s8x")
_FRAME = struct.Struct(">II8s8x")
_LOCK_BYTE = 2**30


class _Frame(NamedTuple):
    number: int
    page: bytes
    pages_at_commit: int
    """The size of the database in pages if this frame ends a transaction, and otherwise 0."""


def log_path(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def index_path(path: Path) -> Path:
    return path.with_name(f"{path.name}-shm")


def stamp(db: sqlite3.Connection) -> bytes:
    """Gives the session a new random stamp and returns the stamp. Call this once in each transaction."""
    new = os.urandom(_STAMP_SIZE)
    if not db.execute("UPDATE stamp SET previous = latest, latest = ?", [new]).rowcount:
        db.execute("INSERT INTO stamp VALUES (?, ?, ?)", [_MARK, _NO_STAMP, new])
    return new


def stamp_in_file(file: RawFile, page: int, page_size: int) -> bytes:
    """The stamp of the last commit that was moved from the log into the file."""
    stamps = _stamps(file.read((page - 1) * page_size, page_size))
    return stamps[1] if stamps else _NO_STAMP


def is_stale(path: Path, file: RawFile) -> bool:
    """Whether the log at this path was written for another file, or for another state of this one."""
    try:
        log = log_path(path).open("rb")
    except FileNotFoundError:
        return False
    with log:
        if not file.uses_log:
            return bool(log.read(1))
        for frame in _frames(log):
            if stamps := _stamps(frame.page):
                on_file = stamp_in_file(file, frame.number, len(frame.page))
                if on_file == stamps[0] == _NO_STAMP:
                    break
                return on_file not in _chain(log) and any(later.pages_at_commit for later in _frames(log))
        return not _fits(log, file)


def set_aside(path: Path) -> Path | None:
    """Moves a session's log out of SQLite's way, and returns the log's new path, or None if it was empty.

    The log is renamed and not deleted, since it may hold paid calls.
    """
    log, kept = log_path(path), None
    index_path(path).unlink(missing_ok=True)
    if log.exists() and log.stat().st_size:
        kept = log.rename(free_path(lambda number: log.with_name(f"{log.name}.stale-{number}")))
    log.unlink(missing_ok=True)
    return kept


def _chain(log: BinaryIO) -> Iterator[bytes]:
    """Yields the stamp that a log starts from, and then each stamp that the log passes through."""
    latest = None
    for frame in _frames(log):
        stamps = _stamps(frame.page)
        # A kill in the middle of a frame can leave in it a page from before the log started over.
        if stamps and latest in (None, stamps[0]):
            yield from stamps
            latest = stamps[1]


def _fits(log: BinaryIO, file: RawFile) -> bool:
    """Whether a log can belong to a file of format 1, which has no stamp.

    A session never shrinks, and every page that it has gained must be in its log.
    """
    logged, pages, page_size = set(), 0, 0
    for frame in _frames(log):
        logged.add(frame.number)
        pages, page_size = frame.pages_at_commit or pages, len(frame.page)
    if not pages:
        return True
    # SQLite never writes the page that its locks are on.
    gained = set(range(file.size // page_size + 1, pages + 1)) - {_LOCK_BYTE // page_size + 1}
    return file.size <= pages * page_size and gained <= logged


def _stamps(page: bytes) -> tuple[bytes, ...]:
    """The previous and the latest stamp, or nothing if this page holds none."""
    _, found, rest = page.partition(_MARK)
    return (rest[:_STAMP_SIZE], rest[_STAMP_SIZE : 2 * _STAMP_SIZE]) if found else ()


def _frames(log: BinaryIO) -> Iterator[_Frame]:
    log.seek(0)
    if len(header := log.read(_HEADER.size)) < _HEADER.size:
        return
    page_size, salt = _HEADER.unpack(header)
    if not 512 <= page_size <= 65536:
        return
    size = _FRAME.size + page_size
    for offset in count(_HEADER.size, size):
        log.seek(offset)
        if len(frame := log.read(size)) < size:
            return
        number, pages_at_commit, frame_salt = _FRAME.unpack_from(frame)
        # What follows is left from before the log last started over.
        if frame_salt != salt:
            return
        yield _Frame(number, frame[_FRAME.size :], pages_at_commit)
