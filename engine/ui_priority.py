"""Lets the app's thread go first. The app claims and releases, and the engine gives way meanwhile."""

import threading
import time

LONGEST_CLAIM = 0.15
"""Seconds after which a claim lapses, so that a screen that is stuck holds nobody up."""

_free = threading.Event()
_free.set()
_until = 0.0


def claim() -> None:
    global _until
    if _free.is_set():
        _until = time.monotonic() + LONGEST_CLAIM
        _free.clear()


def release() -> None:
    _free.set()


def give_way() -> None:
    """For any thread but the screen's to call often. It costs next to nothing while there is no claim."""
    if not _free.is_set() and (left := _until - time.monotonic()) > 0:
        _free.wait(left)
