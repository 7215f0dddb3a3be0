"""Digests of the user's own Python code, by which a session knows that a bot was edited."""

import dis
import hashlib
import inspect
import os
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from livingarena.engine.config.models import ModelSpec

ENTRY, CODE = "its file", "its code"
"""The names of the file that a table names, and of a callable's code.

Other files go by their relative paths.
"""
_GONE = "gone"
_PLAIN = (str, int, float, bool, type(None))


def sources_of(spec: ModelSpec, known: Iterable[str] = ()) -> dict[str, str]:
    """The digests of a Python model's code as it is now, found without running any of it.

    `known` names the files that the model was seen to load. While none of them changes, it loads no others.
    """
    if spec.function:
        return _of_callable(spec.function)
    if spec.kind.runs != "function" or spec.from_session:
        return {}
    entry, folder = _entry_and_folder(spec)
    files = {name: folder / name for name in known if name not in (ENTRY, CODE) and not name.startswith("<")}
    return {name: _of_file(path) for name, path in (files | ({ENTRY: entry} if entry else {})).items()}


def named_sources(spec: ModelSpec, loaded: Mapping[str, str]) -> dict[str, str]:
    """The digests that a bot's process reported by absolute path, under names that survive a move."""
    entry, folder = _entry_and_folder(spec)
    named = {}
    for file, digest in loaded.items():
        # On Windows a file on another drive has no relative path.
        with suppress(ValueError):
            file = ENTRY if Path(file) == entry else Path(os.path.relpath(file, folder)).as_posix()
        named[file] = digest
    return named


def _entry_and_folder(spec: ModelSpec) -> tuple[Path | None, Path]:
    file = spec.model.rpartition(":")[0]
    if file.endswith(".py"):
        return Path(file).resolve(), Path(file).resolve().parent
    return None, Path.cwd().resolve()


def _of_file(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return _GONE


def _of_callable(function: Callable[..., Any]) -> dict[str, str]:
    """The code that a callable reaches, with its constants, and the files of the user's modules that it uses.

    The running script's own file is left out, since an edit to the questions there is no edit to the bot.
    """
    parts: list[str] = []
    modules: dict[str, ModuleType] = {}
    seen: set[int] = set()

    def visit(value: object) -> None:
        if isinstance(value, _PLAIN):
            parts.append(repr(value))
        elif id(value) not in seen:
            seen.add(id(value))
            module = value if isinstance(value, ModuleType) else inspect.getmodule(_definition(value))
            if module is None or _is_own(module):
                modules.update({module.__name__: module} if module else {})
                for used in _used_by(value, parts):
                    visit(used)
            elif isinstance(value, partial) or hasattr(value, "__wrapped__"):
                for used in _wrapped_in(value):
                    visit(used)

    visit(function)
    files = {
        f"<{name}>": _of_file(Path(module.__file__))
        for name, module in modules.items()
        if name != "__main__" and getattr(module, "__file__", None) and module.__file__
    }
    return files | {CODE: hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()}


def _definition(value: object) -> object:
    return value if inspect.isroutine(value) or inspect.isclass(value) else type(value)


def _wrapped_in(value: Any) -> list[object]:
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    return [value.__wrapped__]


def _used_by(value: object, parts: list[str]) -> Iterator[object]:
    """What a function, a class, an object or a module refers to. A function's code is added to `parts`."""
    if isinstance(value, FunctionType):
        yield from _used_by_function(value, parts)
    elif inspect.ismethod(value):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, ModuleType | type):
        members = [getattr(member, "__func__", member) for member in vars(value).values()]
        yield from (member for member in members if isinstance(member, FunctionType | ModuleType | type))
    else:
        yield type(value)


def _used_by_function(function: FunctionType, parts: list[str]) -> Iterator[object]:
    steps = [step for code in _nested(function.__code__) for step in dis.get_instructions(code)]
    # A name that the function assigns to holds state, such as a count of calls, and no setting.
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    parts += (f"{step.opname} {step.argval!r}" for step in steps if isinstance(step.argval, _PLAIN))
    values = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    read = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"))
    yield from (values[name] for name in read if name in values and name not in assigned)
    yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_own(module: ModuleType) -> bool:
    """Whether a module is the user's, and not Python's, an installed package's or ours."""
    top = module.__name__.partition(".")[0]
    if top == "__main__":
        return True
    if top in sys.stdlib_module_names or top == "livingarena" or not getattr(module, "__file__", None):
        return False
    path = Path(module.__file__ or "")
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return not (installed or path.is_relative_to(sysconfig.get_path("stdlib")))
