"""The base class of every model that is reached over the network, which handles keys and connections."""

import asyncio
import threading
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.requests import filled
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import OnProgress

if TYPE_CHECKING:
    from livingarena.engine.providers.remote.transport import Transport

# Imports take turns, since threads that import one package at once can see it half initialised.
_importing = threading.Lock()


class Connected(ABC):
    sdk: ClassVar[str]
    _transport: "Transport"

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self._silence = spec.timeout or spec.kind.timeout
        self._prepared = False

    @abstractmethod
    def _connect(self) -> None:
        """Imports the SDK and makes its client on `self._transport`. It runs in a thread."""

    def _credentials(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    async def prepare(self, on_progress: OnProgress) -> None:
        spec, key = self.spec, self.spec.key
        if spec.lacks_key:
            raise ArenaError(
                f"{spec.provider}:{spec.model} has no API key.", f"Set {' or '.join(spec.unset)}."
            )
        if not all(secret.isascii() and secret.isprintable() for secret in spec.secrets):
            variable = " or ".join((*spec.key_envs, *spec.variables))
            raise ArenaError(
                f"{variable} holds a character that cannot be part of a key.", "Copy the key again."
            )
        if not self._prepared:
            on_progress(f"Loading the {self.sdk} library", 0, 0)
            headers = (self._credentials(key) if key else {}) | filled(spec.headers or {})
            await asyncio.to_thread(self._load, headers)

    def _load(self, headers: dict[str, str]) -> None:
        with _importing:
            from livingarena.engine.providers.remote.transport import Transport

            try:
                self._transport = Transport(self.spec.address, headers, self._silence, self.spec.query)
            except (OSError, ValueError) as error:
                raise ArenaError(
                    f"Cannot set up a connection to {self.spec.address}: {error}.",
                    "Check base_url, and SSL_CERT_FILE if it is set.",
                ) from None
            self._connect()
            self._prepared = True

    async def close(self) -> None:
        if self._prepared:
            await self._transport.aclose()
