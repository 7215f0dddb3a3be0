"""Gives the app's thread priority over the engine's, so that the screen stays responsive.

The app calls `claim` when it has work and `release` when it is done. Meanwhile `give_way` pauses the engine.
"""

import threading
import time

LONGEST_CLAIM = 0.15
"""Seconds after which the app's claim expires, so that a stuck screen cannot stall the engine."""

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
    """Pauses the calling thread while the app's thread has work.

    Call it often, from any thread but the app's. It costs almost nothing while there is no claim.
    """
    if not _free.is_set() and (left := _until - time.monotonic()) > 0:
        _free.wait(left)
