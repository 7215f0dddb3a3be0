"""Gives the thread that draws the screen priority over the engine's thread.

The event loop claims priority whenever it has work, and the engine then waits in `ui_priority.give_way`.
Measure any change with `benchmarks/app.py`, with and without `--no-priority`.
"""

import asyncio
import selectors

from livingarena.engine import ui_priority


class _ClaimingSelector(selectors.DefaultSelector):
    """An event loop's selector that holds priority for the screen, except while the loop is idle.

    The loop calls `select` between its turns, with a timeout of 0 if more work is waiting.
    """

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout != 0:
            ui_priority.release()
        try:
            return super().select(timeout)
        finally:
            ui_priority.claim()


def screen_loop() -> asyncio.AbstractEventLoop:
    return asyncio.SelectorEventLoop(_ClaimingSelector())
