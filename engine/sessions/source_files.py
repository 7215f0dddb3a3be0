"""Finding Python source files and their imports without running any of them."""

import dis
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def file_digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return "gone"


def module_file(name: str, folder: Path) -> Path | None:
    """The file of a module, looked for in a folder and then wherever Python looks."""
    top, *inner = name.split(".")
    try:
        spec = PathFinder.find_spec(top, [str(folder.resolve())])
        if not (spec and spec.has_location):
            spec = find_spec(top) or spec
        for part in inner:
            folders = spec.submodule_search_locations if spec else None
            spec = PathFinder.find_spec(part, list(folders)) if folders else None
    except (ImportError, ValueError):
        return None
    return Path(spec.origin).resolve() if spec and spec.origin and spec.has_location else None


def is_own(name: str, file: str | Path | None) -> bool:
    """Whether a module is the user's, and not Python's, an installed package's or ours."""
    top = name.partition(".")[0]
    if top == "__main__":
        return True
    if top in sys.stdlib_module_names or top == "livingarena" or not file:
        return False
    installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return not (installed or Path(file).is_relative_to(_STANDARD_LIBRARY))


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of some code, and then those of the functions that it defines."""
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)


class Imports:
    """The user's own files that some code can import, directly or through one another."""

    def __init__(self, folder: Path) -> None:
        """Starts with no files. Modules are looked for in `folder` first, and then wherever Python looks."""
        self.files: dict[str, Path] = {}
        """The files that were found, by the name of their module."""
        self._folder = folder

    def add_code(self, code: CodeType, package: str) -> None:
        for name in _imported_names(code, package):
            if name not in self.files and (file := module_file(name, self._folder)) and is_own(name, file):
                self.files[name] = file
                self.add_file(file, name)

    def add_file(self, file: Path, module: str) -> None:
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        # What is wrong with a file is told when the bot loads it.
        with suppress(OSError, SyntaxError, ValueError):
            self.add_code(compile(file.read_bytes(), file, "exec"), package)


def _imported_names(code: CodeType, package: str) -> Iterator[str]:
    steps = list(instructions(code))
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level, members = steps[at - 2].argval, steps[at - 1].argval
            with suppress(ImportError):
                name = resolve_name("." * level + step.argval, package)
                yield from (name, *(f"{name}.{member}" for member in members or ()))
