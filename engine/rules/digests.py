"""The digests by which a saved result records what it depends on.

Sessions store them, so never change them.
"""

import hashlib


def digest(text: str) -> int:
    """Returns a 64-bit hash of a text. The number is signed, so that SQLite can hold it."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def grading_basis(reply: int, gold_digest: int, panel: int, occasion: str = "") -> int:
    """Returns a digest of what a grading vote depends on: the reply, the gold answer and the panel.

    A non-empty `occasion` gives another digest, which keeps a second opinion apart from the saved votes.
    """
    return digest(f"{reply} {gold_digest} {panel} {occasion}")


def version_label(version: str) -> str:
    """Returns eight hex digits that identify a saved version in exports."""
    return f"{digest(version) % 16**8:08x}"
