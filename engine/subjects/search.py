"""Full-text search over passages, with SQLite's FTS5 in memory."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from weakref import finalize

from livingarena.engine.subjects.passages import Passage

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean, whose words are not told apart by spaces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_TERM = re.compile(r"[^\s\x00-/:-@\[-`{-\x7f]+")
"""Matches a run with no space and no ASCII punctuation, which can safely be quoted in a query."""
# The vowel signs of Indian scripts are marks, at which the tokenizer would otherwise cut a word.
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
_MOST_TERMS = 200


class PassageIndex:
    """Ranks passages against a query by BM25. The index is built at the first search."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages

    def matches(self, query: str) -> Iterator[Passage]:
        """The passages that share a word with the query, best first. The query is plain text."""
        terms = list(dict.fromkeys(_TERM.findall(_spaced(query).lower())))[:_MOST_TERMS]
        if not terms:
            return
        ranked = "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY bm25(passages), rowid"
        for (position,) in self._db.execute(ranked, [" OR ".join(f'"{term}"' for term in terms)]):
            yield self._passages[position]

    def best(
        self, query: str, count: int, beside: Sequence[Passage] = (), elsewhere: bool = False
    ) -> list[Passage]:
        """Returns the best matches for a query, with no text twice and none that a passage of `beside` has.

        With `elsewhere`, the whole documents of `beside` are left out.
        """
        texts = {passage.text for passage in beside}
        documents = {passage.document for passage in beside} if elsewhere else set()
        found: list[Passage] = []
        for passage in self.matches(query):
            if passage.text not in texts and passage.document not in documents:
                texts.add(passage.text)
                found.append(passage)
                if len(found) == count:
                    break
        return found

    @cached_property
    def _db(self) -> sqlite3.Connection:
        # One thread uses it at a time, but another may be the one to free it.
        db = sqlite3.connect(":memory:", check_same_thread=False)
        finalize(self, db.close)
        db.execute(f'CREATE VIRTUAL TABLE passages USING fts5(text, content="", tokenize="{_TOKENIZER}")')
        rows = ((position, _spaced(passage.text)) for position, passage in enumerate(self._passages))
        db.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", rows)
        db.commit()
        return db


def _spaced(text: str) -> str:
    """Rewrites each run of a script without spaces as overlapping pairs of characters, for the tokenizer."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][at : at + 2] for at in range(max(len(run[0]) - 1, 1)))} "

    return _UNSPACED.sub(pairs, unicodedata.normalize("NFKC", text))
