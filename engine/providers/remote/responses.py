"""The adapter for OpenAI's Responses API."""

from urllib.parse import quote

from livingarena.engine.providers.remote.faults import Refused
from livingarena.engine.providers.remote.model import get_json, given, stream_events
from livingarena.engine.providers.remote.openai_client import CACHE_UP_TO_HERE, OpenAIClientModel
from livingarena.engine.providers.remote.quirks import CallParameters
from livingarena.engine.providers.remote.reply_builder import Json, ReplyBuilder

_LOWEST_CAP = 16
_FINAL = ("response.completed", "response.incomplete", "response.failed")


class ResponsesModel(OpenAIClientModel):
    def _compose(self, parameters: CallParameters) -> tuple[Json, Json]:
        reasoning = given(
            effort=parameters.effort if parameters.effort and parameters.use("effort") else None,
            summary="auto" if parameters.use("summary") else None,
        )
        sent = given(
            model=self.spec.model,
            max_output_tokens=max(parameters.cap, _LOWEST_CAP),
            temperature=parameters.temperature,
            reasoning=reasoning or None,
            store=False if parameters.use("store") else None,
        )
        sent |= self._nonce_field(parameters, ("prompt_cache_key", "user"))
        system, user = parameters.prompt()
        sent |= (cache := self._cache_options(parameters))
        if cache and system:
            # `instructions` is a plain string, which cannot carry the cache breakpoint.
            marked = [{"type": "input_text", "text": system} | CACHE_UP_TO_HERE]
            messages = [{"role": "developer", "content": marked}, {"role": "user", "content": user}]
            body = sent | {"input": messages, "stream": True}
        else:
            body = sent | given(instructions=system or None, input=user, stream=True)
        if schema := parameters.schema():
            sent["text"] = {"format": {"type": "json_schema"}}
            form = {"name": parameters.request.purpose, "schema": schema, "strict": True}
            body["text"] = {"format": {"type": "json_schema"} | form}
        return body, sent

    async def _stream(self, body: Json, builder: ReplyBuilder) -> None:
        await stream_events(self._client, "/responses", body, _take, builder)

    async def _look_up(self) -> None:
        await get_json(self._client, f"/models/{quote(self.spec.model, safe=':')}")


def _take(event: Json, builder: ReplyBuilder) -> None:
    kind = event.get("type")
    if kind == "response.output_text.delta":
        builder.add(event["delta"], builder.held.get("phase") == "commentary")
    elif kind == "response.output_item.added":
        builder.held["phase"] = event["item"].get("phase")
        if builder.held["phase"] == "commentary":
            builder.held["streamed_commentary"] = True
            builder.add("\n\n" if builder.thinking else "", True)
    elif kind in ("response.reasoning_summary_text.delta", "response.reasoning_text.delta"):
        builder.add(event["delta"], True)
    elif kind == "response.reasoning_summary_part.added" and builder.thinking:
        builder.add("\n\n", True)
    elif kind == "response.refusal.delta":
        builder.refusal = (builder.refusal + event["delta"])[:1000]
    elif kind in _FINAL:
        _finish(event["response"], kind.removeprefix("response."), builder)
    elif event.get("object") == "response":
        _finish(event, event["status"], builder)


def _finish(response: Json, status: str, builder: ReplyBuilder) -> None:
    builder.model = response.get("model") or ""
    if usage := response.get("usage"):
        builder.counted = True
        details = usage.get("input_tokens_details") or {}
        builder.count(
            input=usage.get("input_tokens"),
            output=usage.get("output_tokens"),
            cached=details.get("cached_tokens"),
            written=details.get("cache_write_tokens"),
            reasoning=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
        )
    if status == "failed":
        raise Refused(200, response.get("error") or "The response failed.")
    messages = [item for item in response.get("output") or () if item.get("type") == "message"]
    if builder.held.get("streamed_commentary"):
        messages = [item for item in messages if item.get("phase") != "commentary"]
    elif any(item.get("phase") == "commentary" for item in messages):
        # The phases were not known while the text streamed.
        builder.text.clear()
    if not builder.text:
        for item in messages:
            for part in item.get("content") or ():
                builder.add(part.get("text"), item.get("phase") == "commentary")
                builder.refusal = part.get("refusal") or builder.refusal
    builder.stop((response.get("incomplete_details") or {}).get("reason") or status)
