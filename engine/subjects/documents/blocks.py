"""Blocks: the headings, paragraphs and table rows that every format is read into before it is cut."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from livingarena.engine.errors import ArenaError

# Unicode reserves these two characters for a program's own use.
NOTE_MARK = re.compile("\ufdd0(\\d{1,9})\ufdd1")
"""Matches the placeholder at which a block's text cites a footnote. It holds the footnote's index."""
SAVE_AGAIN = "Save or export it again, or move it out of the documents."


class Block(NamedTuple):
    """One heading, paragraph, list item or table row of a document."""

    text: str
    level: int = 0
    """A heading's depth, from 1. It is 0 for all other text."""
    tight: bool = False
    """Whether the block follows the one before with no empty line, as a table's row or a list's item does."""
    lead: str = ""
    """The text that must come first if a passage starts here, such as a table's header rows."""
    place: str = ""
    """The block's page, slide or line, if the format has them."""
    turns: tuple[tuple[int, str], ...] = ()
    """The page breaks inside a paragraph: the offset at which each later page starts, and its place."""
    fresh: bool = False
    """Whether a new passage must start here, as on a new slide."""


class Omission(NamedTuple):
    """A part of a document that was left out. The fields are those of `Skipped`."""

    reason: str
    part: str = ""
    unread: bool = False


@dataclass
class Content:
    """Everything that a reader found in one document."""

    title: str = ""
    blocks: list[Block] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)

    def add_note(self, text: str) -> str:
        """Keeps a footnote, and returns the mark that cites it."""
        self.notes.append(text)
        return f"\ufdd0{len(self.notes) - 1}\ufdd1"


def refusal(problem: str, remedy: str = SAVE_AGAIN) -> ArenaError:
    """The error for a document that cannot be read. The caller puts the file's name before it."""
    return ArenaError(f"{problem}.", remedy)


def raised(text: str) -> str:
    """Writes a superscript so that it cannot run into the number before it."""
    text = text.strip()
    if not text or text in ("st", "nd", "rd", "th", "®", "™", "©") or NOTE_MARK.fullmatch(text):
        return text
    return f"^{text}" if re.fullmatch(r"[-−–+]?\w+|[*†‡]+|\[.*\]|\(.*\)", text) else f"^({text})"


def numbered(noun: str, numbers: list[int]) -> str:
    """Lists page or slide numbers in ranges, as in "pages 2–4, 9"."""
    present = set(numbers)
    starts = [number for number in sorted(present) if number - 1 not in present]
    ends = [number for number in sorted(present) if number + 1 not in present]
    spans = [
        str(start) if start == end else f"{start}–{end}" for start, end in zip(starts, ends, strict=True)
    ]
    return f"{noun}{'s' if len(present) > 1 else ''} {', '.join(spans[:12])}{', …' if spans[12:] else ''}"
