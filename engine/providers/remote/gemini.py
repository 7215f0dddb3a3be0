"""The adapter for Google's generateContent API.

The newer Interactions API costs ten times the CPU per event.
"""

from livingarena.engine.config.requests import merged
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.remote.effort import LEVELS
from livingarena.engine.providers.remote.events import Events
from livingarena.engine.providers.remote.model import STAND_IN_KEY, RemoteModel, given
from livingarena.engine.providers.remote.quirks import CallParameters
from livingarena.engine.providers.remote.reply_builder import Json, ReplyBuilder, tokens

# The `-latest` aliases are missing from v1.
_API_VERSION = "v1beta"


class GeminiModel(RemoteModel):
    sdk = "google-genai"

    def _credentials(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def _connect(self) -> None:
        import httpx2
        from google.genai import Client, types
        from google.genai.client import DebugConfig

        levels = [level.value.lower() for level in types.ThinkingLevel if "UNSPECIFIED" not in level.value]
        if self.spec.effort and self.spec.effort not in (*levels, *LEVELS):
            raise ArenaError(
                f'Google has no effort "{self.spec.effort}".', f"Set effort to one of {', '.join(levels)}."
            )
        self._unreported = self._quirks.effort.restrict(levels)
        self._client = Client(
            api_key=STAND_IN_KEY,
            vertexai=False,
            debug_config=DebugConfig(client_mode=None),
            http_options=types.HttpOptions(
                base_url=self.spec.url.removesuffix(f"/{_API_VERSION}").removesuffix("/v1"),
                api_version=_API_VERSION,
                httpx_async_client=self._transport,
                # Never used, but the SDK would load certificates for one of its own.
                httpx_client=httpx2.Client(transport=httpx2.BaseTransport()),
            ),
        )

    def _compose(self, parameters: CallParameters) -> tuple[Json, Json]:
        level = parameters.effort.upper() if parameters.effort and parameters.use("effort") else None
        thinking = given(include_thoughts=parameters.use("summary") or None, thinking_level=level)
        system, user = parameters.prompt()
        schema, nonce = parameters.schema(), parameters.nonce()
        sent = given(
            max_output_tokens=parameters.cap,
            temperature=parameters.temperature,
            thinking_config=thinking or None,
            response_mime_type="application/json" if schema else None,
            stop_sequences=[nonce] if nonce else None,
            store=False if parameters.use("store") else None,
        )
        config = sent | given(
            system_instruction=system or None,
            response_json_schema=schema,
            # Each continuation is another billed request, past the token cap.
            automatic_continuation=False,
            automatic_function_calling={"disable": True},
        )
        model = {"model": self.spec.model}
        return model | {"contents": user, "config": config}, model | sent

    def _with_extra(self, body: Json, extra: Json) -> Json:
        """Passes the user's `extra_body` to the SDK, which merges it into the request that it writes."""
        return merged(body, {"config": {"http_options": {"extra_body": extra}}})

    async def _stream(self, body: Json, builder: ReplyBuilder) -> None:
        # The SDK only writes the request, since its reader fails on keep-alives and on gateways' errors.
        events = Events(_take, builder)
        self._transport.divert(events.feed)
        async for _ in await self._client.aio.models.generate_content_stream(**body):
            pass
        events.close()

    async def _look_up(self) -> None:
        await self._client.aio.models.get(model=self.spec.model)

    async def names(self) -> list[str]:
        return [
            model.name.removeprefix("models/")
            async for model in await self._client.aio.models.list(config={"page_size": 1000})
            if model.name and "generateContent" in (model.supported_actions or ["generateContent"])
        ]


def _take(chunk: Json, builder: ReplyBuilder) -> None:
    builder.model = chunk.get("modelVersion") or builder.model
    if usage := chunk.get("usageMetadata"):
        thoughts = tokens(usage.get("thoughtsTokenCount"))
        output = tokens(usage.get("candidatesTokenCount")) + thoughts
        cached = usage.get("cachedContentTokenCount")
        builder.count(usage.get("promptTokenCount"), output, cached=cached, reasoning=thoughts)
    if candidates := chunk.get("candidates"):
        candidate = candidates[0]
        for part in (candidate.get("content") or {}).get("parts") or ():
            builder.add(part.get("text"), bool(part.get("thought")))
        if (reason := candidate.get("finishReason")) and reason != "FINISH_REASON_UNSPECIFIED":
            builder.stop(reason, candidate.get("finishMessage") or "")
    elif (feedback := chunk.get("promptFeedback")) and feedback.get("blockReason"):
        why = f"{feedback['blockReason']}. {feedback.get('blockReasonMessage') or ''}"
        builder.end("blocked", f"The prompt was blocked: {why}".strip())
