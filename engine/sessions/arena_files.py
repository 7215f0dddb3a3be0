"""The arena file from which this user last ran each session.

The record is kept in the user's own folder. In a session it would give away a path, and would let a session
that was received choose a file to read.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from livingarena.engine.paths import arena_files_dir, drafts_dir


def remember_arena_file(session: Path, arena_file: Path) -> None:
    # With a home that cannot be written, the app asks for the file.
    with suppress(OSError):
        arena_files_dir().mkdir(parents=True, exist_ok=True)
        _record_of(session).write_bytes(os.fsencode(arena_file.expanduser().resolve()))


def arena_file_of(session: Path) -> Path | None:
    """The arena file from which a session was last run.

    None if none is on record, or if that file is gone.
    """
    with suppress(OSError, ValueError):
        path = Path(os.fsdecode(_record_of(session).read_bytes()))
        return path if path.is_file() else None
    return None


def move_record(session: Path, renamed: Path | None) -> None:
    """Moves the record of a session's arena file after a rename, or deletes it if `renamed` is None."""
    for folder in (arena_files_dir(), drafts_dir()):
        record = folder / record_name(session)
        with suppress(OSError):
            if renamed:
                record.replace(folder / record_name(renamed))
            else:
                record.unlink()


def record_name(session: Path) -> str:
    """The name of a file that is kept for a session in one of the user's own folders."""
    return hashlib.sha256(os.fsencode(session.resolve())).hexdigest()


def _record_of(session: Path) -> Path:
    return arena_files_dir() / record_name(session)
