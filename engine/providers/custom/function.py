"""The `python` provider. The user's code never runs on the engine's thread, which it could hold up."""

import asyncio
import inspect
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import OnProgress, OnText, Reply, Request
from livingarena.engine.providers.custom.answers import reply_of
from livingarena.engine.providers.secrets import Scrubber
from livingarena.engine.text import guess

_SIGNATURE = "Write it as def answer(question: str) -> str, or with async def."
_GRACE = 3
"""For so many timeouts more, the next call waits for one that timed out."""


class _Raised(Exception):
    """What the user's code raised, in words. It may have been `SystemExit`, which would end a loop."""


class FunctionModel:
    def __init__(self, spec: ModelSpec, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """An async function runs on `loop`, or else on one of its own."""
        self._spec = spec
        self._function = spec.function
        self._loop = loop
        self._own_loop: asyncio.AbstractEventLoop | None = None
        self._late: list[Future[Any]] = []
        """Calls that timed out. A thread cannot be stopped, so they may still be running."""

    async def prepare(self, on_progress: OnProgress) -> None:
        name = self._spec.model
        if self._function is None:
            on_progress(f"Loading {Path(name).name}", 0, 0)
            try:
                module = await asyncio.wrap_future(_in_thread(_import, name.rpartition(":")[0]))
            except _Raised as error:
                raise ArenaError(
                    f"Cannot load {name}: {Scrubber([self._spec]).detail(str(error))}.",
                    "Mend that, and try again.",
                ) from None
            self._function = _function_in(module, name)
        try:
            # Some built-in functions have no signature.
            with suppress(ValueError):
                inspect.signature(self._function).bind("")
        except TypeError:
            raise ArenaError(f"{name} cannot be called with a question alone.", _SIGNATURE) from None

    async def probe(self) -> Reply | None:
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        assert self._function
        seconds = self._spec.timeout or self._spec.kind.timeout
        # A function that is not safe on several threads would garble the answers that overlap a late one.
        with suppress(TimeoutError, _Raised):
            async with asyncio.timeout(_GRACE * seconds):
                for each in self._late:
                    await asyncio.wrap_future(each)
        self._late, called = [], _in_thread(self._function, request.user)
        try:
            async with asyncio.timeout(seconds):
                answer = await asyncio.wrap_future(called)
                if inspect.isawaitable(answer):
                    work = asyncio.run_coroutine_threadsafe(_guarded(answer), self._running_loop())
                    answer = await asyncio.wrap_future(work)
        except TimeoutError:
            self._late += [called] if self._spec.calls_at_once == 1 else []
            return Reply(
                "failed", detail=f"It gave no answer in {seconds:g} s. If it is only slow, raise its timeout."
            )
        except _Raised as error:
            return Reply("failed", detail=str(error))
        if isinstance(answer, str | int | float | None):
            return reply_of(answer, on_text)
        return Reply(
            "unknown_model", detail=f"It returned a {type(answer).__name__}, and should return a str."
        )

    async def close(self) -> None:
        if self._own_loop:
            self._own_loop.call_soon_threadsafe(self._own_loop.stop)

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        """One for all its calls, since a client that the function keeps is tied to one loop."""
        if self._loop is None:
            self._loop = self._own_loop = asyncio.new_event_loop()
            threading.Thread(target=_run_loop, args=[self._loop], daemon=True).start()
        return self._loop


def _run_loop(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()


def _in_thread(function: Callable[[str], Any], argument: str) -> Future[Any]:
    """A daemon thread, so that a call that hangs cannot keep the program from ending."""
    result: Future[Any] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result(function(argument))
        except BaseException as error:
            result.set_exception(_Raised(_told(error)))

    threading.Thread(target=work, daemon=True).start()
    return result


async def _guarded(answer: Awaitable[Any]) -> Any:
    try:
        return await answer
    except BaseException as error:
        task = asyncio.current_task()
        if isinstance(error, KeyboardInterrupt) or (task and task.cancelling()):
            raise
        raise _Raised(_told(error)) from None


def _told(error: BaseException) -> str:
    frames = [each for each in traceback.extract_tb(error.__traceback__)[1:] if each.filename.endswith(".py")]
    frames = [each for each in frames if each.filename != __file__ and "importlib" not in each.filename]
    where = f" at {Path(frames[-1].filename).name} line {frames[-1].lineno}" if frames else ""
    # Whole, since a key in it could not be found once it was cut short.
    return f"{type(error).__name__}{where}: {error}"


def _import(source: str) -> ModuleType:
    if not source.endswith(".py"):
        return import_module(source)
    path = Path(source)
    # Under a name of its own, since two models' files may both be bot.py. Each run reads it afresh.
    name = f"{path.stem}_{sha256(source.encode()).hexdigest()[:8]}"
    spec = spec_from_file_location(name, path)
    assert spec
    # As for a script, the files beside it can be imported.
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    module = sys.modules[name] = module_from_spec(spec)
    exec(compile(path.read_bytes(), source, "exec"), vars(module))
    return module


def _function_in(module: ModuleType, name: str) -> Callable[..., Any]:
    file, _, wanted = name.rpartition(":")
    with suppress(AttributeError):
        found: Callable[..., Any] = attrgetter(wanted)(module)
        if callable(found):
            return found
    functions = [key for key, value in vars(module).items() if callable(value)]
    raise ArenaError(f'{file} has no function "{wanted}".', f"{guess(wanted, functions)}{_SIGNATURE}")
