"""The `http` provider, which calls any service that accepts JSON by POST."""

import asyncio
import json
from dataclasses import replace
from email.message import Message
from uuid import uuid4

from livingarena.engine.config.requests import filled
from livingarena.engine.providers.base import UNBILLED, OnText, Reply, Request
from livingarena.engine.providers.custom.answers import reply_of, timed_out
from livingarena.engine.providers.custom.bodies import HTML, Answer, read_answer, web_page
from livingarena.engine.providers.custom.streams import Unusable
from livingarena.engine.providers.remote.connection import Connected
from livingarena.engine.providers.remote.faults import refusal_in, reply_for
from livingarena.engine.rules.types import Ending

MAX_BODY_BYTES = 32_000_000
_USUAL_BODY = {"question": "$question"}
_HEADERS = {
    "content-type": "application/json",
    "accept": "application/json, text/plain, text/event-stream, application/x-ndjson",
}
_BY_STATUS: dict[int, Ending] = {401: "bad_key", 402: "no_credit", 429: "rate_limited"}


class ServiceModel(Connected):
    sdk = "HTTP"
    _answered_as = ""
    """The media type of the service's last usable answer."""
    _closes_streams = False

    def _connect(self) -> None:
        """Does nothing, since plain HTTP needs no SDK client."""

    async def preflight(self) -> Reply | None:
        """Returns None, since a service has no request that is known to be free."""
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        try:
            async with asyncio.timeout(self._silence):
                body, content_type = await self._post(request)
            answer = self._read(body, content_type)
        except Unusable as error:
            return Reply("failed", detail=str(error))
        except TimeoutError:
            return timed_out(self._silence)
        except Exception as error:
            return _fault(error)
        return reply_of(answer.text, answer.contexts, None, on_text)

    async def _post(self, asked: Request) -> tuple[bytearray, str]:
        """Posts the question, and returns the reply's body and its Content-Type."""
        from httpx2 import Request as HttpRequest

        uuid, body = str(uuid4()), bytearray()
        sent = filled(_USUAL_BODY if self.spec.body is None else self.spec.body, asked.user, uuid)
        request = HttpRequest("POST", self.spec.url, content=json.dumps(sent).encode(), headers=_HEADERS)
        if asked.nonce:
            self._transport.bypass_caches()
        try:
            response = await self._transport.send(request, stream=True, uuid=uuid)
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise Unusable(f"The reply is over the limit of {MAX_BODY_BYTES:,} bytes")
                # Some servers keep the connection open after the last event.
                if body.endswith((b"\ndata: [DONE]\n\n", b"\ndata: [DONE]\r\n\r\n")):
                    break
        finally:
            headers = self._transport.hang_up()
        return body, headers.get("content-type", "")

    def _read(self, body: bytearray, content_type: str) -> Answer:
        """Decodes and parses a reply's body. Raises `Unusable` if it holds no answer.

        That includes HTML from a service that usually sends something else, and a stream that lacks its usual
        closing event.
        """
        label = Message()
        label["content-type"] = content_type
        media_type, charset = label.get_content_type(), label.get_content_charset("utf-8")
        try:
            text = body.decode(charset).removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise Unusable(
                f"The service's reply is not {charset} text. Its Content-Type must name the right charset"
            ) from None
        if media_type in HTML and self._answered_as not in ("", *HTML):
            raise web_page(text)
        answer = read_answer(self.spec, text, media_type)
        if answer.is_stream and self._closes_streams and not answer.was_closed:
            raise Unusable("The service's stream was cut short, before its usual closing event")
        if answer.text:
            self._answered_as, self._closes_streams = media_type, answer.was_closed
        return answer


def _fault(error: Exception) -> Reply:
    """Converts a failed request into a reply, going by the HTTP status alone.

    The error's text is ignored, since it may come from whatever stands behind the service. Even a 400 may be
    temporary, so everything but a refused key or payment is retried.
    """
    reply = reply_for(error)
    if not (refused := refusal_in(error)):
        return reply
    ending = _BY_STATUS.get(refused.status, "failed")
    detail = reply.detail.replace(" It often ends in /v1.", "")
    return replace(
        reply, ending=ending, detail=detail, usage=UNBILLED if refused.status < 500 else reply.usage
    )
