"""When one question repeats another."""

import hashlib
import re
import unicodedata

_NOT_LETTERS_OR_DIGITS = re.compile(r"[\W_]+")


def fingerprint(question: str, gold: str) -> int:
    """Equal for the same gold answer, and the same letters and digits in the same order, in any case."""
    letters = _NOT_LETTERS_OR_DIGITS.sub("", unicodedata.normalize("NFKC", question).casefold())
    both = f"{letters} {unicodedata.normalize('NFC', gold).strip()}"
    # Signed, so that SQLite can hold it.
    return int.from_bytes(hashlib.blake2b(both.encode(), digest_size=8).digest(), signed=True)
