"""Passages: the pieces of documents that askers are dealt, and finding a quote in one."""

import re
import unicodedata
from typing import NamedTuple

# Forms that Unicode's own normalisation keeps apart, and characters that do not show.
_PLAIN = str.maketrans("‘’‚‛“”„‟‐‒–—−", "''''\"\"\"\"-----", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_SPACING = re.compile(r"(?<=\d)(\s)\s*(?=\d)|\s+")
_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")
_AROUND = "\"'.,;:。、「」『』"
_NUMBER_BEFORE, _NUMBER_AFTER = re.compile(r"\d[.,]?$"), re.compile(r"[.,]?\d")


class Passage(NamedTuple):
    number: int
    """From 1."""
    document: str
    place: str
    """Its page, heading or line."""
    dimension: str
    """The one for which it is dealt."""
    text: str

    @property
    def source(self) -> str:
        return f"{self.document}, {self.place}"


def folded(text: str) -> str:
    """Without its case, spacing, hyphenation and Unicode form. A space between digits stays."""
    text = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)
    return _HYPHEN.sub("", _SPACING.sub(lambda found: " " if found[1] else "", text))


def quoted_words(quote: str) -> str:
    """A quote as it is looked for in a `folded` text."""
    return folded(quote).strip(_AROUND)


def find_quote(quote: str, text: str) -> range | None:
    """Where it stands in the folded text. It may not begin or end inside a number, as 5 does in 25."""
    wanted, text = quoted_words(quote), folded(text)
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        end = start + len(wanted)
        cuts_first = wanted[0].isdigit() and _NUMBER_BEFORE.search(text, max(start - 2, 0), start)
        if not (cuts_first or (wanted[-1].isdigit() and _NUMBER_AFTER.match(text, end))):
            return range(start, end)
        start = text.find(wanted, start + 1)
    return None
