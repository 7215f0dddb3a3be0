"""Running slow work on a daemon thread, so that it never delays the app's exit."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar, TypeVarTuple

_T = TypeVar("_T")
_A = TypeVarTuple("_A")


async def in_background(work: Callable[[*_A], _T], *args: *_A) -> _T:
    """Calls `work` on a daemon thread and returns its result, as `asyncio.to_thread` would."""
    result: Future[_T] = Future()
    result.set_running_or_notify_cancel()

    def do() -> None:
        try:
            result.set_result(work(*args))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=do, daemon=True).start()
    return await asyncio.wrap_future(result)
