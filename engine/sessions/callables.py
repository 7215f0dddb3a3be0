"""The digests of a callable that is given in Python: its code, the values that it reads, and its files.

A value that the code itself changes, such as a cache or a count of calls, is state and is left out.
The running script's own file is left out too, since an edit to the questions there is no edit to the bot.
"""

import hashlib
import inspect
import re
from argparse import Namespace
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dis import Instruction
from enum import Enum
from functools import cached_property, partial
from pathlib import Path, PurePath
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from livingarena.engine.sessions.source_files import Imports, file_digest, instructions, is_own

CODE = "its code"
_VALUE = "the value of "
_PLAIN = (str, bytes, int, float, type(None), range, Enum, PurePath, re.Pattern)
_SECRET = re.compile(r"(api_?key|secret|password|(^|_)token)$", re.IGNORECASE)
_CONSTRUCTORS = ("__init__", "__post_init__")
_ASSIGNMENTS = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
_CHANGING_METHODS = (
    *("add", "append", "clear", "discard", "extend", "insert"),
    *("pop", "popitem", "remove", "setdefault", "sort", "update"),
)
_MOST_ITEMS = 10_000
"""How many items of a list or a dictionary go into its digest, besides its length."""

_Held = tuple[str, object]
"""A value, with the name of the variable, the argument or the attribute that holds it."""


def callable_digests(function: Callable[..., Any]) -> dict[str, str]:
    """The digests of a callable's code, files and values, by a description such as "the value of TOP_K"."""
    # The code that changes a value may be found after the value, so the first walk only finds the state.
    walk = _Walk(function, _Walk(function, set()).state)
    code = _digest(walk.code)
    files = {f"<{name}>": file_digest(file) for name, file in walk.files.items()}
    # With the code's digest mixed in, a short value cannot be guessed from a session.
    values = {_VALUE + name: _digest([code, *parts]) for name, parts in walk.values.items()}
    return files | {CODE: code} | values


def is_value(name: str) -> bool:
    """Whether a name among the `callable_digests` is that of a value."""
    return name.startswith(_VALUE)


