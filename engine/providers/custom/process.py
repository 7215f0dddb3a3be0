"""The parent's handle on one process of a Python bot. `worker` describes the messages.

Unlike the children in `child_process`, a bot may start processes of its own, which can outlive it and hold
its pipes open. So the bot leads its own process group, and its end is detected by its exit, not its pipes.
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import cast

from livingarena.engine.child_process import ProcessDied
from livingarena.engine.providers.custom import worker
from livingarena.engine.providers.custom.worker import SECONDS_TO_EXIT, Message

_LOADING = 0
"""The call number of the first message, which asks the process to load the bot."""
_SECONDS_FOR_LAST_OUTPUT = 0.5
_LONGEST_PRINTED_LINE = 65_536


class BotProcess(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport

    def __init__(self, on_print: Callable[[str], None]) -> None:
        self.is_async = False
        """Whether the bot's function is async, so that the process can take several calls at once."""
        self.is_usable = False
        """Whether the process takes calls: the bot has loaded, has not exited, and no call was abandoned."""
        self.ended = asyncio.Event()
        self._on_print = on_print
        self._waiting: dict[int, asyncio.Future[Message]] = {}
        self._numbers = count(_LOADING)
        self._unread = {1: bytearray(), 2: bytearray()}
        self._last_printed = ""

    @property
    def has_room(self) -> bool:
        return self.is_usable and (self.is_async or not self._waiting)

    async def start(self, folder: str) -> None:
        # Its own process group keeps Ctrl+C from the bot, so the run decides whether calls in flight finish.
        await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *(sys.executable, "-P", "-u", worker.__file__),
            cwd=folder,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    async def load(self, model: str) -> Message:
        """Asks the process to load the bot, and returns its `{ready}` or `{refused}`.

        Raises `ProcessDied`.
        """
        message = await self.exchange({"model": model, "path": [str(entry) for entry in sys.path if entry]})
        self.is_usable = "ready" in message and self._transport.get_returncode() is None
        self.is_async = message.get("ready") == "async"
        return message

    async def exchange(self, message: Message) -> Message:
        """Sends a message and returns the response to it. Raises `ProcessDied`.

        If the wait is cancelled, the process takes no more calls, and is killed once its other calls end.
        """
        if self.ended.is_set():
            raise self._death()
        number = next(self._numbers)
        answer: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._waiting[number] = answer
        self._input.write(json.dumps({"call": number, **message}).encode() + b"\n")
        try:
            return await answer
        except asyncio.CancelledError:
            self.is_usable = False
            raise
        finally:
            del self._waiting[number]
            was_given_up = answer.cancelled() or (number != _LOADING and not self.is_usable)
            if was_given_up and not self._waiting:
                self._kill()

    async def stop(self) -> None:
        """Lets the bot exit normally, and kills it if that takes too long."""
        self.is_usable = False
        self._input.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), SECONDS_TO_EXIT)
        finally:
            self._kill()
        await self.ended.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        unread = self._unread[fd]
        unread += data
        if b"\n" not in data and (fd == 1 or len(unread) < _LONGEST_PRINTED_LINE):
            return
        end = unread.rfind(b"\n") + 1 or len(unread)
        lines = bytes(unread[:end])
        del unread[:end]
        if fd == 2:
            self._print(lines)
            return
        for message in map(json.loads, lines.splitlines()):
            answer = self._waiting.get(message.get("call", _LOADING))
            if answer and not answer.done():
                answer.set_result(message)

    def process_exited(self) -> None:
        self.is_usable = False
        self._kill_group()
        # A child that left the group may keep the pipes open for ever.
        asyncio.get_running_loop().call_later(_SECONDS_FOR_LAST_OUTPUT, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport.close()
        if self._unread[2]:
            self._print(bytes(self._unread[2]) + b"\n")
        self.ended.set()
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(self._death())

    def _print(self, lines: bytes) -> None:
        text = lines.decode(errors="replace")
        self._last_printed = text.strip().rpartition("\n")[2] or self._last_printed
        self._on_print(text)

    def _death(self) -> ProcessDied:
        code = self._transport.get_returncode() or 0
        how = (
            f"was ended by signal {-code} ({signal.strsignal(-code)})"
            if code < 0
            else f"ended with code {code}"
        )
        last = f", and it last printed: {self._last_printed}" if self._last_printed else ""
        return ProcessDied(f"The bot's process {how}{last}")

    def _kill(self) -> None:
        if self._transport.get_returncode() is not None:
            return
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(self._transport.get_pid())]
            subprocess.run(command, capture_output=True, check=False)
        self._kill_group()

    def _kill_group(self) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._transport.get_pid(), signal.SIGKILL)
