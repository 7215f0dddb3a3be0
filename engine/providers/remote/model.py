"""The base class of the adapters for language models on a server."""

import asyncio
import json
import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.requests import filled, merged
from livingarena.engine.providers.base import UNBILLED, OnText, Reply, Request
from livingarena.engine.providers.remote.caps import exceeded_limit
from livingarena.engine.providers.remote.connection import Connected
from livingarena.engine.providers.remote.events import Events
from livingarena.engine.providers.remote.faults import NoReply, refusal_in, reply_for
from livingarena.engine.providers.remote.prompt_cut import PromptCheck
from livingarena.engine.providers.remote.quirks import CallParameters, Feature, Quirks
from livingarena.engine.providers.remote.rate_headers import allowance_use, token_reading
from livingarena.engine.providers.remote.reply_builder import Json, ReplyBuilder

LOOKUP_SECONDS = 20
STAND_IN_KEY = "unused"
"""The dummy key that an SDK is given, so that it looks for none itself. The transport sends the real one."""

# A server may send keep-alives for ever, so it must send some text within this many timeouts.
_PATIENCE = 3
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class RemoteModel(Connected):
    adds_version: ClassVar[bool] = True
    """Whether the SDK adds a path such as /v1 to the address."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        unfamiliar = not spec.at_vendor or spec.kind.self_hosted
        self._quirks = Quirks(self._lacks(), spec.effort, unfamiliar)
        self._prompts = PromptCheck()
        self._unreported: str | None = None
        """A note on a setting that was changed before any call. The first call reports it."""
        self._replied = False

    @abstractmethod
    def _compose(self, parameters: CallParameters) -> tuple[Json, Json]:
        """Returns the request's body, and the parameters to save in the session."""

    @abstractmethod
    async def _stream(self, body: Json, builder: ReplyBuilder) -> None: ...

    @abstractmethod
    async def _look_up(self) -> Reply | None:
        """Makes the free request that checks the key, the address and the model's name."""

    @abstractmethod
    async def names(self) -> list[str]:
        """Lists the names of the models at this address. Errors from the request are not caught."""

    def _with_extra(self, body: Json, extra: Json) -> Json:
        return merged(body, extra)

    def _lacks(self) -> set[Feature]:
        """Returns the features that this model is known in advance to refuse."""
        return set()

    async def preflight(self) -> Reply | None:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS) as deadline:
                return await self._look_up()
        except Exception as error:
            if deadline.expired() and self.spec.timeout is None:
                detail = (
                    f"{self.spec.address} gave no answer in {LOOKUP_SECONDS} s. "
                    "If it is only slow, set the model's timeout."
                )
                return Reply("unreachable", usage=UNBILLED, detail=detail)
            reply, refused = reply_for(error), refusal_in(error)
        if refused is None:
            return reply if reply.ending == "unreachable" else None
        if reply.ending == "bad_key":
            # A key may be allowed to call a model, yet not to list them.
            limited = any(word in refused.message for word in ("scope", "permission"))
            return None if limited else reply
        # Gateways serve names that they do not list, so only a vendor's own "unknown model" is believed.
        named = self.spec.model.removeprefix("models/") in refused.message
        return reply if reply.ending == "unknown_model" and self.spec.at_vendor and named else None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        if change := self._unreported:
            self._unreported = None
            return Reply("adjusted", usage=UNBILLED, detail=f"{change}.")
        temperature = self.spec.temperature if request.temperature is None else request.temperature
        parameters = CallParameters(request, self._quirks, temperature)
        body, sent = self._compose(parameters)
        if extra := self.spec.extra_body:
            body, sent = self._with_extra(body, filled(extra)), merged(sent, extra)
        builder = ReplyBuilder(on_text, self._silence * _PATIENCE)
        fault = None
        if request.nonce:
            self._transport.bypass_caches()
        try:
            async with builder.deadline:
                await self._stream(body, builder)
        except Exception as error:
            if builder.listener_error:
                raise builder.listener_error from None
            fault = reply_for(error) if builder.size or builder.ending else self._fault(error, parameters)
        finally:
            headers = self._transport.hang_up()
        reply = builder.reply(sent, fault)
        if parameters.cap < request.max_tokens:
            reply = replace(reply, max_tokens=parameters.cap)
        if builder.ending not in ("complete", "truncated", "blocked"):
            return reply
        self._replied = True
        if use := allowance_use(headers, reply.usage or UNBILLED):
            reply = replace(reply, allowance=use, token_reading=token_reading(headers))
        if reply.usage and reply.ending != "blocked" and (cut := self._prompts.cut(request, reply.usage)):
            return replace(reply, ending="prompt_cut", detail=cut)
        return self._quirks.after_reply(reply, parameters)

    def _fault(self, error: Exception, parameters: CallParameters) -> Reply:
        """Converts an error that came before any text into a reply, blaming the address or a parameter if
        due.
        """
        refused = refusal_in(error)
        if refused is None:
            return reply_for(error)
        if isinstance(refused, NoReply) and not (self._replied or self.spec.at_vendor):
            has_version = self.adds_version or re.search(r"[^/]/v\d", self.spec.address)
            fault = refused.at_first_call(lacks_version=not has_version)
        else:
            fault = refused.reply()
        if fault.ending == "rate_limited":
            return replace(fault, exceeded=exceeded_limit(refused.words, parameters.cap))
        return self._quirks.after_refusal(refused, parameters, fault)


async def stream_events(
    client: Any, path: str, body: Json, take: Callable[[Json, ReplyBuilder], None], builder: ReplyBuilder
) -> None:
    """Streams a call through the raw `post` of an openai or anthropic client.

    That skips the SDK's typed models, which are slow.
    """
    from httpx2 import Response

    # A whole address spares the SDK from joining and parsing one for each call.
    url = str(client.base_url).rstrip("/") + path
    response = await client.post(url, content=_ENCODER.encode(body).encode(), cast_to=Response, stream=True)
    events = Events(take, builder)
    async for chunk in response.stream:
        events.feed(chunk)
    events.close()


async def get_json(client: Any, path: str) -> Any:
    from httpx2 import Response

    return (await client.get(path, cast_to=Response)).json()


def given(**parameters: Any) -> Json:
    """Returns the parameters that are not None. A server treats a null differently from a missing one."""
    return {name: value for name, value in parameters.items() if value is not None}
