"""Cuts a document's blocks into passages that each make sense alone.

A passage never crosses a heading. Within a section, each cut is chosen by a hash of the words that follow it
and not by the distance from the section's start, so an edit seldom moves any cut but its neighbours.
"""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from livingarena.engine.subjects.documents.blocks import NOTE_MARK, Block, Content
from livingarena.engine.subjects.documents.sentences import ends_sentence, sentence_starts
from livingarena.engine.text import clip, one_line, storable

LONGEST = 1500
"""The most characters in a passage, not counting its headings and header rows."""
_SHORTEST = 400
"""The fewest characters that a cut leaves on each side, where it has a choice."""
_LONGEST_HEADING, _LONGEST_LEAD, _LONGEST_NOTE = 200, 3000, 3000
_HAS_WORDS = re.compile(r"(?:\W*+\w){10}")
"""Matches text with at least ten letters or digits. Anything shorter is a page number or a ruled line."""
_STATES_A_VALUE = re.compile(r"[^\W\d].*(?:[:=] *\S*\d|[$€£¥] ?\d|\d ?[%€])")
_INSIDE_A_SENTENCE = (re.compile(r"\n+"), re.compile(r"[;；]\s*|[,:]\s+|[，、]"), re.compile(r"\s+"))


class Break(IntEnum):
    """The kinds of place at which a passage may start, the best first."""

    PARAGRAPH = 0
    ITEM = 1
    """A break within a table, a list or a definition."""
    SENTENCE = 2
    UNFINISHED = 3
    """A break after text that leads into what comes next, such as a sentence that ends with a colon."""
    INSIDE_A_SENTENCE = 4


class _Piece(NamedTuple):
    """The smallest part of a document, such as a sentence, from which passages are put together."""

    text: str
    """The piece's text, starting with the spacing that separates it from the piece before."""
    kind: Break
    block: Block
    offset: int


class Cut(NamedTuple):
    """A passage as it was cut from a document, before it is given its file's name and its number."""

    place: str
    text: str


def cut(content: Content) -> Iterator[Cut]:
    """Cuts a document into passages, each with its headings, header rows and footnotes."""
    notes = [clip(note, _LONGEST_NOTE) for note in content.notes]
    for headings, blocks in _sections(content.blocks):
        path = " › ".join(_after_title(content.title, headings))
        pieces = list(_pieces(blocks, notes))
        for start, end in _spans(pieces, notes):
            first = pieces[start]
            body = "".join(piece.text for piece in pieces[start:end]).lstrip("\n").rstrip()
            body = body.lstrip() if first.offset else body
            if not (re.search(r"\w", body) and _HAS_WORDS.match(f"{path} {body}")):
                continue
            if first.block.lead:
                body = f"{clip(first.block.lead, _LONGEST_LEAD)}\n{body}"
            text = _with_notes(f"{path}\n\n{body}" if path else body, notes)
            yield Cut(storable(_place(first, pieces[end - 1], headings)), storable(text))


def _after_title(title: str, headings: Sequence[str]) -> Sequence[str]:
    title = one_line(title, _LONGEST_HEADING)
    repeated = headings and title.casefold() == headings[0].casefold()
    return [title, *headings] if title and not repeated else headings


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[list[str], list[Block]]]:
    """Yields each run of body text, with the path of headings above it."""
    path: list[Block] = []
    body: list[Block] = []
    for block, following in pairwise([*blocks, Block("", level=1)]):
        if body and (block.level or block.fresh):
            yield _texts(path), body
            body = []
        if not block.level:
            body.append(block)
            continue
        path = [heading for heading in path if heading.level < block.level]
        has_nothing_below = 0 < following.level <= block.level
        if len(block.text) > _LONGEST_HEADING or (has_nothing_below and _is_statement(block.text)):
            body.append(block)
        elif block.text:
            path.append(block)
    if body:
        yield _texts(path), body


def _is_statement(heading: str) -> bool:
    return heading.endswith((".", "。")) or len(heading.split()) > 8 or bool(_STATES_A_VALUE.search(heading))


def _texts(headings: Sequence[Block]) -> list[str]:
    return [" ".join(heading.text.split()) for heading in headings]


def _size(text: str, notes: Sequence[str]) -> int:
    cited = {int(index) for index in NOTE_MARK.findall(text)} if notes else ()
    return len(text) + sum(len(notes[index]) for index in cited if index < len(notes))


