"""Reading a session's bytes without SQLite.

On POSIX, closing any descriptor of a file drops every lock that the process has on it, SQLite's too.
So there is one descriptor for each file, and each connection holds it open.
"""

import os
import threading
from pathlib import Path

Identity = tuple[int, int]

_lock = threading.Lock()
_open: dict[Identity, "RawFile"] = {}


def identity(path: Path) -> Identity | None:
    """The device and inode of the file that is at this path now, or None if there is no file."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_dev, found.st_ino


class RawFile:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self._users = 0
        found = os.fstat(self._file.fileno())
        self.identity = found.st_dev, found.st_ino

    @staticmethod
    def open(path: Path) -> "RawFile":
        with _lock:
            file = _open.get(identity(path) or (0, 0)) or RawFile(path)
            file = _open.setdefault(file.identity, file)
            file._users += 1
            return file

    def close(self) -> None:
        with _lock:
            self._users -= 1
            if not self._users:
                del _open[self.identity]
                self._file.close()

    def read(self, offset: int, size: int) -> bytes:
        with _lock:
            self._file.seek(offset)
            return self._file.read(size)

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    @property
    def uses_log(self) -> bool:
        """Whether the file's header says that it uses a write-ahead log.

        A session that was closed does not.
        """
        return self.read(18, 1) == b"\x02"
