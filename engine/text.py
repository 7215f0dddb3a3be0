"""Text that we did not write: reading and writing its files, and making it safe to store and to show."""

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

# Controls, half surrogate pairs, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A file that a person wrote, with or without a byte order mark."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise file_error("read", path, error) from None
    except UnicodeDecodeError:
        raise ArenaError(f"{path} is not UTF-8 text.", "Save it again with UTF-8 as its encoding.") from None
    if len(text) > limit:
        raise ArenaError(f"{path} is over the limit of {limit:,} characters.", "Is it the right file?")
    return text


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of the old one only once it is whole."""
    part = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with part.open("w", encoding="utf-8", newline="") as out:
            yield out
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def storable(text: str) -> str:
    """Joins surrogate pairs that a stream split and replaces lone halves, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clip_middle(text: str, limit: int) -> str:
    """Keeps a short start and mostly the end, where a reply has its answer."""
    if len(text) <= limit:
        return text
    room = limit - len(_GAP)
    if room <= 0:
        return text[len(text) - limit :]
    start = room // 4
    return text[:start] + _GAP + text[start - room :]


def printable(text: str, limit: int = MAX_SHOWN) -> str:
    """Text that cannot drive a terminal. It must still be passed as plain content, never as markup.

    A long one loses its middle, since it may be a reply, whose answer is at the end.
    """
    return _UNPRINTABLE.sub("\ufffd", clip_middle(text, limit).replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    return printable(clip(" ".join(text[: limit * 4].split()), limit), limit)


def last_line(reply: str) -> str:
    return reply.strip().rpartition("\n")[2]


def guess(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, if any is close."""
    folded = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), folded, n=1)
    return f'Did you mean "{folded[close[0]]}"? ' if close else ""


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("ch") else "s")


def counted(number: int, noun: str) -> str:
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
    """The date in UTC."""
    return time.strftime("%Y-%m-%d", time.gmtime(at))
