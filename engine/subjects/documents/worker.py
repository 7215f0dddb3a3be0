"""Reads documents in a child process, so that no file can exhaust or crash the program that asked.

The parent sends a line of JSON with a file's ending and size, and then its bytes. The reply is one line.
"""

import contextlib
import gc
import json
import os
import subprocess
import sys
import time
from typing import Self

from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects.documents.blocks import refusal
from livingarena.engine.subjects.documents.formats import Reading, read_bytes
from livingarena.engine.text import one_line

SECONDS, SECONDS_PER_MEGABYTE = 5, 8
"""The CPU time that one file may take: a base, and more for each megabyte."""
MEMORY, MEMORY_PER_BYTE = 700_000_000, 200
"""The bytes of memory that one file may take: a base, and more for each byte of the file."""
_TOO_MUCH = "takes more time or memory to read than a file of its size should"


class Worker:
    """The parent's handle on the child process. The child starts on demand, and again after it has died."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self.was_used = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def read(self, data: bytes, ending: str) -> Reading:
        """Reads one file's bytes in the child. If that fails, raises `ArenaError` without the file's name."""
        self._child = child = self._child or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.was_used = True
        assert child.stdin and child.stdout
        seconds = SECONDS + SECONDS_PER_MEGABYTE * len(data) / 1e6
        request = [ending, len(data), seconds, MEMORY + MEMORY_PER_BYTE * len(data)]
        # If the child has died, the missing reply shows it.
        with contextlib.suppress(OSError):
            child.stdin.write(json.dumps(request).encode() + b"\n")
            child.stdin.write(data)
            child.stdin.flush()
        line = child.stdout.readline()
        if not line.endswith(b"\n"):
            self._stop()
            raise refusal(f"is damaged, or {_TOO_MUCH}")
        reply = json.loads(line)
        if "refused" in reply:
            raise ArenaError(*reply["refused"])
        return Reading.from_lists(*reply["read"])

    def _stop(self) -> None:
        if self._child:
            with contextlib.suppress(OSError), self._child as child:
                child.kill()
            self._child = None


def _limit(seconds: float, memory: int) -> None:
    """Has the operating system stop this process at the limits on CPU time and memory.

    Windows enforces neither limit, and macOS only the one on time.
    """
    if sys.platform != "win32":
        import resource

        wanted = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: round(time.process_time() + seconds),
            resource.RLIMIT_AS: memory,
        }
        for kind, most in wanted.items():
            hard = resource.getrlimit(kind)[1]
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))


def _reply(data: bytes, ending: str) -> dict[str, object]:
    try:
        return {"read": read_bytes(data, ending)}
    except ArenaError as error:
        problem = error
    except RecursionError:
        problem = refusal("is nested too deeply to read", "Save it as text.")
    except MemoryError:
        problem = refusal(_TOO_MUCH)
    # The parsers pass on many kinds of error from a file that they do not expect.
    except Exception as error:
        problem = refusal(f"could not be read ({one_line(repr(error), 120)})")
    return {"refused": [problem.cause, problem.remedy]}


def _serve() -> None:
    from livingarena.engine.child_process import line_to_parent

    send = line_to_parent()
    # A document is many small objects with few cycles, so frequent garbage collection only wastes time.
    gc.set_threshold(200_000)
    while line := sys.stdin.buffer.readline():
        ending, size, seconds, memory = json.loads(line)
        _limit(seconds, memory)
        send(**_reply(sys.stdin.buffer.read(size), ending))


if __name__ == "__main__":
    _serve()
