"""Digests, by which a saved result names what it depends on. Sessions hold them, so they never change."""

import hashlib


def digest(text: str) -> int:
    """64 bits that stand for a text. The number is signed, so that SQLite can hold it."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def grading_basis(reply: int, gold_digest: int, panel: int, occasion: str = "") -> int:
    """The digest of what a vote on a question's answer depends on: the reply, the gold answer and the panel.

    An `occasion` sets apart a second opinion from the votes that are already saved.
    """
    return digest(f"{reply} {gold_digest} {panel} {occasion}")


def version_label(version: str) -> str:
    """A short name for a saved version, for exports."""
    return f"{digest(version) % 16**8:08x}"
