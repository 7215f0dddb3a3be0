"""Passages, the pieces of documents from which askers write questions, and the search for a quote in one."""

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
    """A piece of a document that makes sense alone."""

    number: int
    """The passage's number in its session, from 1."""
    document: str
    place: str
    """The passage's page, heading or line."""
    dimension: str
    """The dimension (topic) under which the passage is given to askers."""
    text: str

    @property
    def source(self) -> str:
        return f"{self.document}, {self.place}"


def folded(text: str) -> str:
    """Normalises a text's case, spacing, hyphens and Unicode form for matching.

    A space between digits stays.
    """
    text = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)
    return _HYPHEN.sub("", _SPACING.sub(lambda found: " " if found[1] else "", text))


def quoted_words(quote: str) -> str:
    """Returns a quote in the form in which it is looked for in a `folded` text."""
    return folded(quote).strip(_AROUND)


def find_quote(quote: str, text: str) -> range | None:
    """Returns where a quote stands in the `folded` text, or None if it is not there.

    A quote may not begin or end inside a number, so "5 days" is not found in "25 days".
    """
    wanted, text = quoted_words(quote), folded(text)
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        end = start + len(wanted)
        cuts_first = wanted[0].isdigit() and _NUMBER_BEFORE.search(text, max(start - 2, 0), start)
        if not (cuts_first or (wanted[-1].isdigit() and _NUMBER_AFTER.match(text, end))):
            return range(start, end)
        start = text.find(wanted, start + 1)
    return None
