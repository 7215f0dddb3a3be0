"""Classifies server errors and network failures as call endings, in the same way for every vendor."""

import errno
import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

from livingarena.engine.providers.base import UNBILLED, Reply
from livingarena.engine.providers.remote import wording
from livingarena.engine.providers.remote.caps import over_allowance
from livingarena.engine.rules.types import Ending
from livingarena.engine.text import one_line

CHECK_ADDRESS = "Is base_url right?"
NO_FREE_TIER = "The key's plan has no quota for this model."
FIREWALL_STATUSES = (403, 406, 451)

_MAX_DETAIL = 1000
# A limit that lifts within this many seconds is a rate limit, even if it is called a quota.
_BRIEF_WAIT = 900
_PAGE = re.compile(r"\s*<(!doctype|\?xml|html|head|body|title|div|h1|p)\b", re.IGNORECASE)
_MARKUP = re.compile(r"<(script|style)\b.*?(</\1>|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)

_BY_STATUS: dict[int, Ending] = {
    401: "bad_key",
    402: "no_credit",
    404: "unknown_model",
    405: "unknown_model",
    407: "unreachable",
    408: "failed",
    409: "failed",
    410: "unknown_model",
    429: "rate_limited",
    499: "failed",
}
# An error inside a stream has no status of its own.
_STATUS_OF = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "slow_down": 429,
    "INVALID_ARGUMENT": 400,
    "RESOURCE_EXHAUSTED": 429,
}


class Unreachable(Exception):
    """Raised when no connection could be made, so nothing was sent."""


class Refused(Exception):
    """Raised for an error from the server. Pass a `status` of 200 for one that came inside a stream."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status)
        self.headers = headers or {}
        self.in_stream = status == 200
        self.error = error = _error_in(body)
        self.is_page = isinstance(body, str) and bool(_PAGE.match(body))
        self._stated = _status_in(error) if self.in_stream else status
        self.status = self._stated or 500
        self.message = _message_of(error)
        self.param = str(error.get("param") or "")
        # Some servers echo the request, whose text must not be mistaken for the server's own words.
        self.words = self.message.partition("'input':")[0].lower()
        parts = {key: error.get(key) for key in ("code", "type", "error_code", "details", "metadata")}
        self._all_words = json.dumps(parts | {"message": self.words}, default=str, ensure_ascii=False).lower()

    @property
    def ending(self) -> Ending:
        # The message counts first, since statuses often mislead. A web page's text is not the model server's.
        if not self.is_page and (ending := self._by_words()):
            return ending
        if 300 <= self.status < 400:
            return "unknown_model"
        return _BY_STATUS.get(self.status, "rejected" if 400 <= self.status < 500 else "failed")

    def _by_words(self) -> Ending | None:
        words = self._all_words
        if self.status < 500 or self.in_stream:
            if wording.IN_FLIGHT_BUDGET.search(words):
                return "rate_limited"
            if self._is_spent():
                return "no_credit"
            if wording.BAD_KEY.search(words) and self.status != 429:
                return "bad_key"
            if wording.UNKNOWN_MODEL.search(words):
                return "unknown_model"
            if over_allowance(self.words):
                return "rejected"
        if self.status in (401, 402, 404, 429) or (self.status >= 500 and wording.OUTAGE.search(words)):
            return None
        # Gateways pass on a block or an overflow under any status, 500 included.
        if wording.BLOCKED.search(words) and not wording.FIREWALL.search(words):
            return "blocked"
        if not self._stated and (wording.BRIEF_LIMIT.search(words) or "rate limit" in words):
            return "rate_limited"
        too_long = wording.TOO_LONG.search(words) and self.status != 503
        if too_long or (not self._stated and wording.BAD_REQUEST.search(words)):
            return "rejected"
        return None

    def _is_spent(self) -> bool:
        """Whether the message says that credit or a long-term quota is used up, so that waiting will not
        help.
        """
        words = self._all_words
        if wording.NO_CREDIT.search(words) or wording.NO_FREE_TIER.search(words):
            return True
        if wording.BRIEF_LIMIT.search(words) or wording.TOO_LONG.search(words):
            return False
        if wording.MONEY_SPENT.search(words):
            return True
        wait = self.retry_after
        lifts_soon = wait <= _BRIEF_WAIT if wait else bool(wording.RATE_LIMIT.search(self.words))
        return bool(wording.QUOTA_SPENT.search(words)) and not lifts_soon

    @property
    def retry_after(self) -> float | None:
        for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            if (value := self.headers.get(name)) and (wait := _seconds(value)) is not None:
                return wait * unit
        hint = re.search(r"(?:retry in |try again in |retryDelay': ')([\d.]+)(ms|s)\b", str(self.error))
        wait = _seconds(hint[1]) if hint else None
        return wait / 1000 if wait and hint and hint[2] == "ms" else wait

    @property
    def detail(self) -> str:
        detail = f"{'Error in the stream' if self.in_stream else f'HTTP {self.status}'}: {self.message}"
        if 300 <= self.status < 400:
            return (
                f"HTTP {self.status}: the address redirects, and redirects are not followed. {CHECK_ADDRESS}"
            )
        if self.status in (404, 405) and "model" not in self.message.lower():
            return f"{detail} ({CHECK_ADDRESS} It often ends in /v1.)"
        if wording.NO_FREE_TIER.search(self._all_words):
            return f"{NO_FREE_TIER} {detail}"
        return detail

    def reply(self) -> Reply:
        ending = self.ending
        # Behind any other 5xx a model may have run, and a filter may have stopped what it wrote.
        turned_away = self.status in (501, 503, 529) or ending not in ("failed", "blocked")
        usage = UNBILLED if turned_away and not self.in_stream else None
        return Reply(ending, usage=usage, detail=self.detail, retry_after=self.retry_after)


class NoReply(Refused):
    """Raised for a 200 whose body is not a model's reply, such as an error, a web page or other JSON."""

    def __init__(self, body: str) -> None:
        super().__init__(200, body)

    @property
    def detail(self) -> str:
        return f"HTTP 200, but no reply: {one_line(self.message, 200)}"

    def at_first_call(self, lacks_version: bool) -> Reply:
        """Returns the failure for an address that has never given a reply, so is itself the likely cause."""
        reply = self.reply()
        if reply.ending != "failed" or (not self.is_page and wording.OUTAGE.search(self.words)):
            return reply
        if lacks_version or wording.UNKNOWN_PATH.search(self.words):
            detail = f"{self.detail} ({CHECK_ADDRESS} It often ends in /v1.)"
            return Reply("unknown_model", usage=UNBILLED, detail=detail)
        return Reply("failed", detail=f"{self.detail} ({CHECK_ADDRESS})")


