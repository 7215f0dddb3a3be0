"""Other processes that use a session: one that is killed, and one with no right to write."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

_KILLED_WRITER = """
import os, shutil, sys
from pathlib import Path
from livingarena.engine.rules.facts import ModelNoted
from livingarena.engine.sessions.writer import Writer

path, note, times = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
writer = Writer(path)
for number in range(times):
    writer.write(ModelNoted(note, "panel", "x" * 100_000))
    if number == 1:
        shutil.copy(path, path.with_name("early.copy"))
os._exit(9)
"""


def python(code, *arguments, prefix=()):
    command = [*prefix, sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write_and_die(path, model="killed", notes=3):
    """Saves long notes about `model`. After the second, it copies the file alone to early.copy."""
    ran = python(_KILLED_WRITER, path, model, notes)
    assert ran.returncode == 9, ran.stderr


def unprivileged(code, *arguments):
    """Root obeys permissions once it has no capabilities."""
    if os.geteuid():
        return python(code, *arguments)
    if not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to give up its rights")
    return python(code, *arguments, prefix=["setpriv", "--bounding-set=-all", "--inh-caps=-all"])


def killed_format_1(folder):
    """As the first release left it, with its log: simulated players, and rows in every table."""
    with tarfile.open(Path(__file__).with_name("format-1-killed.tar.xz")) as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder / "format-1-killed.db"


def contents(path):
    """The bytes of the file and of its log."""
    return [part.read_bytes() for part in (path, Path(f"{path}-wal")) if part.exists()]
