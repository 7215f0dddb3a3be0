"""Building blocks of Markdown, which escape any text so that it shows as it is written."""

import re
from collections.abc import Container, Iterable, Sequence

from livingarena.engine.text import one_line

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
# Backslashes do not stop GitHub from making links, mentions and emoji of these; a word joiner does.
_LINKED = re.compile(r"[@#](?=\w)|:(?=//|[\w+-]+:)|(?<=www)\.|\bGH-(?=\d)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d+(?=[.)] )|(?=[#+=-]))")


def text(plain: str) -> str:
    """Escapes a text as one line of Markdown."""
    return _LINKED.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", one_line(plain, 2000)))


def paragraph(plain: str) -> str:
    """Escapes a text for the start of a line, where it could otherwise begin a list or a heading."""
    return _BLOCK_START.sub(r"\1\\", text(plain))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(item)}" for item in items)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: Container[int] = (0,)) -> str:
    """Returns a table whose `left` columns are aligned left, or an empty string if there are no rows."""
    top, *body = (f"| {' | '.join(map(text, row))} |" for row in (header, *rows))
    rule = "".join("|:--" if at in left else "|--:" for at in range(len(header))) + "|"
    return "\n".join((top, rule, *body)) if body else ""


def joined(*blocks: str) -> str:
    """Joins the blocks that are not empty, with a blank line between each two."""
    return "\n\n".join(filter(None, blocks))


def folded(title: str, *blocks: str) -> str:
    """Returns a section that shows only its title until it is opened. The title is not escaped."""
    body = joined(*blocks)
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""
