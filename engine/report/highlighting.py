"""Syntax highlighting for the programs of the code game."""

from itertools import groupby

from pygments.lexers.python import PythonLexer
from pygments.token import Token

from livingarena.engine.subjects.code import program_in
from livingarena.engine.text import printable

_CLASSES = {
    Token.Keyword: "kw",
    Token.Operator.Word: "kw",
    Token.Name.Builtin: "kw",
    Token.String: "str",
    Token.Number: "num",
    Token.Comment: "com",
}


def highlighted(program: str) -> list[tuple[str, str]]:
    """Splits a program into runs of text, each with the CSS class that colours it."""
    tokens = PythonLexer(ensurenl=False).get_tokens(printable(program_in(program)))
    runs = groupby(
        tokens, lambda token: next((name for kind, name in _CLASSES.items() if token[0] in kind), "")
    )
    return [(name, "".join(text for _, text in run)) for name, run in runs]