def _pieces(blocks: Sequence[Block], notes: Sequence[str]) -> Iterator[_Piece]:
    before = ""
    for block in blocks:
        kind = Break.ITEM if block.tight or block.lead else Break.PARAGRAPH
        # The halves of a sentence may be set apart by a formula, an example or a change of column.
        goes_on = not block.tight and not ends_sentence(before) and not before.endswith("|")
        if goes_on or before.endswith((":", "：")):
            kind = Break.UNFINISHED
        gap, before = "\n" if block.tight else "\n\n", block.text
        is_whole = block.tight and _size(block.text, notes) <= LONGEST - _SHORTEST
        starts = [] if is_whole else sentence_starts(block.text)
        for start, end in pairwise([0, *starts, len(block.text)]):
            for offset, text in _within_limit(block.text[start:end], start):
                yield _Piece(gap + text, kind, block, offset)
                gap, kind = "", Break.INSIDE_A_SENTENCE
            kind = Break.SENTENCE


def _within_limit(text: str, offset: int, depth: int = 0) -> Iterator[tuple[int, str]]:
    """Splits a sentence that is too long for a passage at its lines, or else its clauses or words."""
    if len(text) <= LONGEST - 2:
        yield offset, text
    elif depth == len(_INSIDE_A_SENTENCE):
        yield from ((offset + at, text[at : at + LONGEST - 2]) for at in range(0, len(text), LONGEST - 2))
    else:
        starts = (found.end() for found in _INSIDE_A_SENTENCE[depth].finditer(text))
        for start, end in pairwise([0, *starts, len(text)]):
            yield from _within_limit(text[start:end], offset + start, depth + 1)


def _spans(pieces: Sequence[_Piece], notes: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yields the start and end index of each passage among the pieces.

    The run of pieces is split in two at its best break, repeatedly, until each part fits in a passage.
    """
    at = [0, *accumulate(_size(piece.text, notes) for piece in pieces)]
    if at[-1] <= LONGEST:
        yield 0, len(pieces)
        return
    # The kind of break decides, and the hash settles a tie.
    ranks = [piece.kind << 32 | zlib.crc32(_opening(piece.text)) for piece in pieces]
    waiting = [(0, len(pieces))]
    while waiting:
        start, end = waiting.pop()
        if at[end] - at[start] <= LONGEST or end - start == 1:
            yield start, end
            continue
        low = bisect_left(at, at[start] + _SHORTEST, start + 1, end)
        high = bisect_right(at, at[end] - _SHORTEST, start + 1, end)
        # A short passage is better than half a sentence.
        if low >= high or min(ranks[low:high]) >> 32 > Break.SENTENCE >= min(ranks[start + 1 : end]) >> 32:
            low, high = start + 1, end
        best = min(ranks[low:high])
        # Where the same words recur, the middle one keeps the work from growing quadratically.
        ties = ranks[low:high].count(best)
        middle = ranks.index(best, low, high)
        for _ in range(ties // 2):
            middle = ranks.index(best, middle + 1, high)
        waiting += [(middle, end), (start, middle)]


def _opening(text: str) -> bytes:
    """The first words of a piece, without the line breaks and note numbers that other edits move."""
    return "".join(NOTE_MARK.sub("", text[:120]).split())[:48].encode(errors="replace")


def _with_notes(text: str, notes: Sequence[str]) -> str:
    """Appends the footnotes that a passage cites, numbered from 1 within that passage."""
    numbers: dict[int, int] = {}

    def cite(mark: re.Match[str]) -> str:
        index = int(mark[1])
        return f"[^{numbers.setdefault(index, len(numbers) + 1)}]" if index < len(notes) else ""

    text = NOTE_MARK.sub(cite, text)
    listed = "\n".join(f"[^{number}]: {NOTE_MARK.sub('', notes[index])}" for index, number in numbers.items())
    return f"{text}\n\n{listed}" if listed else text


def _place(first: _Piece, last: _Piece, headings: Sequence[str]) -> str:
    """Describes where a passage is in its document: by page or slide, else by heading, else by line."""
    start, end = _place_at(first.block, first.offset), _place_at(last.block, last.offset + len(last.text) - 3)
    if start.startswith(("page", "slide")):
        noun, number = start.split()
        return start if end in (start, "") else f"{noun}s {number}–{end.split()[1]}"
    named = " › ".join(one_line(NOTE_MARK.sub("", heading), 60) for heading in headings[-2:])
    if not named and start:
        lines_before = first.block.text.count("\n", 0, first.offset)
        return f"line {int(start.split()[1]) + lines_before}"
    return named or "its start"


def _place_at(block: Block, offset: int) -> str:
    turned = bisect_right(block.turns, offset, key=lambda turn: turn[0])
    return block.turns[turned - 1][1] if turned else block.place
