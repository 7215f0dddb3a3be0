"""Random numbers that are the same on every run and machine."""

from hashlib import blake2b
from random import Random
from statistics import NormalDist

_NORMAL = NormalDist()


def digest(*parts: object) -> int:
    """Hashes the parts to a 52-bit number."""
    text = "\0".join(map(str, parts)).encode("utf-8", "replace")
    return int.from_bytes(blake2b(text, digest_size=8).digest()) >> 12


def uniform(*parts: object) -> float:
    return (digest(*parts) + 0.5) / 2**52


def normal(*parts: object) -> float:
    return _NORMAL.inv_cdf(uniform(*parts))


def stream(*parts: object) -> Random:
    """Returns a random generator that is seeded by the parts."""
    return Random(digest(*parts))
