"""Checks whether a bot retrieved the quote that proves a question's answer. No model is called."""

import re
import unicodedata
from collections.abc import Sequence

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words. Each of their characters counts as a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_RUN = 4
"""The number of consecutive words that are taken to come from the quote, and not to match by chance."""
_WITH_GOLD, _WITHOUT_GOLD = 0.25, 0.75
"""The share of the quote's word sequences that must be found, if the gold answer is in the
quote and if not.
"""


def was_retrieved(quote: str, gold: str, contexts: Sequence[str]) -> bool:
    """Whether the retrieved contexts hold the part of the quote that answers the question.

    A bot's chunks may cut sentences, and may differ in punctuation and spacing. So only words are compared,
    and a part of the quote is enough if the gold answer is in that part.
    """
    quoted, answer, texts = _words(quote), _words(gold), [_words(context) for context in contexts]
    if any(quoted in text for text in texts):
        return True
    words = quoted.split()
    runs = [f" {' '.join(words[at : at + _RUN])} " for at in range(len(words) - _RUN + 1)]

    def share(among: Sequence[str]) -> float:
        found = [run for run in runs if any(run in text for text in among)]
        return len(found) / len(runs) if runs else 0

    if not answer.strip() or answer not in quoted:
        return share(texts) >= _WITHOUT_GOLD
    before, _, after = (part.split() for part in quoted.partition(answer))
    in_place = (f" {' '.join(before[-2:])}{answer}", f"{answer}{' '.join(after[:2])} ")
    # If a chunk ends right beside the gold answer, two of the quote's words on one side are enough.
    neighbours = [text for text, side in zip(in_place, (before, after), strict=True) if len(side) > 1]
    holding = [text for text in texts if answer in text]
    return share(holding) >= _WITH_GOLD or any(near in text for near in neighbours for text in holding)


def _words(text: str) -> str:
    """Returns the words of a text in lower case, with one space before and after each."""
    return f" {' '.join(_WORD.findall(unicodedata.normalize('NFKC', text).casefold()))} "
