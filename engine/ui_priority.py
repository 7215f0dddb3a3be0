"""Lets a screen go first. Python's threads share one interpreter, and left alone they share it evenly."""

import threading
import time

LONGEST = 0.15
"""Seconds after which a claim lapses, so that a screen that is stuck holds nobody up."""

_free = threading.Event()
_free.set()
_until = 0.0


def claim() -> None:
    global _until
    if _free.is_set():
        _until = time.monotonic() + LONGEST
        _free.clear()


def release() -> None:
    _free.set()


def give_way() -> None:
    """For other threads to call often. It costs next to nothing while there is no claim."""
    if not _free.is_set() and (left := _until - time.monotonic()) > 0:
        _free.wait(left)
