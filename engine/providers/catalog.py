"""Lists the models that a provider offers."""

import asyncio
import re

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.registry import open_model
from livingarena.engine.providers.remote.faults import reply_for
from livingarena.engine.providers.remote.model import LOOKUP_SECONDS, RemoteModel
from livingarena.engine.providers.secrets import Scrubber
from livingarena.engine.text import printable

_NOT_FOR_TEXT = re.compile(
    r"embed|whisper|\btts\b|transcribe|realtime|audio|moderation|dall-e|\bimage|sora|davinci|babbage"
)


async def list_models(spec: ModelSpec) -> list[str]:
    """Returns the sorted names of the text models at `spec`'s address. Raises `ArenaError`."""
    model = open_model(spec)
    if not isinstance(model, RemoteModel):
        raise ArenaError(f"The {spec.provider} provider has no list of models.", "Type the model's name.")
    await model.prepare(lambda *_: None)
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            names = {name for name in await model.names() if name == printable(name, 500)}
    except Exception as error:
        reply = reply_for(error)
        variable = " or ".join(spec.key_envs) or "api_key_env"
        suspect = variable if reply.ending in ("bad_key", "rejected") else "the address"
        raise ArenaError(
            f"Cannot list the models at {spec.address}. {Scrubber([spec]).detail(reply.detail)}",
            f"Check {suspect}, or type the model's name.",
        ) from None
    finally:
        await model.close()
    # Only a vendor's list is filtered by name, since a self-hosted model may be called anything.
    return sorted(name for name in names if spec.kind.base_url is None or not _NOT_FOR_TEXT.search(name))
