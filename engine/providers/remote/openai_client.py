"""The base class of the two adapters that use the openai SDK: Chat Completions and Responses."""

from livingarena.engine.providers.remote.model import STAND_IN_KEY, RemoteModel, get_json
from livingarena.engine.providers.remote.model_names import bills_cache_writes
from livingarena.engine.providers.remote.quirks import CallParameters
from livingarena.engine.providers.remote.reply_builder import Json

CACHE_UP_TO_HERE = {"prompt_cache_breakpoint": {"mode": "explicit"}}


class OpenAIClientModel(RemoteModel):
    sdk = "openai"
    adds_version = False

    def _connect(self) -> None:
        from openai import AsyncOpenAI

        # Users often paste the whole endpoint into base_url.
        address = self.spec.url.removesuffix("/chat/completions").removesuffix("/responses")
        self._client = AsyncOpenAI(
            api_key=STAND_IN_KEY, base_url=address, http_client=self._transport, max_retries=0, timeout=None
        )

    def _cache_options(self, parameters: CallParameters) -> Json:
        """Returns the options that cache only the system prompt, since paying to cache the
        rest is a waste.
        """
        if bills_cache_writes(self.spec.model) and parameters.use("cache_options"):
            return {"prompt_cache_options": {"mode": "explicit"}}
        return {}

    def _nonce_field(self, parameters: CallParameters, fields: tuple[str, ...]) -> Json:
        """Returns the request's nonce under the first of `fields` that the user's
        `extra_body` leaves free.
        """
        free = [field for field in fields if field not in (self.spec.extra_body or {})]
        return {free[0]: nonce} if free and (nonce := parameters.nonce()) else {}

    async def names(self) -> list[str]:
        listing = await get_json(self._client, "/models")
        return [model["id"] for model in (listing if isinstance(listing, list) else listing["data"] or ())]
