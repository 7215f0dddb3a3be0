"""Helpers for text: reading and writing files, making untrusted text safe, and formatting amounts."""

import difflib
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from livingarena.engine.errors import ArenaError, file_error

MAX_FILE_BYTES = 1_000_000
MAX_SHOWN = 20_000
_GAP = " […] "

# Control characters, lone surrogates, and the marks that change the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Reads a user's UTF-8 file, with or without a byte order mark. Raises `ArenaError` if it cannot."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise file_error("read", path, error) from None
    except UnicodeDecodeError:
        raise ArenaError(f"{path} is not UTF-8 text.", "Save it again with UTF-8 as its encoding.") from None
    if len(text) > limit:
        raise ArenaError(
            f"{path} is over the limit of {limit:,} characters.", "Check that it is the right file."
        )
    return text


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Opens a temporary file for writing, which replaces `path` only if the block ends without an error."""
    part = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with part.open("w", encoding="utf-8", newline="") as out:
            yield out
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def storable(text: str) -> str:
    """Makes text valid for UTF-8: joins surrogate pairs that a stream split, and replaces lone halves."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def clip(text: str, limit: int) -> str:
    """Shortens text to `limit` characters, with an ellipsis at the end."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clip_middle(text: str, limit: int) -> str:
    """Shortens text by cutting out its middle.

    Most of what is kept is the end, where a reply has its answer.
    """
    if len(text) <= limit:
        return text
    room = limit - len(_GAP)
    if room <= 0:
        return text[len(text) - limit :]
    start = room // 4
    return text[:start] + _GAP + text[start - room :]


def printable(text: str, limit: int = MAX_SHOWN) -> str:
    """Replaces the characters that could control a terminal, and cuts the middle out of a long text.

    The end is kept because a reply has its answer there. The result must still be shown as plain content,
    never as markup.
    """
    return _UNPRINTABLE.sub("\ufffd", clip_middle(text, limit).replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """Returns text as one printable line of at most `limit` characters."""
    return printable(clip(" ".join(text[: limit * 4].split()), limit), limit)


def last_line(reply: str) -> str:
    return reply.strip().rpartition("\n")[2]


def guess(word: str, choices: Iterable[str]) -> str:
    """Returns 'Did you mean "x"? ' for the choice closest to a mistyped word, or "" if none is close."""
    folded = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), folded, n=1)
    return f'Did you mean "{folded[close[0]]}"? ' if close else ""


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("ch") else "s")


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, as in "1 match" or "1,200 matches"."""
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def dollars(usd: float) -> str:
    if usd == float("inf"):
        return "no limit"
    return f"${usd:,.2f}" if usd == 0 or usd >= 0.1 else f"${usd:.4f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def megabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def day(at: float) -> str:
    """Formats a Unix time as a date in UTC, such as 2027-01-04."""
    return time.strftime("%Y-%m-%d", time.gmtime(at))
