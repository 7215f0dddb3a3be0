"""Assembles a `Reply` from the events of a stream."""

import asyncio
import json
from typing import Any

from livingarena.engine.providers.base import MAX_REPLY_CHARS, OnText, Reply, Usage
from livingarena.engine.providers.remote.wording import ending_of
from livingarena.engine.rules.types import Ending

Json = dict[str, Any]

# Seconds to keep reading after the ending, since usage may follow, and a drained connection can be reused.
_CLOSING_SECONDS = 10


class ReplyBuilder:
    def __init__(self, on_text: OnText, patience: float) -> None:
        self.deadline = asyncio.timeout(patience)
        """The call's timeout. It is extended only as text arrives, so keep-alives cannot hold a call open."""
        self.text: list[str] = []
        self.thinking: list[str] = []
        self.size = 0
        self.refusal = ""
        self.model = ""
        self.usage: Usage | None = None
        self.usd: float | None = None
        self.counted = False
        """Whether `usage` is final.

        Some servers send running counts, which are no bill until this or `ending` is set.
        """
        self.ending: Ending | None = None
        """How the reply ended, once the server has said so.

        A connection that breaks later does not undo it.
        """
        self.detail = ""
        self.held: Json = {}
        """Storage in which an adapter keeps data from one event for a later one."""
        self.listener_error: Exception | None = None
        self._on_text = on_text
        self._patience = patience
        self._clock = asyncio.get_running_loop().time
        self._renew_at = self._clock() + patience / 10

    def add(self, fragment: str | float | None, thinking: bool = False) -> None:
        if fragment is None or fragment == "":
            return
        if isinstance(fragment, int | float):
            # Some gateways parse each fragment, so that "0" and "true" arrive without their quotes.
            fragment = json.dumps(fragment)
        if not isinstance(fragment, str):
            raise TypeError("text is not a string")
        room = MAX_REPLY_CHARS - self.size
        self.size += len(fragment)
        (self.thinking if thinking else self.text).append(fragment[:room])
        if self.size > MAX_REPLY_CHARS:
            self.end("truncated", f"The reply is over the limit of {MAX_REPLY_CHARS:,} characters.")
            # The running count is less than what will be billed, so it is discarded.
            self.usage = None
            raise OverflowError
        if self._clock() > self._renew_at:
            self._allow(self._patience)
        try:
            self._on_text(fragment, thinking)
        except Exception as error:
            self.listener_error = error
            raise

    def count(self, input: Any, output: Any, cached: Any = 0, written: Any = 0, reasoning: Any = 0) -> None:
        """Records the token usage.

        Nulls and zeros mean that the server did not count, so they are ignored.
        """
        usage = Usage(*(tokens(figure) for figure in (input, output, cached, written, reasoning)))
        if usage.input or usage.output:
            self.usage = usage

    def end(self, ending: Ending, detail: str = "") -> None:
        self.ending, self.detail = ending, detail
        self._allow(_CLOSING_SECONDS)

    def _allow(self, seconds: float) -> None:
        now = self._clock()
        self._renew_at = now + seconds / 10
        self.deadline.reschedule(now + seconds)

    def stop(self, reason: str, explanation: str = "") -> None:
        """Records the ending for the finish reason that the server gave."""
        ending = ending_of(reason)
        if ending == "complete":
            self.finish()
        else:
            self.end(ending, f"The reply ended with {reason}. {explanation}".strip())

    def finish(self) -> None:
        """Records that the stream ended normally, unless an earlier event already gave an ending."""
        if self.ending is None:
            self.end("complete")

    def reply(self, sent: Json, fault: Reply | None) -> Reply:
        ending, detail, wait, exceeded = self.ending, self.detail, None, None
        usage, usd = (self.usage, self.usd) if ending or self.counted else (None, None)
        # A finish reason such as "error" may be followed by the error itself.
        if ending is None or (ending == "failed" and fault):
            fault = fault or Reply("failed", detail="The stream ended without its final event.")
            ending, detail, usage = fault.ending, fault.detail, usage or fault.usage
            wait, exceeded = fault.retry_after, fault.exceeded
        elif self.refusal:
            ending, detail = "blocked", f"The model refused: {self.refusal}"
        text, thinking = "".join(self.text), "".join(self.thinking)
        return Reply(
            ending, text, thinking, usage, detail, str(self.model), sent, wait, usd, exceeded=exceeded
        )


def tokens(value: Any) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0
