"""The adapter for Anthropic's Messages API."""

from urllib.parse import quote

from livingarena.engine.providers.remote.model import (
    STAND_IN_KEY,
    RemoteModel,
    get_json,
    given,
    stream_events,
)
from livingarena.engine.providers.remote.model_names import thinks_by_default
from livingarena.engine.providers.remote.quirks import CallParameters, Feature
from livingarena.engine.providers.remote.reply_builder import Json, ReplyBuilder, tokens

_EFFORTS = ("none", "low", "medium", "high", "xhigh", "max")
_SHOWN_THINKING = {"type": "adaptive", "display": "summarized"}


class MessagesModel(RemoteModel):
    sdk = "anthropic"

    def _lacks(self) -> set[Feature]:
        # The SDK's version of the API takes no temperature. One that the user set is still tried, so that its
        # refusal is noted.
        return {"temperature"} if self.spec.temperature is None else set()

    def _connect(self) -> None:
        from anthropic import AsyncAnthropic

        self._unreported = self._quirks.effort.restrict(_EFFORTS)
        self._client = AsyncAnthropic(
            api_key=STAND_IN_KEY,
            # The SDK adds these paths itself, but users often paste them into base_url.
            base_url=self.spec.url.removesuffix("/messages").removesuffix("/v1"),
            http_client=self._transport,
            max_retries=0,
            timeout=None,
            open_telemetry=False,
        )

    def _compose(self, parameters: CallParameters) -> tuple[Json, Json]:
        effort = parameters.effort
        sent = given(model=self.spec.model, max_tokens=parameters.cap, temperature=parameters.temperature)
        if effort == "none":
            parameters.use("no_thinking")
            sent["thinking"] = {"type": self._quirks.effort.off}
        elif self._shows_thinking(parameters):
            sent["thinking"] = _SHOWN_THINKING
        output: Json = {"effort": effort} if effort and effort != "none" and parameters.use("effort") else {}
        if nonce := parameters.nonce():
            # LiteLLM leaves `metadata` out of its cache's key, but a stop sequence is part of every key.
            sent["stop_sequences"] = [nonce]
        system, user = parameters.prompt()
        body = sent | {"messages": [{"role": "user", "content": user}], "stream": True}
        if system:
            # Only the system prompt is ever sent again, and writing to the cache costs extra.
            cache = {"type": "ephemeral"} if parameters.use("cache") else None
            body["system"] = [given(type="text", text=system, cache_control=cache)]
        if schema := parameters.schema():
            sent["output_config"] = output | {"format": {"type": "json_schema"}}
            body["output_config"] = output | {"format": {"type": "json_schema", "schema": schema}}
        elif output:
            sent["output_config"] = body["output_config"] = output
        return body, sent

    def _shows_thinking(self, parameters: CallParameters) -> bool:
        """Whether to ask for the model's thinking.

        Asking also turns thinking on, so with no effort set, only a model that thinks anyway is asked.
        """
        if parameters.effort or self.spec.effort not in (None, "none"):
            return parameters.use("thinking")
        return thinks_by_default(self.spec.model) and parameters.use("summary")

    async def _stream(self, body: Json, builder: ReplyBuilder) -> None:
        await stream_events(self._client, "/v1/messages", body, _take, builder)

    async def _look_up(self) -> None:
        await get_json(self._client, f"/v1/models/{quote(self.spec.model, safe='')}")

    async def names(self) -> list[str]:
        listing = await get_json(self._client, "/v1/models?limit=1000")
        return [model["id"] for model in listing["data"] if model.get("lifecycle") != "retired"]


def _take(event: Json, builder: ReplyBuilder) -> None:
    match event.get("type"):
        case "content_block_delta":
            _add(event["delta"], builder)
        case "content_block_start":
            _add(event["content_block"], builder)
        case "message_start":
            builder.model = event["message"].get("model") or ""
            builder.held = event["message"].get("usage") or {}
        case "message_delta":
            _count(builder.held | given(**event.get("usage") or {}), builder)
            _stop(event["delta"], builder)
        case "message_stop":
            builder.finish()
        case "message":
            builder.model = event.get("model") or ""
            for block in event["content"]:
                _add(block, builder)
            _count(event.get("usage") or {}, builder)
            _stop(event, builder)
            builder.finish()


def _add(block: Json, builder: ReplyBuilder) -> None:
    if "thinking" in block:
        builder.add(block["thinking"], True)
    else:
        builder.add(block.get("text"))


def _count(usage: Json, builder: ReplyBuilder) -> None:
    cached, written = (tokens(usage.get(f"cache_{use}_input_tokens")) for use in ("read", "creation"))
    thinking = (usage.get("output_tokens_details") or {}).get("thinking_tokens")
    all_input = tokens(usage.get("input_tokens")) + cached + written
    builder.count(all_input, usage.get("output_tokens"), cached=cached, written=written, reasoning=thinking)
    builder.counted = True


def _stop(message: Json, builder: ReplyBuilder) -> None:
    details = message.get("stop_details") or {}
    why = ": ".join(filter(None, (details.get("category"), details.get("explanation"))))
    if reason := message.get("stop_reason"):
        builder.stop(reason, why)
