"""The code inside the sandbox. The build imports it once, and every run starts from a snapshot of that
memory.

Nothing here protects the host, which is WebAssembly's job. The build puts the modules `dimension`,
`portability` and `settings` beside this one.
"""

import ast
import builtins
import encodings
import gc
import importlib
import io
import json
import platform
import sys
import types
import warnings
from importlib.machinery import BuiltinImporter
from typing import Any

_SETTINGS = importlib.import_module("settings")
_dimension = importlib.import_module("dimension").dimension
_portability = importlib.import_module("portability")
_ENCODINGS = ("ascii", "latin_1", "cp1252", "unicode_escape", "raw_unicode_escape", "utf_8_sig", "rot_13")
_WIDE_ENCODINGS = (f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_le", "_be"))
_IMPORTED_LATE = (
    "__future__",
    "collections.abc",
    "_strptime",
    "_pylong",
    "copyreg",
    "annotationlib",
    "inspect",
    "string.templatelib",
)
# Everything is imported now, since a running program has no files to import from.
for _name in (*_SETTINGS.MODULES, *_IMPORTED_LATE):
    importlib.import_module(_name)
for _name in (*_ENCODINGS, *_WIDE_ENCODINGS):
    encodings.search_function(_name)
warnings.simplefilter("ignore")
_VERSION, _import, _dumps = platform.python_version(), builtins.__import__, json.JSONEncoder().encode


class _TooLong(BaseException):
    pass


class _Output(io.StringIO):
    overflowed = False

    def write(self, text: str) -> int:
        if self.tell() + len(text) > _SETTINGS.LONGEST_OUTPUT + 1:
            self.overflowed = True
            raise _TooLong
        return super().write(text)


def _allowed_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    """Replaces `__import__`, so that a program can import only the allowed modules.

    Those modules may themselves import anything. A module written in C is recognised by passing a list as
    `fromlist`.
    """
    by_program = (not globals or globals.get("__name__", "__main__") == "__main__") and not isinstance(
        fromlist, list
    )
    if by_program and name.partition(".")[0] not in (*_SETTINGS.MODULES, "__future__"):
        raise ImportError(f"{name} {_portability.NOT_ALLOWED}", name=name)
    return _import(name, globals, locals, fromlist, level)


def _no_files(event: str, _: object) -> None:
    """An audit hook that makes opening a file raise a Python error, where it would otherwise trap.

    The parser also tries to open a file, to quote the line of a syntax error.
    """
    if event == "open":
        raise PermissionError(_portability.NO_FILES)


def _failure(error: BaseException) -> str:
    trace, line = error.__traceback__, 0
    while trace:
        line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == "<program>" else line
        trace = trace.tb_next
    said = f": {str(error)[:300]}" if str(error) else ""
    return f"{type(error).__name__}{said}{f' (line {line})' if line else ''}"


class WitWorld:
    """The functions that the sandbox exports to the host."""

    def version(self) -> str:
        return _VERSION

    def dimension(self, source: str) -> str:
        """Returns the program's dimension, or "" if it does not parse. Call this before `run`."""
        sys.addaudithook(_no_files)
        try:
            return str(_dimension(ast.parse(source)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return ""

    def run(self, source: str) -> tuple[str, str]:
        """Runs a program, and returns its output and any error.

        Each is a JSON string, so any text survives.
        """
        return self._run(source, None)

    def trial(self, source: str, variation: int) -> tuple[str, str, str]:
        """Runs a program in a `Trial`, which tests whether its output depends on the machine.

        Returns its output and error, any sandbox limit that it hit, and the machine-dependent things that it
        used.
        """
        sys.addaudithook(_no_files)
        trial = _portability.Trial(variation)
        result = "".join(self._run(source, trial))
        return result, _dumps(trial.limit), " or ".join(trial.varied)

    def _run(self, source: str, trial: Any) -> tuple[str, str]:
        output, error = _Output(), ""
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), output, io.StringIO()
        # Any other importer would look for a file.
        sys.meta_path[:] = [BuiltinImporter]
        builtins.__import__ = _allowed_import
        sys.modules["__main__"] = types.ModuleType("__main__")
        try:
            program = trial.prepare(source, sys.modules["__main__"]) if trial else source
            exec(compile(program, "<program>", "exec", dont_inherit=True), vars(sys.modules["__main__"]))
        except SystemExit as exit:
            error = _failure(exit) if exit.code else ""
        except BaseException as failure:
            error = _failure(failure)
        # Run finalisers as Python does on exit, since they may print. That doubles the time, so it is done
        # only if the program may have some.
        if any(word in source for word in ("__del__", "yield", "await", "weakref")):
            sys.modules.pop("__main__", None)
            gc.collect()
        if output.overflowed:
            error = f"It printed more than {_SETTINGS.LONGEST_OUTPUT} characters"
        return _dumps(output.getvalue()), _dumps(error)


# Freezing makes a later garbage collection look only at the program's own objects.
gc.freeze()
