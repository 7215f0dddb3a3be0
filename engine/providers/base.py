"""What every adapter takes and gives. Retries, limits, parsing and prices are written above this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from livingarena.engine.rules.types import Ending, Purpose

MAX_REPLY_CHARS = 2_000_000
"""Text and thinking together. An adapter stops reading past this, and the reply counts as truncated."""


@dataclass(frozen=True, slots=True)
class Request:
    purpose: Purpose
    system: str
    """The same for every call of a purpose, so that a prompt cache can hold it."""
    user: str
    max_tokens: int
    schema: Mapping[str, Any] | None = None
    """A flat JSON schema for the reply; None for free text."""
    temperature: float | None = None
    """A wish: it is left out where the model does not take it."""
    seed: int = 0
    """From the call's place in the game. Only local and simulated models use it."""
    nonce: str = ""
    """If set, the request must not be answered from a cache. An adapter sends it where no model reads it."""
    question_ids: tuple[str, ...] = ()
    """For a model that looks its answer up: the question's id in the user's file, if any, and then ours."""


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens, counted alike for every vendor."""

    input: int = 0
    """All input, with `cached` and `cache_written` included."""
    output: int = 0
    """All output, with `reasoning` included."""
    cached: int = 0
    cache_written: int = 0
    reasoning: int = 0


UNBILLED = Usage()


class AllowanceUse(NamedTuple):
    """Shares of the vendor's tightest allowance for a minute, of requests or of tokens."""

    in_all: float
    """Used when the call was taken."""
    by_call: float


class TokenReading(NamedTuple):
    """The vendor's allowance of tokens for a minute, as its headers reported it when the call was taken."""

    limit: int
    used: int


class Exceeded(NamedTuple):
    """The rate limit that a refusal names."""

    tokens: bool
    """Whether it is a limit on tokens that may count the request's token cap."""
    limit: int | None = None
    """The tokens a minute, if the refusal's figures show that the cap was counted."""


@dataclass(frozen=True, slots=True)
class Reply:
    ending: Ending
    text: str = ""
    thinking: str = ""
    usage: Usage | None = None
    """`UNBILLED` if the server surely did no work; None if it may have, but did not say how much."""
    detail: str = ""
    """Why it did not complete, in the server's words where there are any."""
    reported_model: str = ""
    sent: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that really went out, less the prompt, the schema's body and the key."""
    retry_after: float | None = None
    usd: float | None = None
    """What the call cost, if the service says so itself."""
    max_tokens: int | None = None
    """The token cap that went out, if the model's own limit made it lower than the request's."""
    allowance: AllowanceUse | None = None
    token_reading: TokenReading | None = None
    exceeded: Exceeded | None = None
    contexts: tuple[str, ...] | None = None
    """The passages that the user's own system retrieved, or None if it did not say. Keys are not hidden."""


OnText = Callable[[str, bool], None]
"""Takes each fragment as it arrives, and whether it is thinking."""

OnProgress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and the total (0 if unknown). Any thread may call it."""


class Model(Protocol):
    """Making one is instant and touches nothing. It is then used on one event loop."""

    async def prepare(self, on_progress: OnProgress) -> None:
        """Imports, downloads and loads what it needs, without blocking the loop. Raises `ArenaError`."""

    async def probe(self) -> Reply | None:
        """A free check. Gives a reply only for a sure fault: unreachable, bad_key or unknown_model."""

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        """One try, streamed. Whatever the server or the network does is an ending, never an exception."""

    async def close(self) -> None: ...
