"""Splits a service's streamed reply into events: server-sent events, or consecutive JSON values."""

import json
import re
from typing import Any, NamedTuple

DECODER = json.JSONDecoder(parse_float=str, parse_int=str)
"""A decoder that keeps numbers as the text that was written, since an answer of 3.10 is not 3.1."""

_LINE_END = re.compile(r"\r\n|\r|\n")
_FIELD = re.compile(r"(data|event|id|retry)?:")
_BETWEEN_VALUES = re.compile(r"[\s\x1e]*")
_MARKER = re.compile(r"[\[<]?(done|end|eof|eos|ping|keep-?alive)[\]>]?", re.IGNORECASE)
_CLOSING_NAMES = ("done", "end", "close", "complete", "finish", "message_end", "message_stop")
_SILENT_NAMES = ("ping", "heartbeat", "keepalive", "keep-alive")


class Unusable(ValueError):
    """Raised for a reply that holds no answer. The message says what it holds instead."""


class Event(NamedTuple):
    """One event of a streamed reply."""

    name: str
    """The name that a server-sent event was given, if any."""
    data: str
    value: Any
    """The event's data parsed as JSON, or the raw data if it is not JSON."""

    @property
    def kind(self) -> str:
        """The event's name, or else its `event` or `type` field, or else "message"."""
        fields = self.value if isinstance(self.value, dict) else {}
        names = (self.name.removeprefix("message") and self.name, fields.get("event"), fields.get("type"))
        return next((name for name in names if name and isinstance(name, str)), "message")

    @property
    def is_marker(self) -> bool:
        """Whether the event looks like a keep-alive or an end marker, and not like part of the answer."""
        return self.kind in (*_SILENT_NAMES, *_CLOSING_NAMES) or bool(_MARKER.fullmatch(self.data.strip()))

    @property
    def closes(self) -> bool:
        flagged = isinstance(self.value, dict) and self.value.get("done") is True
        return flagged or self.data.strip() == "[DONE]" or self.kind in _CLOSING_NAMES


def looks_like_events(text: str) -> bool:
    """Whether a text consists of server-sent events, for a service that sends the wrong Content-Type."""
    lines = [line for line in _LINE_END.split(text) if line]
    if not (all(map(_FIELD.match, lines)) and any(line.startswith("data:") for line in lines)):
        return False
    return len(lines) > 1 or text.endswith("\n") or lines[0].removeprefix("data:").lstrip().startswith("{")


def server_sent_events(text: str) -> list[Event]:
    events, name = [], ""
    data: list[str] = []
    for line in (*_LINE_END.split(text), ""):
        field, _, value = line.partition(":")
        if not line:
            if data or name:
                events.append(_event(name, "\n".join(data)))
            name, data = "", []
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not _FIELD.match(line):
            raise Unusable(f"The service's stream has a line that is part of no event: {line}")
    return events


def json_values(text: str) -> list[Event]:
    """Returns one event for each JSON value in the text. Raises `ValueError` if it holds anything else."""
    events, at = [], 0
    while (at := _skip_space(text, at)) < len(text):
        value, end = DECODER.raw_decode(text, at)
        events.append(Event("", text[at:end], value))
        at = end
    return events


def _skip_space(text: str, at: int) -> int:
    space = _BETWEEN_VALUES.match(text, at)
    return space.end() if space else at


def _event(name: str, data: str) -> Event:
    try:
        return Event(name, data, DECODER.decode(data))
    except ValueError:
        return Event(name, data, data)
