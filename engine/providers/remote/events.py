"""Parses server-sent events as plain JSON, which takes a fraction of the CPU of the SDKs' typed events."""

import json
from collections.abc import Callable

from livingarena.engine.providers.remote.faults import NoReply, Refused
from livingarena.engine.providers.remote.reply_builder import Json, ReplyBuilder

_MAX_STRAY_BYTES = 64_000
_IGNORED_FIELDS = (b":", b"id:", b"retry:")


class Events:
    """An incremental parser that passes each JSON event of a reply to the adapter's `take` function."""

    def __init__(self, take: Callable[[Json, ReplyBuilder], None], builder: ReplyBuilder) -> None:
        self._take = take
        self._builder = builder
        self._partial: list[bytes] = []
        self._data: list[bytes] = []
        self._is_error = False
        self._stray = b""
        """The lines that belong to no event, such as a web page or an error that is written as bare JSON."""
        self._streamed: bool | None = None
        self._any_event = False

    def feed(self, chunk: bytes) -> None:
        if self._streamed is None and chunk.strip():
            # A server that ignores `stream` sends one JSON value.
            self._streamed = not chunk.lstrip().startswith((b"{", b"["))
        self._partial.append(chunk)
        if not self._streamed or b"\n" not in chunk:
            return
        *lines, rest = b"".join(self._partial).split(b"\n")
        self._partial = [rest] if rest else []
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif line in (b"", b"\r"):
                self._dispatch()
            elif line.startswith(b"event:"):
                self._is_error = line[6:].strip() == b"error"
            elif line.startswith(b"error:"):
                raise Refused(200, _text(line[6:]))
            elif not line.startswith(_IGNORED_FIELDS):
                self._stray = (self._stray + line + b"\n")[:_MAX_STRAY_BYTES]

    def close(self) -> None:
        if not self._streamed:
            self._take_whole(_text(b"".join(self._partial)))
            return
        self.feed(b"\n\n")
        if stray := _text(self._stray):
            raise Refused(200, stray) if self._any_event else NoReply(stray)

    def _dispatch(self) -> None:
        text, is_error = _text(b"\n".join(self._data)), self._is_error
        self._data, self._is_error = [], False
        if is_error:
            raise Refused(200, text)
        if not text:
            return
        self._any_event = True
        if text.startswith("{"):
            self._take_event(json.loads(text))
        elif text != "[DONE]":
            raise Refused(200, text)
        elif not self._stray.strip():
            self._builder.finish()

    def _take_event(self, event: Json) -> None:
        # The adapter sees the event first, since an error may come with the usage that it cost.
        self._take(event, self._builder)
        if event.get("error") or "error" in (event.get("type"), event.get("object")):
            raise Refused(200, event)

    def _take_whole(self, text: str) -> None:
        if not text:
            return
        body = json.loads(text)
        try:
            for event in body if isinstance(body, list) else [body]:
                self._take_event(event)
        except Refused:
            if self._builder.size or self._builder.model:
                raise
            raise NoReply(text) from None
        if self._builder.size:
            self._builder.finish()
        elif not self._builder.ending:
            raise NoReply(text)


def _text(data: bytes) -> str:
    return data.decode(errors="replace").strip()
