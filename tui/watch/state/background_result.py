"""Computes figures on another thread when they would take too long on the thread that draws."""

import asyncio
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from livingarena.tui.shell.background import in_background
from livingarena.tui.watch.state.playhead import Scene

_T = TypeVar("_T")
_REST = 4
"""During play, the pause after a job as a multiple of its duration, which leaves the engine its time."""


class BackgroundResult(Generic[_T]):
    """The latest result of some work on another thread, one job at a time. Call `get` at each drawing."""

    def __init__(self) -> None:
        self._value: _T | None = None
        self._made_for: tuple[object, object] | None = None
        self._work: tuple[tuple[object, object], asyncio.Task[_T]] | None = None
        self._rest_until = 0.0

    @property
    def stamp(self) -> object:
        """The value that identifies the version of the data from which the latest result was computed."""
        return self._made_for and self._made_for[1]

    def get(
        self, scene: Scene, stamp: object, prepare: Callable[[], Callable[[], _T]], terms: object = None
    ) -> _T | None:
        """Returns the result for the data's current version, `stamp`, and starts computing it if needed.

        Meanwhile it returns the previous result, or None if `terms` has changed since. `terms` is any value,
        such as a filter, whose change makes an old result unfit to show. `prepare` copies the data that the
        job needs, and returns the job. An exception in the job is raised here.
        """
        if self._work and self._work[1].done():
            (self._made_for, work), self._work, self._value = self._work, None, None
            self._value = work.result()
        usable = self._made_for is not None and self._made_for[0] == terms
        resting = (
            usable and (scene.moving or scene.session_feed.going) and time.monotonic() < self._rest_until
        )
        if self._made_for != (terms, stamp) and scene.settled and not (self._work or resting):
            self._work = (terms, stamp), asyncio.create_task(in_background(self._timed, prepare()))
        return self._value if usable else None

    def _timed(self, work: Callable[[], _T]) -> _T:
        began = time.thread_time()
        value = work()
        self._rest_until = time.monotonic() + max(0.5, _REST * (time.thread_time() - began))
        return value
