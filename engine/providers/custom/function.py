"""The `python` provider for a callable that was passed to the API, and runs in the caller's process.

The callable never runs on the engine's thread, which it could block.
"""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import OnProgress, OnText, Reply, Request
from livingarena.engine.providers.custom.answers import reply_from, timed_out, wrong_signature
from livingarena.engine.providers.custom.worker import describe, outcome_of, takes_a_question

_GRACE = 3
"""How long a call waits for an earlier, timed-out call to finish, as a multiple of the timeout."""


class _Raised(Exception):
    """Wraps an exception from the user's code as text, since a `SystemExit` would end the event loop."""


class FunctionModel:
    def __init__(self, spec: ModelSpec, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """Wraps `spec.function`. An async function runs on `loop`, or on a new loop if that is None."""
        assert spec.function
        self._spec = spec
        self._function = spec.function
        self._loop = loop
        self._own_loop: asyncio.AbstractEventLoop | None = None
        self._late: list[Future[Any]] = []
        """The calls that timed out. A thread cannot be stopped, so they may still be running."""

    async def prepare(self, on_progress: OnProgress) -> None:
        if not takes_a_question(self._function):
            raise wrong_signature(self._spec)

    async def preflight(self) -> Reply | None:
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        seconds = self._spec.timeout or self._spec.kind.timeout
        clock = asyncio.get_running_loop().time
        began = clock()
        # Wait for calls that timed out, since a function that is not thread-safe would garble overlapping
        # answers.
        with suppress(TimeoutError, _Raised):
            async with asyncio.timeout(_GRACE * seconds):
                for late in self._late:
                    await asyncio.wrap_future(late)
        waited = clock() - began
        return replace(await self._ask(request, on_text, seconds), waited=waited)

    async def _ask(self, request: Request, on_text: OnText, seconds: float) -> Reply:
        self._late, called = [], _in_thread(self._function, request.user)
        try:
            async with asyncio.timeout(seconds):
                returned = await asyncio.wrap_future(called)
                if inspect.isawaitable(returned):
                    work = asyncio.run_coroutine_threadsafe(_guarded(returned), self._running_loop())
                    returned = await asyncio.wrap_future(work)
        except TimeoutError:
            if self._spec.calls_at_once == 1:
                self._late.append(called)
            return timed_out(seconds)
        except _Raised as error:
            return Reply("failed", detail=str(error))
        return reply_from(outcome_of(returned), on_text)

    async def close(self) -> None:
        if self._own_loop:
            self._own_loop.call_soon_threadsafe(self._own_loop.stop)

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        """Returns the one event loop for all async calls, since a client that the function keeps is tied to
        it.
        """
        if self._loop is None:
            self._loop = self._own_loop = asyncio.new_event_loop()
            threading.Thread(target=_run_loop, args=[self._loop], daemon=True).start()
        return self._loop


def _run_loop(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()


def _in_thread(function: Callable[[str], Any], argument: str) -> Future[Any]:
    """Calls the function on a daemon thread, so that a call that hangs cannot keep the
    program from exiting.
    """
    result: Future[Any] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result(function(argument))
        except BaseException as error:
            result.set_exception(_Raised(describe(error)))

    threading.Thread(target=work, daemon=True).start()
    return result


async def _guarded(answer: Awaitable[Any]) -> Any:
    try:
        return await answer
    except BaseException as error:
        task = asyncio.current_task()
        if isinstance(error, KeyboardInterrupt) or (task and task.cancelling()):
            raise
        raise _Raised(describe(error)) from None
