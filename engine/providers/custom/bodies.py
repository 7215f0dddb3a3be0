"""Extracts the answer from the body of an HTTP service's reply.

Stream framing, a web page or an error is never taken for an answer.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.custom.streams import (
    Event,
    Unusable,
    json_values,
    looks_like_events,
    server_sent_events,
)
from livingarena.engine.providers.remote.faults import Refused

HTML = ("text/html", "application/xhtml+xml")
_JSON_LINES = re.compile(r"ndjson|jsonl|json-?seq|json-?lines|stream\+json|json-stream")
_PAGE_START = re.compile(r"\s*<(!doctype|!--|\?xml|(html|head|body|meta|title|script)\b)", re.IGNORECASE)
_HTML_PART = re.compile(
    r"\A\s*<(div|p|h\d|form|a|center|span|pre|main|link|style|iframe)\b|</(html|body|form|script)>",
    re.IGNORECASE,
)
_JSON_START = re.compile(r'[\s\x1e]*(\[\s*)?\{\s*"')
# The data stream of Vercel's AI SDK up to version 4.
_NUMBERED_PARTS = re.compile(r'([0-9a-k]:["{\[].*["}\]]\n)+')
_NO_ERROR = ("0", "none", "null", "false", "ok", "success")
_FAILED = re.compile(r"(.*[._])?(error|fail(ed|ure)?)|[45]\d\d", re.IGNORECASE)
_STATUS_FIELDS = ("status", "status_code", "statusCode", "code", "event", "type", "object")


class Answer(NamedTuple):
    """The answer text and the retrieved passages that were read from a service's reply."""

    text: str
    contexts: list[str] | None = None
    was_closed: bool = False
    """Whether the answer came in a stream that ended with a closing event."""
    is_stream: bool = False


def read_answer(spec: ModelSpec, text: str, media_type: str) -> Answer:
    """Reads the answer and contexts at the JSON paths that `spec` names. Raises `Unusable`."""
    if _PAGE_START.match(text) or (media_type in HTML and _is_html(text)):
        raise web_page(text)
    if media_type == "text/event-stream" or looks_like_events(text):
        return _from_stream(spec, server_sent_events(text))
    if _NUMBERED_PARTS.fullmatch(text):
        raise Unusable(f"The service's stream is neither server-sent events nor JSON lines: {text}")
    in_lines = bool(_JSON_LINES.search(media_type))
    must_be_json = in_lines or bool(spec.reply or _JSON_START.match(text))
    try:
        events = json_values(text)
    except ValueError:
        if must_be_json:
            raise Unusable(f"The service's reply is not JSON, or was cut short: {text}") from None
        return Answer(text)
    if in_lines or (must_be_json and len(events) > 1):
        return _from_stream(spec, events)
    if len(events) != 1:
        return Answer(text)
    # Plain text such as [1, 2, 3] happens to be JSON.
    if not (must_be_json or media_type.endswith("json") or isinstance(events[0].value, str | dict)):
        return Answer(text)
    _refuse_error(spec, events[0])
    if not (found := list(_at(events[0].value, _steps(spec.reply)))):
        raise _no_such_path(spec, events[0])
    return Answer("".join(_as_text(value, spec.reply) for value in found), _contexts(spec, events))


def web_page(text: str) -> Unusable:
    return Unusable(f"The service sent a web page, such as a login page: {Refused(200, text).message}")


def _is_html(text: str) -> bool:
    """Whether a body really is HTML. Flask and Express label any string so, so the label is not enough."""
    return not _JSON_START.match(text) and bool(_HTML_PART.search(text))


def _from_stream(spec: ModelSpec, events: Sequence[Event]) -> Answer:
    for event in events:
        _refuse_error(spec, event)
    in_json = spec.reply or any(isinstance(event.value, dict) and event.value for event in events)
    pieces = _pieces_at_path(spec, events) if in_json else _plain_pieces(spec, events)
    text = _joined([(event, piece) for event, piece in pieces if piece])
    return Answer(text, _contexts(spec, events), any(event.closes for event in events), is_stream=True)


def _pieces_at_path(spec: ModelSpec, events: Sequence[Event]) -> list[tuple[Event, str]]:
    """Returns the text at the `reply` path in each JSON event that has some."""
    steps = _steps(spec.reply)
    wanted = [event for event in events if spec.event in (None, event.kind)]
    objects = [event for event in wanted if isinstance(event.value, dict | list)]
    for event in wanted:
        if event.data.strip() and not (isinstance(event.value, dict | list) or event.is_marker):
            raise Unusable(f"A streamed event is not a JSON object, or was cut short: {event.data}")
    found = [(event, value) for event in objects for value in _at(event.value, steps)]
    # Other kinds of event may hold an object or a list at the same path, such as the sources.
    pieces = [(event, value) for event, value in found if not isinstance(value, dict | list)]
    if not pieces:
        wish = f'text at "{spec.reply}"' if spec.reply else "plain text, so set reply to the path of its text"
        kind = f' of the kind "{spec.event}"' if spec.event else ""
        start = " ".join(event.data for event in events[:3]) or "nothing"
        raise Unusable(f"No event{kind} in the stream has {wish}. It begins with {start}")
    return [(event, _as_text(value, spec.reply)) for event, value in pieces]


