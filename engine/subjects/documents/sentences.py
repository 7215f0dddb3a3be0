"""Finds where sentences end, in several scripts."""

import re
from collections.abc import Iterator

_CLOSERS = "(?:[\"”’'»)\\]」』）]| ?\ufdd0\\d{1,9}\ufdd1|\\^\\d{1,3}){0,4}"
_END = re.compile(f"[.!?…؟।۔։።]{_CLOSERS}\\s+|[。！？]{_CLOSERS}\\s*")
_LAST = re.compile(f"[.!?…؟।۔։።。！？]{_CLOSERS}\\s*$")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[^\W\d]\.[^\W\d]|[A-Z]|Mrs?|Ms|Dr|Prof|St|Nos?|Nr|Art|Abs|Sec|Fig|Vol|Ch|vs"
    r"|cf|ca|pp?|approx|incl|excl|max|min|bzw|ggf|vgl|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|\n *[\d.]{1,8}|\.| )\Z"
)
"""Matches before a full stop that belongs to a short form, a list's number or a row of dots."""


def sentence_starts(text: str) -> Iterator[int]:
    """Yields the offset at which each sentence but the first starts."""
    for end in _END.finditer(text):
        stop, start = end.span()
        if start == len(text) or text[start].islower():
            continue
        before = text[stop - 12 : stop] if stop >= 12 else f"\n{text[:stop]}"
        if text[stop] != "." or not _ABBREVIATION.search(before):
            yield start


def ends_sentence(text: str) -> bool:
    return bool(_LAST.search(text[-30:]))


def last_sentence(text: str) -> str:
    tail = text[-400:]
    return tail[max(sentence_starts(tail), default=0) :]
