"""One model's settings."""

import os
import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from livingarena.engine.config.addresses import masked, path_keys, unmasked
from livingarena.engine.config.providers import PROVIDERS, Provider
from livingarena.engine.config.traits import Traits

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_API_PATH = re.compile(r"(/v1(beta)?)?(/chat/completions|/responses|/messages)?$")


def _fold(value: Any) -> Any:
    return re.sub(r"[\s_]+", "-", value.strip().lower()) if isinstance(value, str) else value


def _refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


AnyCase = BeforeValidator(_fold)
"""For a word from a closed set, which people type in any case."""
Count = Annotated[int, BeforeValidator(_refuse_bool)]
Amount = Annotated[float, BeforeValidator(_refuse_bool), Field(ge=0)]
AmountOrInf = Annotated[float, Field(ge=0, allow_inf_nan=True), BeforeValidator(_refuse_bool)]


class Settings(BaseModel):
    # A value is never echoed in an error, since people paste keys into the wrong place.
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False, hide_input_in_errors=True
    )


class Price(Settings):
    """US dollars per million tokens."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None


class ModelSpec(Settings):
    provider: Annotated[str, AnyCase]
    model: str = Field(min_length=1, max_length=500)
    base_url: str | None = Field(None, repr=False)
    api_key_env: str | None = None
    concurrency: Count | None = Field(None, ge=1)
    max_tokens: Count | None = Field(None, ge=1, le=1_000_000)
    effort: Annotated[str, AnyCase] | None = None
    temperature: Amount | None = Field(None, le=2)
    price: Price | None = None
    timeout: Amount | None = Field(None, gt=0)
    """Seconds of silence after which a call counts as stalled."""
    short_prompts: bool | None = None
    traits: Traits | None = None

    @field_validator("provider")
    @classmethod
    def _known_provider(cls, name: str) -> str:
        if name not in PROVIDERS:
            raise ValueError(f"should be one of {', '.join(PROVIDERS)}")
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("should be an address such as http://127.0.0.1:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("is saved in the session, so it may hold no password or query; use api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        looks_like_key = name is not None and len(name) > 24 and not name.isupper() and name not in os.environ
        if name is not None and (looks_like_key or not re.fullmatch(r"[A-Za-z_]\w*", name)):
            raise ValueError("should be the name of an environment variable, such as MY_KEY, never the key")
        return name

    @model_validator(mode="after")
    def _fits_provider(self) -> "ModelSpec":
        if self.networked and not (self.base_url or self.kind.base_url):
            raise ValueError(f"needs a base_url, since its provider is {self.provider}")
        if self.base_url and not self.networked:
            raise ValueError(f"takes no base_url, since a {self.provider} model runs on this machine")
        if self.traits and not self.simulated:
            raise ValueError("takes no traits, which are for the sim provider")
        return self

    @property
    def kind(self) -> Provider:
        """What its provider can do."""
        return PROVIDERS[self.provider]

    @property
    def simulated(self) -> bool:
        return self.kind.runs == "simulated"

    @property
    def local(self) -> bool:
        return self.kind.runs == "local"

    @property
    def at_vendor(self) -> bool:
        """Whether its calls go to its provider's own address."""
        return self.networked and self.base_url in (None, self.kind.base_url)

    @property
    def networked(self) -> bool:
        return self.kind.runs == "remote"

    @property
    def url(self) -> str:
        """Where a networked model's calls go. It may hold a key, so only `address` is shown or saved."""
        return unmasked(self.base_url, self.key) if self.base_url else self.kind.base_url or ""

    @property
    def address(self) -> str:
        """Its `url`, with any key in the path masked."""
        return masked(self.base_url, self.key) if self.base_url else self.kind.base_url or ""

    @property
    def server(self) -> str:
        """The same for every way of writing one address. It tells servers apart, and is never called."""
        if not self.networked:
            return self.provider
        parts = urlsplit(self.address)
        host = "localhost" if parts.hostname in _LOOPBACK else parts.hostname
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        return f"{host}:{port}{_API_PATH.sub('', parts.path)}"

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for one model on one server, whatever its name and settings in the arena."""
        return self.server, self.model.removeprefix("models/").removesuffix(":latest")

    @property
    def family(self) -> str:
        """The model's id alone, which is the same whether it is reached directly or through a router."""
        return self.identity[1].rpartition("/")[2].lower().replace(".", "-")

    @property
    def key_envs(self) -> tuple[str, ...]:
        """Where its key may be. A vendor's key goes to another address only if `api_key_env` names it."""
        if self.api_key_env:
            return (self.api_key_env,)
        return self.kind.key_envs if self.at_vendor else ()

    @property
    def key(self) -> str | None:
        return next((key for name in self.key_envs if (key := os.environ.get(name, "").strip())), None)

    @property
    def secrets(self) -> list[str]:
        """Its key, and any in its address."""
        in_path = path_keys(self.url, self.key) if self.base_url else []
        return [*in_path, self.key] if self.key else in_path

    @property
    def lacks_key(self) -> bool:
        return bool(self.key_envs) and self.key is None

    @property
    def token_cap(self) -> int:
        return self.max_tokens or self.kind.max_tokens

    @property
    def wants_short_prompts(self) -> bool:
        return self.kind.short_prompts if self.short_prompts is None else self.short_prompts
