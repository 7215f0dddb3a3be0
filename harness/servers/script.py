"""What a mock's `respond` function is given, and what it may return."""

from dataclasses import dataclass, field

from livingarena.engine.providers.base import Usage


@dataclass(frozen=True)
class Seen:
    """A request that the mock received, in the same form for every API format."""

    wire: str
    """The request's API format: responses, chat, messages or gemini."""
    model: str
    system: str
    user: str
    schema: dict | None
    temperature: float | None
    max_tokens: int | None
    body: dict
    headers: dict
    """The request's headers, with their names in lower case."""
    path: str = ""
    """The request's path, with its query."""

    @property
    def key(self):
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return bearer or self.headers.get("x-goog-api-key") or None


@dataclass(frozen=True)
class Say:
    """A reply for the mock to stream. Its text may be empty, or hold a lone surrogate."""

    text: str = ""
    thinking: str = ""
    end: str = "complete"
    """One of:
    complete, truncated, blocked: the vendor's own final event for that.
    unfinished: the body ends cleanly, with no final event.
    cut: the connection is dropped.
    stall: nothing more is sent until the client leaves.
    pings: only keep-alives are sent until the client leaves.
    error: the vendor's error event, inside the 200.
    garbled: an event that is not JSON.
    """
    usage: Usage | None = None
    """The usage to report. By default it is a token for every four characters, up to the request's cap."""
    chunks: int = 2
    """The number of pieces in which the text is sent."""
    pause: float = 0.0
    """The seconds between events. At 0, they all go in one packet."""
    model: str | None = None
    """The model version to report, if not the name that was asked for."""
    headers: dict | None = None
    """Extra response headers, such as those of a rate limit."""


@dataclass(frozen=True)
class Fault:
    """An HTTP error for the mock to return, in the vendor's own format."""

    kind: int | str
    """Any status, or one of the faults that vendors each word in their own way:
    rate_limit, quota, bad_key (which repeats the key), unknown_model, overloaded, too_long,
    temperature, schema, effort (the parameter is refused), cap (the token cap is over `limit`).
    """
    message: str = ""
    retry_after: float | None = None
    limit: int = 4096


@dataclass(frozen=True)
class Raw:
    """An HTTP response for the mock to return exactly as given."""

    body: str | bytes
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "text/event-stream"})
