"""The `http` provider: any service that takes JSON by POST."""

import asyncio
import json
from dataclasses import replace
from typing import Any

from livingarena.engine.config.requests import filled
from livingarena.engine.providers.base import UNBILLED, OnText, Reply, Request
from livingarena.engine.providers.custom.answers import reply_of
from livingarena.engine.providers.remote.connection import Connected
from livingarena.engine.providers.remote.faults import refusal_in, reply_for
from livingarena.engine.text import one_line

_USUAL_BODY = {"question": "$question"}
_SETTINGS = ("bad_key", "no_credit", "unknown_model")
"""Endings that stop a model."""


class ServiceModel(Connected):
    sdk = "HTTP"
    _answered = False

    def _connect(self) -> None:
        """It needs no SDK."""

    async def probe(self) -> Reply | None:
        """A service has no free request."""
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        try:
            async with asyncio.timeout(self._silence):
                text = await self._post(request.user)
        except Exception as error:
            return self._fault(error)
        try:
            answer = self._picked(text)
        except ValueError as error:
            # Once it has answered, the settings are right, and this question is what it failed on.
            return Reply("failed" if self._answered else "unknown_model", detail=str(error))
        self._answered |= bool(answer)
        return reply_of(answer, on_text)

    async def _post(self, question: str) -> str:
        from httpx2 import Request as HttpRequest

        body = filled(_USUAL_BODY if self.spec.body is None else self.spec.body, question)
        headers = {"content-type": "application/json", "accept": "application/json, text/plain"}
        sent = HttpRequest("POST", self.spec.url, content=json.dumps(body).encode(), headers=headers)
        return (await self._transport.send(sent)).content.decode("utf-8-sig", errors="replace")

    def _fault(self, error: Exception) -> Reply:
        reply, refused = reply_for(error), refusal_in(error)
        if refused and reply.ending in _SETTINGS and self._answered and refused.status not in (401, 402):
            return Reply("failed", usage=UNBILLED, detail=f"HTTP {refused.status}: {refused.message}")
        return replace(reply, detail=reply.detail.replace(" It often ends in /v1.", ""))

    def _picked(self, text: str) -> str | None:
        """The answer within a reply. Raises `ValueError`, which says what the reply holds instead."""
        try:
            value: Any = json.loads(text, parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            if self.spec.reply or text.lstrip().lower().startswith(("<!doctype", "<html")):
                raise ValueError(f"Its reply is not JSON: {one_line(text, 100)}") from None
            return text
        passed: list[str] = []
        for step in self.spec.reply.split(".") if self.spec.reply else ():
            try:
                value = value[int(step)] if isinstance(value, list) else value[step]
            except (LookupError, TypeError, ValueError):
                raise ValueError(f'Its reply has no "{self.spec.reply}": {_held(passed, value)}') from None
            passed.append(step)
        if isinstance(value, dict | list):
            raise ValueError(f"Its answer is not text: {_held(passed, value)}")
        return json.dumps(value) if isinstance(value, bool) else value


def _held(path: list[str], value: Any) -> str:
    where = f'"{".".join(path)}"' if path else "it"
    if isinstance(value, dict):
        return f"{where} has the keys {one_line(', '.join(value))}"
    return f"{where} is a list of {len(value)}" if isinstance(value, list) else f"{where} has no fields"
