"""The child process that loads a Python bot and calls it on the main thread.

It is run by its path and imports only the standard library, so that the bot imports as a script would.

Messages are lines of JSON. The first to arrive is `{model, path}`, which is answered with `{ready}` or
`{refused}`. After that, each `{call, question}` is answered with `{call}` and the fields from `outcome_of`. A
response also lists any newly loaded `sources`. When the input ends, so do the process and its children.
"""

import atexit
import hashlib
import importlib
import importlib.util
import inspect
import json
import math
import os
import signal
import sys
import sysconfig
import threading
import time
import traceback
import warnings
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio

SECONDS_TO_EXIT = 2.0
"""The seconds that a bot's exit handlers get before it is killed."""
SIGNATURE = "Write it as def answer(question: str) -> str, or with async def."

Message = dict[str, Any]
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def outcome_of(returned: object) -> Message:
    """Checks what a bot returned, and converts it to a message for the parent.

    The message is `{answer, contexts, usd}`, or `{error}` if the bot reported one, or `{misshapen}` if the
    value has the wrong type. The last two hold the reason.
    """
    fields: Mapping[Any, Any] = returned if isinstance(returned, Mapping) else {"answer": returned}
    if error := fields.get("error"):
        return {"error": f"The function returned the error: {error}"}
    if "answer" not in fields:
        keys = ", ".join(map(str, fields)) or "none"
        return {
            "misshapen": f'The function should return a str or a dict with "answer". Its keys were: {keys}'
        }
    answer, contexts, usd = fields["answer"], fields.get("contexts"), fields.get("usd")
    if not isinstance(answer, str | int | float | None):
        return {
            "misshapen": f"The answer was a {type(answer).__name__}, but the function should return a str"
        }
    is_list = isinstance(contexts, list | tuple)
    if contexts is not None and not (is_list and all(isinstance(text, str) for text in contexts)):
        return {"misshapen": 'The returned "contexts" should be a list of str'}
    if usd is not None and not _is_amount(usd):
        return {"misshapen": f'The returned "usd" should be a number of dollars, 0 or more, not {usd!r}'}
    text = "" if answer is None else str(answer)
    return {"answer": text, "contexts": contexts, "usd": None if usd is None else float(usd)}


def _is_amount(value: Any) -> bool:
    try:
        return not isinstance(value, bool | str | bytes) and 0 <= float(value) < math.inf
    except (TypeError, ValueError, OverflowError):
        return False


def describe(error: BaseException) -> str:
    """Describes an exception by its type, the last line of the user's code in its traceback, and its text."""
    # The first frame is the one that caught it.
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if _is_own_file(frame.filename)]
    where = f" at {Path(own[-1].filename).name} line {own[-1].lineno}" if own else ""
    # The text is not shortened here, since a key that was cut in two could not be found and hidden later.
    return f"{type(error).__name__}{where}: {error}"


def takes_a_question(function: Callable[..., Any]) -> bool:
    try:
        # Some built-in functions have no signature.
        with suppress(ValueError):
            inspect.signature(function).bind("")
    except TypeError:
        return False
    return True


def digest_of(file: str) -> dict[str, str]:
    """Returns `{absolute path: SHA-256 of the content}` for a file, or `{}` if it cannot be read."""
    try:
        path = Path(file).resolve()
        return {str(path): hashlib.sha256(path.read_bytes()).hexdigest()}
    except OSError:
        return {}


def _is_own_file(file: str) -> bool:
    """Whether a source file is the user's own, and not part of Python, an installed package
    or this worker.
    """
    path = Path(file)
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return not (
        installed or file.startswith("<") or file == __file__ or path.is_relative_to(_STANDARD_LIBRARY)
    )


