"""The screen's event loop, to which other threads give way whenever it has work."""

import asyncio
import gc
import selectors
import sys

from livingarena.engine import ui_priority


class _Selector(selectors.DefaultSelector):
    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout != 0:
            ui_priority.release()
        try:
            return super().select(timeout)
        finally:
            ui_priority.claim()


def screen_loop() -> asyncio.AbstractEventLoop:
    # The screen gives up the interpreter at each read and write, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    # A collection stops every thread. Small ones keep that short, and a full one comes about once a minute.
    gc.set_threshold(2000, 10, 120)
    return asyncio.SelectorEventLoop(_Selector())