class _Walk:
    """A visit to all of the user's own code and values that a callable can reach."""

    def __init__(self, function: Callable[..., Any], state: set[str]) -> None:
        self.state = set(state)
        """The names whose values the code changes."""
        self.code: list[str] = []
        self.values: dict[str, list[str]] = defaultdict(list)
        self.files: dict[str, Path] = {}
        self._imports = Imports(Path())
        seen: dict[int, object] = {}
        waiting: deque[_Held] = deque([("the callable", function)])
        while waiting:
            name, value = waiting.popleft()
            if name in state or (isinstance(value, str) and _SECRET.search(name)):
                continue
            if (text := _plain_text(value)) is not None:
                self.values[name].append(text)
            elif id(value) not in seen:
                seen[id(value)] = value
                waiting.extend(self._held_by(name, value))
        self.files |= self._imports.files

    def _held_by(self, name: str, value: Any) -> Iterable[_Held]:
        if isinstance(value, partial):
            return [(name, value.func), *_positional_arguments(name, value), *value.keywords.items()]
        if inspect.ismethod(value):
            return [(name, value.__func__), (name, value.__self__)]
        if isinstance(value, tuple) or type(value) in (list, dict):
            return self._items(name, value)
        is_definition = isinstance(value, FunctionType | type | ModuleType)
        if not self._note_module(value if is_definition else type(value)):
            return self._held_by_library(name, value)
        if isinstance(value, FunctionType):
            return self._held_by_function(value)
        if isinstance(value, ModuleType):
            return [(key, member) for key, member in vars(value).items() if _is_code(member)]
        if isinstance(value, type):
            return self._held_by_class(name, value)
        return [(name, type(value)), *_attributes(value)]

    def _note_module(self, definition: Any) -> bool:
        """Returns whether a function, a class or a module is the user's own, and if so records its file."""
        if isinstance(definition, FunctionType):
            # `functools.wraps` gives a library's wrapper the module of the user's function.
            name, file = (definition.__globals__.get(key) for key in ("__name__", "__file__"))
        elif module := inspect.getmodule(definition):
            name, file = module.__name__, inspect.getattr_static(module, "__file__", None)
        else:
            return True
        if name in (None, "__main__"):
            return True
        if own := is_own(str(name), file):
            self.files[str(name)] = Path(str(file))
        return own

    def _items(self, name: str, items: Sequence[object] | dict[str, object]) -> Iterator[_Held]:
        self.values[name].append(f"{len(items)} items")
        if not isinstance(items, dict):
            yield from ((name, item) for item in items[:_MOST_ITEMS])
            return
        for key, item in list(items.items())[:_MOST_ITEMS]:
            if not _SECRET.search(str(key)):
                yield from ((name, key), (name, item))

    def _held_by_library(self, name: str, value: Any) -> Iterable[_Held]:
        """The values that the user gave a library's object to wrap or hold.

        Its other contents do not count.
        """
        if isinstance(value, SimpleNamespace | Namespace):
            return _attributes(value)
        if isinstance(value, property):
            return [(name, value.fget)]
        if isinstance(value, staticmethod | classmethod):
            return [(name, value.__func__)]
        if wrapped := inspect.getattr_static(value, "__wrapped__", None):
            return [(name, wrapped)]
        return [(name, value.__qualname__)] if isinstance(value, FunctionType | type) else []

    def _held_by_class(self, name: str, cls: type) -> Iterator[_Held]:
        yield from ((name, base) for base in cls.__bases__)
        for key, member in vars(cls).items():
            if isinstance(member, cached_property):
                self.state.add(key)
                yield name, member.func
            elif _is_code(member) or not key.startswith("__"):
                yield key, member

    def _held_by_function(self, function: FunctionType) -> Iterator[_Held]:
        code, steps = function.__code__, list(instructions(function.__code__))
        self.code += (f"{step.opname} {_constant_text(step.argval)}" for step in steps)
        if function.__name__ not in _CONSTRUCTORS:
            self.state.update(_changed_names(steps))
        self._imports.add_code(code, function.__globals__.get("__package__") or "")
        variables = dict(function.__globals__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                variables[name] = cell.cell_contents
        read = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"))
        yield from ((name, variables[name]) for name in read if name in variables)
        parameters = reversed(code.co_varnames[: code.co_argcount])
        yield from zip(parameters, reversed(function.__defaults__ or ()), strict=False)
        yield from (function.__kwdefaults__ or {}).items()


def _changed_names(steps: Sequence[Instruction]) -> Iterator[str]:
    """The names that some code assigns to, and those of the collections that it changes in place."""
    # In `self.cache[key] = value`, the load of `cache` begins where the whole target does.
    loaded_at: dict[object, str] = {}
    for step in steps:
        start = step.positions and (step.positions.lineno, step.positions.col_offset)
        calls_changer = step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _CHANGING_METHODS
        if step.opname in _ASSIGNMENTS:
            yield step.argval
        elif calls_changer or step.opname in ("STORE_SUBSCR", "DELETE_SUBSCR"):
            yield loaded_at.get(start, "")
        elif step.opname.startswith("LOAD_") and step.opname != "LOAD_CONST":
            loaded_at[start] = step.argval[0] if isinstance(step.argval, tuple) else str(step.argval)


def _positional_arguments(name: str, bound: partial[Any]) -> Iterable[_Held]:
    with suppress(TypeError, ValueError):
        return inspect.signature(bound.func).bind_partial(*bound.args).arguments.items()
    return [(name, bound.args)]


def _attributes(value: object) -> list[_Held]:
    in_slots = (name for cls in type(value).__mro__ for name in vars(cls).get("__slots__", ()))
    names = (*getattr(value, "__dict__", ()), *in_slots)
    return [(name, getattr(value, name, None)) for name in names if not name.startswith("__")]


def _is_code(value: object) -> bool:
    return isinstance(value, FunctionType | ModuleType | type)


def _plain_text(value: object) -> str | None:
    """A text that is the same in every process, for a value that refers to nothing else. Otherwise None."""
    if isinstance(value, set | frozenset):
        return repr(sorted(_plain_text(member) or "" for member in list(value)))
    return repr(value) if isinstance(value, _PLAIN) else None


def _constant_text(constant: object) -> str:
    return repr(constant) if isinstance(constant, tuple) else _plain_text(constant) or ""


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()