class _Worker:
    def __init__(self) -> None:
        # The bot gets an empty input, and what it or its libraries print goes to standard error.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        self._inbox: SimpleQueue[Message | None] = SimpleQueue()
        self._deliver: Callable[[Message | None], object] = self._inbox.put
        self._modules_seen = set(sys.modules)
        self._new_sources: dict[str, str] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        # Registered first, so that it runs after the bot's own handlers.
        atexit.register(_end_children, os.getpid())
        if not (start := self._inbox.get()):
            return
        environment = dict(os.environ)
        function = self._load(start["model"], start["path"])
        # Report the variables that the bot set, as from a .env file, so that the parent can hide any keys.
        added = dict(os.environ.items() - environment.items())
        if isinstance(function, dict):
            self._send({"refused": function, "environment": added})
            self._inbox.get()
        elif any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
            self._deliver = partial(self._loop.call_soon_threadsafe, partial(self._begin, function))
            self._send({"ready": "async", "environment": added})
            self._loop.run_forever()
        else:
            self._send({"ready": "plain", "environment": added})
            while call := self._inbox.get():
                self._answer(function, call)

    def _listen(self) -> None:
        with suppress(OSError, ValueError):
            for line in self._input:
                self._deliver(json.loads(line))
        # The parent has finished or died. The bot may be stuck in a call, so it is killed if it does not
        # exit.
        with suppress(RuntimeError):
            self._deliver(None)
        time.sleep(SECONDS_TO_EXIT)
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)

    def _send(self, message: Message) -> None:
        if len(sys.modules) != len(self._modules_seen):
            self._find_sources()
        if self._new_sources:
            message["sources"], self._new_sources = self._new_sources, {}
        with suppress(OSError):
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def _find_sources(self) -> None:
        modules = sys.modules.copy()
        for name in modules.keys() - self._modules_seen:
            # Plain attribute access would make a lazy module load itself.
            file = inspect.getattr_static(modules[name], "__file__", None)
            if isinstance(file, str) and _is_own_file(file):
                self._new_sources |= digest_of(file)
        self._modules_seen = set(modules)

    def _load(self, model: str, parents_path: list[str]) -> Callable[..., Any] | Message:
        """Imports the bot, and returns its function, or else a message that says why that failed."""
        source, _, name = model.rpartition(":")
        is_file = source.endswith(".py")
        first = Path(source).resolve().parent if is_file else Path.cwd()
        sys.path[:] = dict.fromkeys((str(first), *parents_path, *sys.path))
        sys.argv[:] = [source]
        try:
            module = self._run_file(Path(source).resolve()) if is_file else importlib.import_module(source)
        except BaseException as error:
            return {"error": _with_hint(error)}
        try:
            function: Callable[..., Any] | None = attrgetter(name)(module)
        except AttributeError:
            function = None
        if not callable(function):
            return {"functions": [key for key, value in vars(module).items() if callable(value)]}
        return function if takes_a_question(function) else {"signature": True}

    def _run_file(self, path: Path) -> ModuleType:
        # The module is not called __main__, so that code under `if __name__ == "__main__"` does not run.
        name = f"{path.stem}_bot" if path.stem in sys.modules else path.stem
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        # Data that the bot pickled while it ran as a script looks for its classes in __main__.
        vars(sys.modules["__main__"])["__getattr__"] = partial(getattr, module)
        self._new_sources |= digest_of(str(path))
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        return module

    @cached_property
    def _loop(self) -> "asyncio.AbstractEventLoop":
        """The one event loop for all calls.

        If the bot made clients on a loop while loading, it is that loop.
        """
        import asyncio

        with suppress(RuntimeError), warnings.catch_warnings(action="ignore"):
            if not (loop := asyncio.get_event_loop()).is_closed():
                return loop
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        return loop

    def _answer(self, function: Callable[..., Any], call: Message) -> None:
        try:
            returned = function(call["question"])
            if inspect.isawaitable(returned):
                returned = self._loop.run_until_complete(returned)
            outcome = outcome_of(returned)
        except BaseException as error:
            outcome = {"error": _with_hint(error)}
        self._send({"call": call["call"], **outcome})

    def _begin(self, function: Callable[[str], Awaitable[Any]], call: Message | None) -> None:
        if call is None:
            self._loop.stop()
            return
        self._tasks.add(task := self._loop.create_task(self._answer_async(function, call)))
        task.add_done_callback(self._tasks.discard)

    async def _answer_async(self, function: Callable[[str], Awaitable[Any]], call: Message) -> None:
        try:
            outcome = outcome_of(await function(call["question"]))
        except BaseException as error:
            outcome = {"error": _with_hint(error)}
        self._send({"call": call["call"], **outcome})


def _with_hint(error: BaseException) -> str:
    """Describes an exception, and adds the remedy if the bot failed to open a file in its own folder."""
    missing = error.filename if isinstance(error, FileNotFoundError) else None
    if isinstance(missing, str) and Path(sys.argv[0]).parent.joinpath(missing).exists():
        return f"{describe(error)}. That file is beside the bot, so open it by way of Path(__file__).parent"
    return describe(error)


def _end_children(worker_id: int) -> None:
    # A forked child inherits this handler.
    if sys.platform != "win32" and os.getpid() == worker_id:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    _Worker().run()
