"""The built-in subject "code": programs that are checked by running them, with no judge."""

import builtins
import keyword
import re

from livingarena.engine.subjects.subject import DimensionSpec, Subject

PYTHON = "3.14"
MODULES = (
    *("abc", "array", "base64", "bisect", "calendar", "cmath", "collections", "contextlib", "copy"),
    *("dataclasses", "datetime", "decimal", "enum", "fractions", "functools", "heapq", "io", "itertools"),
    *("json", "math", "numbers", "operator", "re", "statistics", "string", "struct", "sys", "textwrap"),
    *("types", "typing", "unicodedata", "weakref"),
)
"""The modules that a program may import. With `hashlib` or `random`, an answer could only be guessed."""
LONGEST_PROGRAM, LONGEST_OUTPUT = 10_000, 500

CODE = Subject(
    (
        DimensionSpec.named("Strings", "slicing, formatting and the methods of text"),
        DimensionSpec.named("Numbers", "integers, floats, rounding and bits"),
        DimensionSpec.named("Collections", "lists, tuples, dicts, sets and comprehensions"),
        DimensionSpec.named("Control flow", "loops, conditions, exceptions and generators"),
        DimensionSpec.named("Functions", "arguments, closures, scope, recursion and decorators"),
        DimensionSpec.named("Classes", "inheritance, attributes and special methods"),
    ),
    "code",
    f"What a Python {PYTHON} program prints",
)
_FENCED = re.compile(r"\A(`{3,})\w*[ \t]*\n(.*)\n\1(?:\n|\Z)", re.DOTALL)
_TOKEN = re.compile(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.?\w+|\S""")
_PYTHONS_NAMES = {*keyword.kwlist, *dir(builtins)}


def question_about(program: str, python: str = PYTHON) -> str:
    """The question that asks what a program prints.

    It stands alone, so it can be exported or put to a bot.
    """
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", program)))
    asked = f"What is the one line that this program prints in CPython {python}?"
    return f"{fence}python\n{program}\n{fence}\n{asked}"


def program_in(text: str) -> str:
    """Returns the contents of the code fence with which the text begins, or else the whole text."""
    return found[2] if (found := _FENCED.match(text)) else text


def essence(program: str) -> str:
    """Returns a program without blank lines, comment lines and trailing spaces, for recognising repeats."""
    lines = (line.rstrip() for line in program.splitlines())
    return "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))


def is_variant(program: str, other: str) -> bool:
    """Whether one program has every statement of the other, whatever their names, spacing and comments."""
    first, second = _statements(program), _statements(other)
    return first <= second or second <= first


def _statements(program: str) -> set[str]:
    """Returns a program's statements without names or layout.

    The program is not parsed, since this Python may be older than the sandbox's.
    """
    lines = ("".join(map(_plain_token, _TOKEN.findall(line))) for line in program.splitlines())
    return {statement for line in lines for statement in line.split(";") if statement}


def _plain_token(token: str) -> str:
    if token.startswith("#"):
        return ""
    return "_" if token.isidentifier() and token not in _PYTHONS_NAMES else token.replace('"', "'")
