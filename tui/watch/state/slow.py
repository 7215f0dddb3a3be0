"""Figures that take too long for the thread that draws."""

import asyncio
import sys
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from livingarena.engine.ui_priority import give_way
from livingarena.tui.shell.background import in_background
from livingarena.tui.watch.state.playhead import Scene

_T = TypeVar("_T")
_REST = 4
"""While play goes on, the work rests so many times as long as it took, to leave the engine its time."""


class Slow(Generic[_T]):
    """The latest result of some work. Ask at every drawing: one piece of work runs at a time."""

    def __init__(self) -> None:
        self._value: _T | None = None
        self._made: tuple[object, object] | None = None
        self._work: tuple[tuple[object, object], asyncio.Task[_T]] | None = None
        self._rested = 0.0

    @property
    def stamp(self) -> object:
        """What the latest result was worked out for."""
        return self._made and self._made[1]

    def get(
        self, scene: Scene, stamp: object, prepare: Callable[[], Callable[[], _T]], terms: object = None
    ) -> _T | None:
        """The result for `stamp`, or meanwhile the last one on the same `terms`.

        `prepare` copies what the work needs, and gives the work. What the work raised is raised here.
        """
        if self._work and self._work[1].done():
            (self._made, work), self._work, self._value = self._work, None, None
            self._value = work.result()
        will_do = self._made is not None and self._made[0] == terms
        resting = will_do and (scene.moving or scene.session_feed.going) and time.monotonic() < self._rested
        if self._made != (terms, stamp) and scene.settled and not (self._work or resting):
            self._work = (terms, stamp), asyncio.create_task(in_background(self._timed, prepare()))
        return self._value if will_do else None

    def _timed(self, work: Callable[[], _T]) -> _T:
        # At each function call, in this thread alone, so that the engine's pure code need not know of it.
        sys.setprofile(lambda *_: give_way())
        began = time.thread_time()
        value = work()
        self._rested = time.monotonic() + max(0.5, _REST * (time.thread_time() - began))
        return value