def _status_in(error: Mapping[str, Any]) -> int | None:
    fields = [str(error.get(key)) for key in ("code", "status", "status_code", "http_status_code", "type")]
    numbers = (int(field) for field in fields if re.fullmatch(r"[45]\d\d", field))
    return next(numbers, None) or next((_STATUS_OF[field] for field in fields if field in _STATUS_OF), None)


def _error_in(body: Any) -> dict[str, Any]:
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except (ValueError, RecursionError):
            return {"message": _MARKUP.sub(" ", body)}
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return {"message": str(body)}
    return body["error"] if isinstance(body.get("error"), dict) else body


def _message_of(error: Mapping[str, Any]) -> str:
    message = error.get("message") or error.get("detail") or error.get("error") or error.get("msg")
    message = message or error.get("code")
    if isinstance(message, list):
        message = "; ".join(
            f"{item.get('loc')}: {item.get('msg')}" if isinstance(item, dict) else str(item)
            for item in message
        )
    # OpenRouter passes on the words of the provider behind it.
    if isinstance(metadata := error.get("metadata"), dict) and metadata.get("raw"):
        message = f"{message}: {metadata['raw']}"
    return one_line(str(message or ""), _MAX_DETAIL) or "no reason given"


def _seconds(value: str) -> float | None:
    """Parses a Retry-After value, which is seconds or an HTTP date, into seconds from now."""
    from email.utils import parsedate_to_datetime

    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def refusal_in(error: BaseException) -> Refused | None:
    """Returns the `Refused` in an exception's chain of causes, if any. SDKs wrap what their client raises."""
    return next((cause for cause in _causes(error) if isinstance(cause, Refused)), None)


def reply_for(error: BaseException) -> Reply:
    """Converts any exception from a request into a failed reply."""
    if refused := refusal_in(error):
        return refused.reply()
    causes = list(_causes(error))
    if any(isinstance(cause, OSError) and cause.errno in (errno.EMFILE, errno.ENFILE) for cause in causes):
        # This is treated as a rate limit, since making fewer calls at once cures both.
        detail = "This computer, not the model, has run out of open files. Raise the limit with ulimit -n."
        return Reply("rate_limited", usage=UNBILLED, detail=detail, retry_after=1.0)
    for cause in causes:
        if isinstance(cause, Unreachable):
            return Reply("unreachable", usage=UNBILLED, detail=str(cause))
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return Reply("failed", detail="The reply stalled. If the model is only slow, raise its timeout.")
    last = causes[-1]
    what = "The reply could not be read" if isinstance(last, _MISSHAPEN) else "The connection broke"
    return Reply("failed", detail=f"{what} ({type(last).__name__}: {one_line(str(last))})")


_MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
