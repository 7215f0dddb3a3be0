"""Garbage collection in steps that are short enough for a key not to wait."""

import gc
import time

FULL_SECONDS = 60.0
"""The time between two full collections."""
SLOW_SECONDS = 0.03
"""A full collection that takes longer than this leaves its survivors out of the later ones."""


class GarbageCollector:
    """Collects garbage on the screen's clock. A collection stops every thread until it ends.

    Python starts a collection when the number of objects has grown. While replies stream, objects are
    replaced and their number hardly grows, so the collections would be rare and long.
    """

    def __init__(self) -> None:
        self._full_at = time.monotonic()

    def tick(self) -> None:
        """Collects the objects made since the last tick, and now and then all objects."""
        if time.monotonic() < self._full_at + FULL_SECONDS:
            gc.collect(1)
            return
        self._full_at, began = time.monotonic(), time.thread_time()
        gc.collect()
        if time.thread_time() - began > SLOW_SECONDS:
            self.exempt_all()

    def exempt_all(self) -> None:
        """Leaves every existing object out of collections, since walking a large session takes too long.

        The objects are still freed when nothing refers to them. Only a cycle has to wait for `close`.
        """
        gc.freeze()

    def close(self) -> None:
        """Lets the exempt objects be collected again."""
        gc.unfreeze()
