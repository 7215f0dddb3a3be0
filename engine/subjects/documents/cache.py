"""Keeps what was read from each file on disk, so that a file is read again only when its bytes change.

The cache is only ever a shortcut: an entry that cannot be read or written costs time and nothing else.
"""

import contextlib
import hashlib
import json
import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

from livingarena.engine.paths import passages_dir
from livingarena.engine.subjects.documents.formats import NEED_EXTRA, Reading
from livingarena.engine.text import replacing

MAX_BYTES = 500_000_000
_LIBRARIES = ("lxml", "markdown-it-py", "mdit-py-plugins")
_EXTRA_LIBRARIES = ("firecrawl-anydoc", "pypdfium2")
_SMALLEST_FILE = 4096
"""The room that a file takes on most disks, however little it holds."""


@cache
def reader_version(with_extra: bool) -> bytes:
    """A hash of the reader's source and its libraries' versions, so that no change to them is overlooked."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    libraries = (*_LIBRARIES, *_EXTRA_LIBRARIES) if with_extra else _LIBRARIES
    return hashlib.sha256(b"".join([*sources, *(version(name).encode() for name in libraries)])).digest()


def entry_for(data: bytes, ending: str) -> Path:
    """The path of the cache entry for a file with these bytes and this ending."""
    digest = hashlib.sha256(reader_version(ending in NEED_EXTRA) + ending.encode() + b"\0")
    digest.update(data)
    return passages_dir() / f"{digest.hexdigest()}.json"


def load(entry: Path) -> Reading | None:
    """Returns the reading in a cache entry and marks the entry as used, or returns None if it is unusable."""
    try:
        reading = Reading.from_lists(*json.loads(entry.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    with contextlib.suppress(OSError):
        os.utime(entry)
    return reading


def save(entry: Path, reading: Reading) -> None:
    with contextlib.suppress(OSError):
        # The text is as confidential as the documents are.
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(entry) as out:
            out.write(json.dumps(reading))


def trim() -> None:
    """Deletes the entries that were used longest ago, until the rest fit in `MAX_BYTES`."""
    with contextlib.suppress(OSError):
        entries = [(path.stat(), path) for path in passages_dir().glob("*.json*")]
        room = MAX_BYTES
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            if (room := room - max(status.st_size, _SMALLEST_FILE)) < 0:
                path.unlink(missing_ok=True)
