"""Garbage collection in steps that are short enough for a key not to wait."""

import gc
import time

FULL_SECONDS = 60.0
"""The time between two full collections."""
COUNT_SECONDS = 5.0
"""The time between two counts of the old objects."""
MOST_OBJECTS = 100_000
"""The most old objects that a full collection is asked to walk, which takes about 50 ms."""


class GarbageCollector:
    """Collects garbage on the screen's clock. A collection stops every thread until it ends.

    Python starts a collection when the number of objects has grown. While replies stream, objects are
    replaced and their number hardly grows, so the collections would be rare and long.
    """

    def __init__(self) -> None:
        self._full_at = self._counted_at = time.monotonic()

    def tick(self) -> None:
        """Collects the objects made since the last tick, and now and then the old ones.

        If there are too many old objects to walk quickly, they are exempted instead. Few of them are garbage.
        """
        gc.collect(1)
        if (now := time.monotonic()) < self._counted_at + COUNT_SECONDS:
            return
        self._counted_at = now
        if len(gc.get_objects()) > MOST_OBJECTS:
            self.exempt_all()
        elif now >= self._full_at + FULL_SECONDS:
            self._full_at = now
            gc.collect()

    def exempt_all(self) -> None:
        """Leaves every existing object out of collections, since walking a large session takes too long.

        The objects are still freed when nothing refers to them. Only a cycle has to wait for `close`.
        """
        gc.freeze()

    def close(self) -> None:
        """Lets the exempt objects be collected again."""
        gc.unfreeze()
