"""Reads plain text, and the underlined headings and drawn tables that reStructuredText shares with it."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from livingarena.engine.subjects.documents.blocks import Block, Content, Omission, refusal
from livingarena.engine.subjects.documents.contents import CONTENTS, contents_lines

_UNDERLINE = re.compile(r"([=\-~^\"'`#*+_:.])\1{2,}")
_TABLE_RULE = re.compile(r"\s*(?:[|+][-=:|+ ]{3,}|(?:[-=]{2,}[ |+]+)+[-=]{2,})")


def decoded(data: bytes) -> str:
    """The text of a UTF-8 file, with one kind of line ending."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise refusal("is not UTF-8 text", "Save it again with UTF-8 as its encoding.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_plain(data: bytes) -> Content:
    content, headings = Content(), Headings()
    lines = [line.rstrip() for line in decoded(data).split("\n")]
    if listed := contents_lines(lines):
        content.omissions.append(Omission(CONTENTS, f"from line {min(listed) + 1}"))
        lines = ["" if index in listed else line for index, line in enumerate(lines)]
    for number, paragraph in paragraphs(lines):
        heading, rest = headings.split(paragraph)
        if heading:
            content.blocks.append(heading)
        place = f"line {number + len(paragraph) - len(rest)}"
        content.blocks += (block._replace(place=place) for block in text_blocks(rest))
    return content


def paragraphs(lines: Sequence[str]) -> Iterator[tuple[int, Sequence[str]]]:
    """Each run of lines that are not empty, with the number of its first line."""
    start = 0
    for end, line in enumerate([*lines, ""]):
        if not line:
            if end > start:
                yield start + 1, lines[start:end]
            start = end + 1


class Headings:
    """Recognises underlined headings.

    Each new style of underline is one level deeper than the earlier ones.
    """

    def __init__(self) -> None:
        self._levels: dict[tuple[str, bool], int] = {}

    def split(self, lines: Sequence[str]) -> tuple[Block | None, Sequence[str]]:
        """The heading with which a paragraph starts, if any, and the paragraph's other lines."""
        overlined = len(lines) > 2 and lines[0] == lines[2] and bool(_UNDERLINE.fullmatch(lines[0]))
        title, underline, *rest = (*lines[1:], "") if overlined else (*lines, "", "")
        is_underlined = _UNDERLINE.fullmatch(underline) and len(underline) * 2 >= len(title.strip())
        # A table's header has gaps between its columns, and may be underlined too.
        if not is_underlined or not re.search(r"\w", title) or "   " in title.strip()[8:]:
            return None, lines
        level = self._levels.setdefault((underline[0], overlined), len(self._levels) + 1)
        return Block(title.strip(), level), [line for line in rest if line]


def text_blocks(lines: Sequence[str]) -> Iterator[Block]:
    """One block for a paragraph, or one for each row if the lines draw a table."""
    lines = dedent("\n".join(lines)).split("\n")
    rules = [index for index, line in enumerate(lines[:8]) if index and _TABLE_RULE.fullmatch(line)]
    if not rules:
        if lines[0] and not (len(lines) == 1 and _UNDERLINE.fullmatch(lines[0])):
            yield Block("\n".join(lines))
        return
    end = next((index for index in rules if "=" in lines[index]), rules[0]) + 1
    header = "\n".join(lines[:end])
    is_boxed = any(line.startswith("+-") for line in lines[end:-1])
    rows: list[list[str]] = [[]]
    for line in lines[end:]:
        if _TABLE_RULE.fullmatch(line):
            rows.append([])
        elif is_boxed or line.startswith("  "):
            rows[-1].append(line)
        else:
            rows.append([line])
    first, *others = ["\n".join(row) for row in rows if row] or [""]
    yield Block(f"{header}\n{first}".rstrip())
    yield from (Block(row, tight=True, lead=header) for row in others)
