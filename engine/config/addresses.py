"""Finds API keys in the path of a URL, so that only a mask such as `[key-3fa9]` is saved or shown."""

import hashlib
import re
from functools import lru_cache
from urllib.parse import quote, unquote

_ORIGIN = re.compile(r"[^/]*//[^/]*")
_MASK = re.compile(r"\[key-[0-9a-f]{4}\]")
_KEY_FORM = re.compile(
    r"(^|[=:])(sk[-_].{6}|(pk|rk|gsk|hf|xai|nvapi|pplx|r8|fw|key|tok|token|secret)[-_](?=.*\d)\w{10}|AIza.{16})"
    r"|(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16,}")
_WORD = r"(?:[a-z]{2,}+|[A-Z][a-z]{2,}+|AI|API|GPT|LLM)"
_NAME = re.compile(rf"{_WORD}*+(\d{{1,4}}[bBo]?{_WORD}*+)?")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{5}|q[^uw]")
_ODD_CASE = re.compile(r"[a-z][A-Z](?![a-z]{3})|[A-Z]{2}[a-z]|\d[A-Z][a-z]")
_SHORTEST_KEY = 4
_SHORTEST_KEY_INSIDE_A_WORD = 8


def path_keys(url: str, key: str | None = None) -> list[str]:
    """Returns the parts of a URL's path that equal `key` or look like a key."""
    return list(_masking(url, key)[1])


def masked(url: str, key: str | None = None) -> str:
    """Returns the URL with `key`, and anything else in its path that looks like a key, replaced by masks."""
    return _masking(url, key)[0]


def has_mask(url: str) -> bool:
    return bool(_MASK.search(url))


def unmasked(url: str, key: str | None) -> str:
    """Returns the URL with `key` put back in place of its mask. The masks of other keys stay."""
    for spelling in _spellings(key):
        url = url.replace(mask(spelling), spelling)
    return url


def same_but_for_keys(first: str, second: str) -> bool:
    """Whether two masked addresses differ only in their keys, as after a key was renewed."""
    ours, theirs = first.split("/"), second.split("/")
    return len(ours) == len(theirs) and all(
        one == other or has_mask(one) or has_mask(other) for one, other in zip(ours, theirs, strict=True)
    )


@lru_cache(maxsize=1024)
def _masking(url: str, key: str | None) -> tuple[str, tuple[str, ...]]:
    """Returns the masked URL, and the keys that were found in its path."""
    origin = found[0] if (found := _ORIGIN.match(url)) else ""
    path, keys = url.removeprefix(origin), []
    for spelling in _spellings(key):
        inside = len(spelling) >= _SHORTEST_KEY_INSIDE_A_WORD
        pattern = re.escape(spelling) if inside else f"(?<=/){re.escape(spelling)}(?=/|$)"
        path, times = re.subn(pattern, mask(spelling), path)
        if times:
            keys.append(spelling)
    parts = path.split("/")
    keys += [part for part in parts if looks_like_key(unquote(_MASK.sub("", part)))]
    return origin + "/".join(mask(part) if part in keys else part for part in parts), tuple(keys)


def _spellings(key: str | None) -> set[str]:
    return {key, quote(key, safe="")} if key and len(key) >= _SHORTEST_KEY else set()


def mask(key: str) -> str:
    # Four hex digits are enough to tell two deployments apart, and too few to reveal the key.
    return f"[key-{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:4]}]"


def looks_like_key(part: str) -> bool:
    """Whether a string has a known key's form, or looks random and not like a name."""
    if _KEY_FORM.search(part) or not all(map(_reads_as_words, _LONG_RUN.findall(part))):
        return True
    # Dashes may break a random token into short runs, but a name seldom changes case so often.
    return len(part) >= 20 and len(_ODD_CASE.findall(part)) >= 3


def _reads_as_words(run: str) -> bool:
    letters = re.sub(r"\d", "", run).lower()
    vowels = sum(letter in "aeiouy" for letter in letters)
    is_hex = not letters.strip("abcdef")
    pronounceable = vowels >= 0.3 * len(letters) and not _UNPRONOUNCEABLE.search(run)
    return pronounceable and not is_hex and len(run) < 32 and bool(_NAME.fullmatch(run))
