"""The adapter for the Chat Completions API, used by DeepSeek, OpenRouter, Ollama, vLLM and most servers."""

import math

from livingarena.engine.config.providers import PROVIDERS
from livingarena.engine.providers.base import UNBILLED, Reply
from livingarena.engine.providers.remote.faults import Refused
from livingarena.engine.providers.remote.model import get_json, given, stream_events
from livingarena.engine.providers.remote.openai_client import CACHE_UP_TO_HERE, OpenAIClientModel
from livingarena.engine.providers.remote.quirks import CallParameters, Feature
from livingarena.engine.providers.remote.reply_builder import Json, ReplyBuilder, tokens
from livingarena.engine.providers.remote.wording import ending_of

_REPORTING_COST = {provider.base_url for provider in PROVIDERS.values() if provider.reports_cost}
_NO_REASON = ("", "null", "none")


class ChatModel(OpenAIClientModel):
    def _lacks(self) -> set[Feature]:
        return set() if self.spec.kind.takes_schema else {"schema"}

    def _compose(self, parameters: CallParameters) -> tuple[Json, Json]:
        effort = parameters.effort
        sent = given(model=self.spec.model, temperature=parameters.temperature)
        sent["max_tokens" if parameters.use("max_tokens") else "max_completion_tokens"] = parameters.cap
        if effort == "none" and self.spec.kind.has_thinking_switch:
            parameters.use("no_thinking")
            sent["thinking"] = {"type": "disabled"}
        elif effort and parameters.use("effort"):
            sent["reasoning_effort"] = effort
        # Far more servers know `user` than the field that replaces it at OpenAI.
        sent |= self._nonce_field(parameters, ("user", "prompt_cache_key"))
        system, user = parameters.prompt()
        sent |= (cache := self._cache_options(parameters))
        content = [{"type": "text", "text": system} | CACHE_UP_TO_HERE] if cache else system
        messages = [{"role": "system", "content": content}] if system else []
        body = sent | {"messages": [*messages, {"role": "user", "content": user}], "stream": True}
        if parameters.use("stream_usage"):
            body["stream_options"] = {"include_usage": True}
        if schema := parameters.schema():
            sent["response_format"] = {"type": "json_schema"}
            form = {"name": parameters.request.purpose, "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        elif parameters.request.schema and parameters.use("json_mode"):
            sent["response_format"] = body["response_format"] = {"type": "json_object"}
        return body, sent

    async def _stream(self, body: Json, builder: ReplyBuilder) -> None:
        # Another gateway's `cost` may be in any unit.
        priced = self.spec.kind.reports_cost or self.spec.address in _REPORTING_COST
        take = _take_priced if priced else _take
        await stream_events(self._client, "/chat/completions", body, take, builder)

    async def _look_up(self) -> Reply | None:
        spec, kind = self.spec, self.spec.kind
        if kind.key_check:
            await get_json(self._client, kind.key_check)
            return None
        names, name = {name.lower() for name in await self.names()}, spec.model.lower()
        # Cloud models, and names that hold a registry, are served without being listed.
        listed = (
            name in names or f"{name}:latest" in names or name.endswith(kind.cloud_suffixes) or "/" in name
        )
        if kind.pull_command and spec.at_vendor and not listed:
            detail = f"The server has no model {spec.model}. Fetch it with: {kind.pull_command} {spec.model}"
            return Reply("unknown_model", usage=UNBILLED, detail=detail)
        return None


def _take(event: Json, builder: ReplyBuilder) -> None:
    """Applies one streamed event to the reply that is being built."""
    builder.model = event.get("model") or builder.model
    choices = event.get("choices")
    choice = choices[0] if choices else {}
    error = choice.get("error") or event.get("error")
    if usage := event.get("usage"):
        _count(usage, builder)
    builder.counted = builder.counted or bool(error) or bool(usage and not choices)
    if delta := choice.get("delta") or choice.get("message"):
        if thinking := delta.get("reasoning_content") or delta.get("reasoning"):
            builder.add(thinking, True)
        _add(delta.get("content"), builder)
        if refusal := delta.get("refusal"):
            builder.refusal = (builder.refusal + refusal)[:1000]
    if choice.get("error"):
        raise Refused(200, choice)
    reason = str(choice.get("finish_reason") or "")
    if not error and reason.lower() not in _NO_REASON:
        # OpenRouter turns a reason that it does not know into "stop" or "error", and gives both.
        native = str(choice.get("native_finish_reason"))
        builder.stop(native if ending_of(native) in ("blocked", "truncated") else reason)


def _take_priced(event: Json, builder: ReplyBuilder) -> None:
    if usage := event.get("usage"):
        builder.usd = _cost(usage)
    _take(event, builder)


def _cost(usage: Json) -> float | None:
    """Returns the dollars that OpenRouter reports for a call, or None if a figure is missing.

    With the user's own vendor key, `cost` is only OpenRouter's fee, so the vendor's charge is added.
    """
    parts = [usage.get("cost")]
    if usage.get("is_byok"):
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    amounts = [part for part in parts if isinstance(part, int | float) and 0 <= part < math.inf]
    return float(sum(amounts)) if len(amounts) == len(parts) else None


def _add(content: str | list[Json] | None, builder: ReplyBuilder, thinking: bool = False) -> None:
    """Adds a message's content to the reply. Mistral sends it as typed parts, with thinking parts nested."""
    if not isinstance(content, list):
        builder.add(content, thinking)
        return
    for part in content:
        _add(part.get("thinking"), builder, True)
        builder.add(part.get("text"), thinking)


def _count(usage: Json, builder: ReplyBuilder) -> None:
    prompt, details = tokens(usage.get("prompt_tokens")), usage.get("prompt_tokens_details") or {}
    builder.count(
        input=prompt,
        # A few servers leave reasoning out of the completion, though not out of the total.
        output=max(tokens(usage.get("completion_tokens")), tokens(usage.get("total_tokens")) - prompt),
        cached=details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
        written=details.get("cache_write_tokens"),
        reasoning=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
    )
