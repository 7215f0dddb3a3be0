"""A model's text as lines: code highlighted, formulas readable. It is never read as markup."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from pygments.token import Token
from textual.content import Content
from textual.highlight import HighlightTheme, highlight

from livingarena.tui.widgets import safe
from livingarena.tui.widgets.markdown_table import TABLE, drawn_table
from livingarena.tui.widgets.maths import MATHS, readable, symbols

Kind = Literal["prose", "plain"]
_HEAD, _TAIL = 8000, 4000
_FENCE = re.compile(r"^ {0,8}```([\w+#.-]{0,20})[^\n`]*\n(.*?)(?:^ {0,8}```[ \t]*$\n?|\Z)", re.DOTALL | re.M)
_CODE = re.compile(r"(`[^`\n]{1,300}`)")
_BOLD = re.compile(r"(?<![\w*)\]])\*\*(?=[^\s*])(.{1,300}?)(?<=[^\s*])\*\*(?![\w*(])|^#{2,4} (.+)")
_DISPLAY = re.compile(r"^ *(\$\$|\\\[) *\n(.{1,2000}?)\n *(\$\$|\\\]) *$", re.DOTALL | re.M)


class _Colours(HighlightTheme):
    STYLES = {
        Token.Comment: "$muted italic",
        Token.Keyword: "$accent",
        Token.Operator.Word: "$accent",
        Token.Name.Builtin: "$primary",
        Token.Name.Function: "$primary",
        Token.Name.Class: "$primary bold",
        Token.Literal.Number: "$warning",
        Token.Literal.String: "$success",
    }


def warm_up() -> None:
    """Loads the LaTeX symbols and the code highlighter, so that their first use does not delay the screen.

    Call it on another thread.
    """
    symbols()
    highlight("pass", language="python")


def abridged(text: str) -> str:
    """The start and the end of a very long text, since the final answer is at its end."""
    if (over := len(text) - _HEAD - _TAIL) < 200:
        return text
    return (
        f"{text[:_HEAD]}\n\n[{over:,} characters are left out here; a copy has them all]\n\n{text[-_TAIL:]}"
    )


def lines(text: str, kind: Kind, width: int) -> Iterator[Content]:
    """Yields a model's text as styled lines that are wrapped to `width`.

    Each paragraph's layout is cached, so when a text grows only its last paragraph is laid out again.
    """
    text, at = safe.plain(abridged(text)).strip("\n"), 0
    for fence in _FENCE.finditer(text) if kind == "prose" else ():
        yield from _paragraphs(text[at : fence.start()], kind, width)
        yield from _code(fence[2].rstrip("\n"), fence[1].lower() or "text", width)
        at = fence.end()
    yield from _paragraphs(text[at:], kind, width)


def first_line(text: str) -> Content:
    """Returns the start of a model's text as one unstyled line, for a row of a list."""
    return _paragraph(safe.line(re.sub(r"```\w*", " ", text[:600]), limit=300).plain).without_spans


def _paragraphs(text: str, kind: Kind, width: int) -> Iterator[Content]:
    if kind == "prose":
        text = _DISPLAY.sub(lambda found: f"  {found[1]}{' '.join(found[2].split())}{found[3]}", text)
    for index, part in enumerate(TABLE.split(text) if kind == "prose" and "|" in text else [text]):
        if index % 2:
            yield from _table(part, width)
        elif part:
            for paragraph in part.removesuffix("\n").split("\n"):
                yield from _wrapped(paragraph, kind, width)


@lru_cache(64)
def _table(text: str, width: int) -> list[Content]:
    return drawn_table(text, width, _paragraph) or [
        line for row in text.splitlines() for line in _wrapped(row, "plain", width)
    ]


@lru_cache(2048)
def _wrapped(paragraph: str, kind: Kind, width: int) -> list[Content]:
    content = _paragraph(paragraph) if kind == "prose" else Content(paragraph)
    return [content] if content.cell_length <= width else content.wrap(width)


@lru_cache(64)
def _code(code: str, language: str, width: int) -> list[Content]:
    bar = Content.styled("│ ", "$line")
    coloured = highlight(code, language=language, theme=_Colours)
    return [bar + part for line in coloured.split("\n") for part in line.fold(width - 2)]


def _paragraph(text: str) -> Content:
    if text.startswith("    ") and not re.match(r" *(?:[-*$]|\d+\.|\\[\[(])", text):
        return Content(text)
    parts = [
        Content.styled(part[1:-1], "$accent") if index % 2 else _formulas(part)
        for index, part in enumerate(_CODE.split(text))
    ]
    whole = Content().join(parts)
    code = [span for span in whole.spans if span.style == "$accent"]
    for found in reversed(list(_BOLD.finditer(whole.plain))):
        start, end = found.span(found.lastindex or 0)
        if not any(span.start <= edge < span.end for span in code for edge in (found.start(), end)):
            whole = whole[: found.start()] + whole[start:end].stylize("bold") + whole[found.end() :]
    return whole


def _formulas(text: str) -> Content:
    parts: list[str | tuple[str, str]] = []
    at = 0
    for found in MATHS.finditer(text):
        if formula := readable(found):
            parts += text[at : found.start()], (formula, "italic")
            at = found.end()
    return Content.assemble(*parts, text[at:])