def _plain_pieces(spec: ModelSpec, events: Sequence[Event]) -> list[tuple[Event, str]]:
    """Returns the text of each event, for a stream whose events are plain text or JSON strings."""
    if spec.event:
        events = [event for event in events if event.kind == spec.event]
    # A word such as "end" may be part of the answer, so it counts as a marker only in brackets.
    events = [
        event
        for event in events
        if not (event.is_marker and (event.kind != "message" or not event.data.strip().isalpha()))
    ]
    quoted = all(event.data.startswith('"') and event.value != event.data for event in events)
    return [(event, event.value if quoted else event.data) for event in events]


def _joined(pieces: Sequence[tuple[Event, str]]) -> str:
    """Joins a stream's pieces into one answer, allowing for streams that repeat their text."""
    texts = [text for _, text in pieces]
    if len(pieces) > 1 and texts[-1].strip() == "".join(texts[:-1]).strip():
        # Many streams end with the whole answer once more.
        last = pieces[-1][0]
        if last.closes or last.kind != pieces[0][0].kind or " " in texts[-1].strip():
            pieces, texts = pieces[:-1], texts[:-1]
    if len(kinds := dict.fromkeys(event.kind for event, _ in pieces)) > 1:
        raise Unusable(
            f"Several kinds of event in the service's stream have text: {', '.join(kinds)}. "
            "Set event to the kind that carries the answer"
        )
    # In some streams each event holds the whole text so far.
    if len(set(texts)) > 2 and all(later.startswith(earlier) for earlier, later in pairwise(texts)):
        return texts[-1]
    return "".join(texts)


def _refuse_error(spec: ModelSpec, event: Event) -> None:
    """Raises `Unusable` if the event reports an error, as services do even with status 200 and an answer."""
    fields = event.value if isinstance(event.value, dict) else {}
    answer_field = next(iter(_steps(spec.reply)), None)
    errors = (fields.get(name) for name in ("error", "errors"))
    statuses = (fields.get(name) for name in _STATUS_FIELDS if name != answer_field)
    if (
        any(error and str(error).lower() not in _NO_ERROR for error in errors)
        or any(isinstance(status, str) and _FAILED.fullmatch(status) for status in (event.name, *statuses))
        or any(fields.get(name) is False for name in ("success", "ok"))
        or (not fields and event.data.lstrip().upper().startswith("[ERROR]"))
    ):
        raise Unusable(f"The service reported an error: {event.data}")


def _contexts(spec: ModelSpec, events: Sequence[Event]) -> list[str] | None:
    """Returns the texts at the `contexts` path, or None if no event has that path."""
    if not spec.contexts:
        return None
    steps = _steps(spec.contexts)
    to_list = steps[: steps.index("*")] if "*" in steps else steps
    found = [value for event in events for value in _at(event.value, steps) if value is not None]
    if not found and not any([] in _at(event.value, to_list) for event in events):
        return None
    parts = (part for value in found for part in (value if isinstance(value, list) else [value]))
    texts = [_as_text(part, spec.contexts) for part in parts]
    # A stream may give its sources in more than one event.
    return list(dict.fromkeys(texts)) if len(events) > 1 else texts


def _steps(path: str | None) -> list[str]:
    return path.split(".") if path else []


def _at(value: Any, steps: Sequence[str]) -> Iterator[Any]:
    """Yields the values at a path in parsed JSON. A step of * stands for every item of a list."""
    if not steps:
        yield value
    elif isinstance(value, dict):
        if steps[0] in value:
            yield from _at(value[steps[0]], steps[1:])
    elif isinstance(value, list):
        try:
            items = value if steps[0] == "*" else [value[int(steps[0])]]
        except (IndexError, ValueError):
            return
        for item in items:
            yield from _at(item, steps[1:])


def _as_text(value: Any, path: str | None) -> str:
    if isinstance(value, dict | list):
        where = f'"{path}" in the reply' if path else "The reply"
        raise Unusable(
            f"{where} is not text: it {_shape(value)}. It was {json.dumps(value, ensure_ascii=False)}"
        )
    return json.dumps(value) if isinstance(value, bool) else value or ""


def _no_such_path(spec: ModelSpec, event: Event) -> Unusable:
    steps = _steps(spec.reply)
    while not (found := list(_at(event.value, steps))):
        steps.pop()
    where = f'"{".".join(steps)}"' if steps else "it"
    return Unusable(f'The reply has no "{spec.reply}": {where} {_shape(found[0])}. It was {event.data}')


def _shape(value: Any) -> str:
    if isinstance(value, dict):
        return f"has the keys {', '.join(value)}"
    return f"is a list of {len(value)}" if isinstance(value, list) else "has no fields"
