"""The request, reply and protocol that all adapters share.

An adapter makes one try. Retries, rate limits, parsing and prices are handled once, in `engine/calls`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from livingarena.engine.rules.types import Ending, Purpose

MAX_REPLY_CHARS = 2_000_000
"""The most characters of text and thinking in a reply. A longer one is cut, and counts as truncated."""


@dataclass(frozen=True, slots=True)
class Request:
    """One prompt for a model, with the settings for its reply."""

    purpose: Purpose
    system: str
    """The system prompt. It is the same for every call of a purpose, so that a prompt cache can hold it."""
    user: str
    max_tokens: int
    schema: Mapping[str, Any] | None = None
    """A flat JSON schema for the reply; None for free text."""
    temperature: float | None = None
    """The preferred temperature. It is left out for a model that does not accept one."""
    seed: int = 0
    """A seed derived from the call's place in the game. Only local and simulated models use it."""
    nonce: str = ""
    """A unique string that keeps a cache from answering the request. It is sent where no model reads it."""
    question_ids: tuple[str, ...] = ()
    """The ids by which a file of answers finds the question: the user's own id, if any, and then ours."""


@dataclass(frozen=True, slots=True)
class Usage:
    """The token counts of one call, with the same meaning for every vendor."""

    input: int = 0
    """All input, with `cached` and `cache_written` included."""
    output: int = 0
    """All output, with `reasoning` included."""
    cached: int = 0
    cache_written: int = 0
    reasoning: int = 0


UNBILLED = Usage()


class AllowanceUse(NamedTuple):
    """How much of the vendor's tightest per-minute allowance, of requests or tokens, is used, from 0 to 1."""

    in_all: float
    """The share that was in use when the server accepted the call."""
    by_call: float
    """The share that this call used."""


class TokenReading(NamedTuple):
    """A vendor's tokens per minute, and how many were used, as a reply's headers reported them."""

    limit: int
    used: int


class Exceeded(NamedTuple):
    """The rate limit that a refused call exceeded, according to the server's message."""

    tokens: bool
    """Whether the limit is on tokens, and so may count the request's token cap."""
    limit: int | None = None
    """The tokens allowed per minute, if the refusal's figures show that the cap was counted."""


@dataclass(frozen=True, slots=True)
class Reply:
    """The result of one try at a request, whether it succeeded or failed."""

    ending: Ending
    text: str = ""
    thinking: str = ""
    usage: Usage | None = None
    """The tokens billed: `UNBILLED` if the server surely did no work, and None if that is unknown."""
    detail: str = ""
    """Why the call did not complete, in the server's own words if it gave any."""
    reported_model: str = ""
    sent: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that were really sent, without the prompt, the schema's body and the key."""
    retry_after: float | None = None
    usd: float | None = None
    """What the call cost, if the service says so itself."""
    max_tokens: int | None = None
    """The token cap that was sent, if the model's own limit made it lower than the request's."""
    allowance: AllowanceUse | None = None
    token_reading: TokenReading | None = None
    exceeded: Exceeded | None = None
    contexts: tuple[str, ...] | None = None
    """The passages that a user's own system retrieved, or None if it did not say. They may hold keys."""
    waited: float = 0.0
    """The seconds that passed before the model had the request, as while another copy of a bot loaded."""


OnText = Callable[[str, bool], None]
"""A callback that receives each fragment of a reply as it arrives, and whether it is thinking."""

OnProgress = Callable[[str, int, int], None]
"""A callback that receives a task's description, the amount done, and the total (0 if unknown).

Any thread may call it.
"""


class Model(Protocol):
    """The interface of every adapter. Creating one does no I/O, and it is then used on one event loop."""

    async def prepare(self, on_progress: OnProgress) -> None:
        """Imports, downloads and loads what the model needs, off the event loop. Raises `ArenaError`."""

    async def preflight(self) -> Reply | None:
        """Checks the model at no cost.

        Returns a reply only for a sure fault: unreachable, bad_key or unknown_model.
        """

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        """Sends the request once and streams the reply. Failures are returned as endings, not raised."""

    async def close(self) -> None: ...
