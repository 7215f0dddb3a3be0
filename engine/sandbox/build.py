"""Builds the sandbox's CPython once, and keeps it as native code in the user's cache."""

import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

import filelock
from wasmtime import Engine, WasmtimeError
from wasmtime.component import Component

from livingarena.engine.subjects.code import LONGEST_OUTPUT, MODULES

_WORLD = """package livingarena:sandbox;
world sandbox {
  export version: func() -> string;
  export dimension: func(source: string) -> string;
  export run: func(source: string) -> tuple<string, string>;
  export trial: func(source: string, variation: u32) -> tuple<string, string, string>;
}
"""


def component(engine: Engine, folder: Path, say: Callable[[str], object]) -> Component:
    """Loads the sandbox's CPython from the cache, and builds it first if it is missing.

    An interrupted build leaves nothing that would be used, and a second build waits for the first.
    """
    ours = resources.files("livingarena.engine.sandbox")
    sources = {
        name: ours.joinpath(name).read_text("utf-8")
        for name in ("guest.py", "dimension.py", "portability.py")
    }
    sources |= {"settings.py": f"{MODULES = }\n{LONGEST_OUTPUT = }\n", "sandbox.wit": _WORLD}
    made_of = (sources, *map(metadata.version, ("wasmtime", "componentize-py")), platform.machine())
    path = folder / f"python-{hashlib.sha256(repr(made_of).encode()).hexdigest()[:16]}.cwasm"
    with suppress(WasmtimeError):
        return Component.deserialize_file(engine, str(path))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / "build.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        say("Waiting for another LivingArena to build the sandbox")
        lock.acquire()
    try:
        with suppress(WasmtimeError):
            return Component.deserialize_file(engine, str(path))
        _build(engine, sources, folder / "building", say).replace(path)
        shutil.rmtree(folder / "building")
    finally:
        lock.release()
    return Component.deserialize_file(engine, str(path))


def _build(engine: Engine, sources: dict[str, str], work: Path, say: Callable[[str], object]) -> Path:
    import componentize_py

    shutil.rmtree(work, ignore_errors=True)
    # With this as its virtual environment, none of the user's packages can get in.
    (work / "env" / "lib" / "site-packages").mkdir(parents=True)
    os.environ["VIRTUAL_ENV"] = str(work / "env")
    for name, text in sources.items():
        (work / name).write_text(text, "utf-8")
    say("Building the sandbox, once. Step 1 of 2: packing Python")
    wasm, native = work / "python.wasm", work / "python.cwasm"
    # The stubs make every use of a file, a socket, a clock or the environment a trap.
    arguments = ("-d", work / "sandbox.wit", "componentize", "guest", "--stub-wasi", "-p", work, "-o", wasm)
    sys.argv = ["componentize-py", *map(str, arguments)]
    componentize_py.script()
    say("Building the sandbox, once. Step 2 of 2: compiling it")
    with native.open("wb") as file:
        file.write(Component.from_file(engine, wasm).serialize())
        file.flush()
        os.fsync(file.fileno())
    return native
