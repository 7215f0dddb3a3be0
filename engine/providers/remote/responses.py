"""OpenAI's Responses API."""

from urllib.parse import quote

from livingarena.engine.providers.remote.faults import Refused
from livingarena.engine.providers.remote.model import get_json, given, stream_events
from livingarena.engine.providers.remote.openai_client import CACHE_UP_TO_HERE, OpenAIClientModel
from livingarena.engine.providers.remote.quirks import Terms
from livingarena.engine.providers.remote.reply_builder import Draft, Json

_LOWEST_CAP = 16
_FINAL = ("response.completed", "response.incomplete", "response.failed")


class ResponsesModel(OpenAIClientModel):
    def _compose(self, terms: Terms) -> tuple[Json, Json]:
        reasoning = given(
            effort=terms.effort if terms.effort and terms.use("effort") else None,
            summary="auto" if terms.use("summary") else None,
        )
        sent = given(
            model=self.spec.model,
            max_output_tokens=max(terms.cap, _LOWEST_CAP),
            temperature=terms.temperature,
            reasoning=reasoning or None,
            store=False if terms.use("store") else None,
        )
        system, user = terms.prompt()
        sent |= (cache := self._cache_options(terms))
        if cache and system:
            # `instructions` is a plain string, which cannot carry the mark.
            marked = [{"type": "input_text", "text": system} | CACHE_UP_TO_HERE]
            turns = [{"role": "developer", "content": marked}, {"role": "user", "content": user}]
            body = sent | {"input": turns, "stream": True}
        else:
            body = sent | given(instructions=system or None, input=user, stream=True)
        if schema := terms.schema():
            sent["text"] = {"format": {"type": "json_schema"}}
            form = {"type": "json_schema", "name": terms.request.purpose, "schema": schema, "strict": True}
            body["text"] = {"format": form}
        return body, sent

    async def _stream(self, body: Json, draft: Draft) -> None:
        await stream_events(self._client, "/responses", body, _take, draft)

    async def _look_up(self) -> None:
        await get_json(self._client, f"/models/{quote(self.spec.model, safe=':')}")


def _take(event: Json, draft: Draft) -> None:
    kind = event.get("type")
    if kind == "response.output_text.delta":
        draft.add(event["delta"], draft.held.get("phase") == "commentary")
    elif kind == "response.output_item.added":
        draft.held["phase"] = event["item"].get("phase")
        if draft.held["phase"] == "commentary":
            draft.held["streamed_commentary"] = True
            draft.add("\n\n" if draft.thinking else "", True)
    elif kind in ("response.reasoning_summary_text.delta", "response.reasoning_text.delta"):
        draft.add(event["delta"], True)
    elif kind == "response.reasoning_summary_part.added" and draft.thinking:
        draft.add("\n\n", True)
    elif kind == "response.refusal.delta":
        draft.refusal = (draft.refusal + event["delta"])[:1000]
    elif kind in _FINAL:
        _finish(event["response"], kind.removeprefix("response."), draft)
    elif event.get("object") == "response":
        _finish(event, event["status"], draft)


def _finish(response: Json, status: str, draft: Draft) -> None:
    draft.model = response.get("model") or ""
    if usage := response.get("usage"):
        draft.counted = True
        details = usage.get("input_tokens_details") or {}
        draft.count(
            usage.get("input_tokens"),
            usage.get("output_tokens"),
            details.get("cached_tokens"),
            details.get("cache_write_tokens"),
            (usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
        )
    if status == "failed":
        raise Refused(200, response.get("error") or "The response failed.")
    messages = [item for item in response.get("output") or () if item.get("type") == "message"]
    if draft.held.get("streamed_commentary"):
        messages = [item for item in messages if item.get("phase") != "commentary"]
    elif any(item.get("phase") == "commentary" for item in messages):
        # The phases were not known while the text streamed.
        draft.text.clear()
    if not draft.text:
        for item in messages:
            for part in item.get("content") or ():
                draft.add(part.get("text"), item.get("phase") == "commentary")
                draft.refusal = part.get("refusal") or draft.refusal
    draft.stop((response.get("incomplete_details") or {}).get("reason") or status)
