"""The settings of one model, as given in a [models.NAME] table."""

import os
import re
from collections.abc import Callable
from datetime import date
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
    model_validator,
)

from livingarena.engine.config import requests
from livingarena.engine.config.addresses import masked, path_keys, unmasked
from livingarena.engine.config.providers import PROVIDERS, Provider
from livingarena.engine.config.traits import Traits

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_API_PATH = re.compile(r"(/v1(beta)?)?(/chat/completions|/responses|/messages)?$")
_NOT_COMPARED = {
    *("model", "base_url", "api_key_env", "concurrency", "timeout", "price", "max_tokens"),
    *("version", "contexts", "system_prompt_file", "function", "from_session"),
}
_FUNCTION = re.compile(r".+:[^\W\d][\w.]*")


def function_name(function: Callable[..., Any]) -> str:
    """Returns a callable's name. A partial is named after its function, and an object after its class."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _fold(value: Any) -> Any:
    return re.sub(r"[\s_]+", "-", value.strip().lower()) if isinstance(value, str) else value


def _refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _as_text(value: Any) -> Any:
    """Converts a number or a date to text, since users also write a version in those forms."""
    return str(value) if isinstance(value, int | float | date) else value


AnyCase = BeforeValidator(_fold)
"""A validator that normalises the case and separators of a word from a fixed set of choices."""
Count = Annotated[int, BeforeValidator(_refuse_bool)]
Amount = Annotated[float, BeforeValidator(_refuse_bool), Field(ge=0)]
AmountOrInf = Annotated[float, Field(ge=0, allow_inf_nan=True), BeforeValidator(_refuse_bool)]


class Settings(BaseModel):
    """The base class of settings models, which are immutable and refuse unknown keys."""

    # A value is never echoed in an error, since people paste keys into the wrong place.
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False, hide_input_in_errors=True
    )


class Price(Settings):
    """A model's price, in US dollars per million tokens."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None


class ModelSpec(Settings):
    """One model's settings: its provider, its address, and how it is called."""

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
    system_prompt: str | None = Field(None, max_length=1_000_000)
    system_prompt_file: str | None = None
    """The path of a system prompt. Loading the arena reads it into `system_prompt`."""
    headers: dict[str, str] | None = None
    extra_body: dict[str, JsonValue] | None = None
    open_book: bool | None = None
    version: Annotated[str, BeforeValidator(_as_text)] | None = Field(None, max_length=500)
    """The user's label for changes that LivingArena cannot see, such as a rebuilt index.

    Changing it puts the model's saved answers out of date.
    """
    body: dict[str, JsonValue] | list[JsonValue] | None = None
    reply: str | None = None
    contexts: str | None = None
    """The path in a service's reply to the passages that it retrieved, such as sources.*.text."""
    event: str | None = None
    """The kind of event that carries the answer, for a stream in which several kinds have text."""
    # Arena files do not set these two.
    function: Callable[..., Any] | None = Field(None, repr=False)
    from_session: bool | None = None
    """True if the model came from a session file that is not trusted to call it. See `saved.py`."""

    def __hash__(self) -> int:
        return hash((self.provider, self.model, self.base_url))

    @model_validator(mode="before")
    @classmethod
    def _own_system(cls, table: Any) -> Any:
        """Expands shorthands: a callable stands for a python model, and an HTTP service needs no `model`."""
        if callable(table):
            table = {"model": table}
        if not isinstance(table, dict):
            return table
        if callable(function := table.get("model")):
            return {"provider": "python", **table, "model": function_name(function), "function": function}
        kind = PROVIDERS.get(str(_fold(table.get("provider"))))
        if kind and kind.custom and kind.runs == "remote":
            return table | {"model": table.get("model") or "service"}
        return table

    @field_validator("provider")
    @classmethod
    def _known_provider(cls, name: str) -> str:
        if name not in PROVIDERS:
            raise ValueError(f"should be one of {', '.join(PROVIDERS)}")
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("should be an address such as http://127.0.0.1:8000/v1")
        if parts.username or parts.password:
            raise ValueError("is saved in the session, so it may hold no password; use api_key_env")
        requests.check_query(parts.query)
        path = url.partition("#")[0].partition("?")[0]
        # A trailing slash is removed for an SDK, which adds its own path. A service is called as written.
        kind = PROVIDERS.get(info.data.get("provider", ""))
        return (path if kind and kind.custom else path.rstrip("/")) + (
            f"?{parts.query}" if parts.query else ""
        )

    @field_validator("headers")
    @classmethod
    def _plain_headers(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        requests.check_headers(headers or {})
        return headers

    @field_validator("body", "extra_body")
    @classmethod
    def _no_key_in_body(cls, body: Any) -> Any:
        requests.check_body(body)
        return body

    @field_validator("reply", "contexts")
    @classmethod
    def _dotted_path(cls, path: str | None) -> str | None:
        if path and not all(path.split(".")):
            raise ValueError("should be names with a dot between them, such as data.answer or sources.*.text")
        return path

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
        custom, remote = self.kind.custom, self.networked
        takes = {
            **dict.fromkeys(("system_prompt", "system_prompt_file", "temperature", "effort"), not custom),
            **dict.fromkeys(("body", "reply", "contexts", "event"), custom and remote),
            "headers": remote,
            **dict.fromkeys(("price", "max_tokens"), not self.recorded),
            "extra_body": remote and not custom,
        }
        if key := next((key for key in takes if getattr(self, key) is not None and not takes[key]), None):
            raise ValueError(f"takes no {key}, since its provider is {self.provider}")
        if self.system_prompt and self.system_prompt_file:
            raise ValueError("takes system_prompt or system_prompt_file, not both")
        if self.body is not None and requests.filled(self.body, "") == requests.filled(self.body):
            raise ValueError('needs "$question" in its body, as in body = { query = "$question" }')
        if self.kind.runs == "function" and not (
            self.function or self.from_session or _FUNCTION.fullmatch(self.model)
        ):
            raise ValueError('needs a model such as "bot.py:answer", which names a file and a function in it')
        requests.check_extra_body(self.extra_body or {}, priced=self.price is not None)
        return self

    @property
    def kind(self) -> Provider:
        """The description of the model's provider: its defaults and what it can do."""
        return PROVIDERS[self.provider]

    @property
    def simulated(self) -> bool:
        return self.kind.runs == "simulated"

    @property
    def local(self) -> bool:
        return self.kind.runs == "local"

    @property
    def recorded(self) -> bool:
        """Whether the model's answers are read from a file, so that it is never called."""
        return self.kind.runs == "file"

    @property
    def is_person(self) -> bool:
        return self.kind.runs == "person"

    @property
    def at_vendor(self) -> bool:
        """Whether the model's calls go to its provider's own address, and not to a gateway."""
        return self.networked and self._without_query in ("", self.kind.base_url)

    @property
    def networked(self) -> bool:
        return self.kind.runs == "remote"

    @property
    def is_tried_out(self) -> bool:
        """Whether the model gets a trial call before a run."""
        return self.networked or (self.kind.custom and not self.recorded)

    @property
    def url(self) -> str:
        """The address to which calls go. It may hold a key, so only `address` is shown or saved."""
        return unmasked(self._without_query, self.key) if self.base_url else self.kind.base_url or ""

    @property
    def address(self) -> str:
        """The model's `url` with any key in its path masked, which is safe to show and to save."""
        return masked(self._without_query, self.key) if self.base_url else self.kind.base_url or ""

    @property
    def _raw_query(self) -> str:
        return (self.base_url or "").partition("?")[2]

    @property
    def _without_query(self) -> str:
        return (self.base_url or "").partition("?")[0]

    @property
    def saved_url(self) -> str | None:
        """The `base_url` as a session saves it, with any key in its path masked."""
        return self.base_url and self.address + self.base_url.removeprefix(self._without_query)

    @property
    def query(self) -> str:
        """The query string of `base_url` as it is sent, with each ${NAME} filled in."""
        return urlencode([(name, requests.filled(value)) for name, value in parse_qsl(self._raw_query, True)])

    @property
    def variables(self) -> list[str]:
        """The environment variables that the settings refer to as ${NAME}. Their values count as keys."""
        parts = [self._raw_query, self.headers, self.body, self.extra_body]
        return list(dict.fromkeys(requests.variables(parts)))

    @property
    def secret_variables(self) -> list[str]:
        """The `variables` that fill a field with a secret's name, such as Authorization or api_key."""
        parts = [dict(parse_qsl(self._raw_query)), self.headers, self.body, self.extra_body]
        return requests.secret_variables(parts)

    @property
    def redirects_key(self) -> bool:
        """Whether the model sends a key other than its vendor's usual one, or to another address."""
        return bool(self.api_key_env) and not (self.at_vendor and self.api_key_env in self.kind.key_envs)

    @property
    def needs_arena_file(self) -> bool:
        """Whether calling the model could run code or send a secret, so that a session alone may not."""
        return self.kind.custom or bool(self.variables)

    @property
    def server(self) -> str:
        """A normalised form of the address, for telling servers apart. It is never called."""
        if not self.networked:
            return self.provider
        parts = urlsplit(self.address)
        host = "localhost" if parts.hostname in _LOOPBACK else parts.hostname
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        return f"{host}:{port}{_API_PATH.sub('', parts.path)}"

    @property
    def identity(self) -> tuple[str, str]:
        """The server and the model id, which identify a model whatever its name and other settings."""
        return self.server, self.model.removeprefix("models/").removesuffix(":latest")

    def is_called_like(self, other: "ModelSpec") -> bool:
        """Whether calls to the two models would send the same request to the same weights."""
        # A simulated model's answers depend on its name, and two different callables may share a name.
        if self.simulated or (self.kind.runs == "function" and ":" not in self.model):
            return False
        mine, theirs = (spec.model_dump(exclude=_NOT_COMPARED) for spec in (self, other))
        return self.identity == other.identity and mine == theirs and self._raw_query == other._raw_query

    @property
    def family(self) -> str:
        """The bare model id, which is the same whether the model is reached directly or through a router."""
        return self.identity[1].rpartition("/")[2].lower().replace(".", "-")

    @property
    def key_envs(self) -> tuple[str, ...]:
        """The environment variables that may hold the model's API key.

        A vendor's usual key is sent to another address only if `api_key_env` names it.
        """
        if self.api_key_env:
            return (self.api_key_env,)
        return self.kind.key_envs if self.at_vendor else ()

    @property
    def key(self) -> str | None:
        return next((key for name in self.key_envs if (key := os.environ.get(name, "").strip())), None)

    @property
    def secrets(self) -> list[str]:
        """The model's API key, and the values of its `variables`."""
        values = (os.environ.get(name, "").strip() for name in self.variables)
        return [value for value in (self.key, *values) if value]

    @property
    def keys_in_path(self) -> list[str]:
        return path_keys(self.url, self.key) if self.base_url else []

    @property
    def unset(self) -> tuple[str, ...]:
        """The environment variables that could supply the first key that is missing. Empty if none is."""
        if self.key_envs and self.key is None:
            return self.key_envs
        return tuple(name for name in self.variables if not os.environ.get(name, "").strip())[:1]

    @property
    def lacks_key(self) -> bool:
        return bool(self.unset)

    @property
    def calls_at_once(self) -> int | None:
        return self.concurrency or self.kind.concurrency

    @property
    def reads_book(self) -> bool:
        """Whether the model is given a question's passage. By default, all but a user's own system are."""
        return not self.kind.custom if self.open_book is None else self.open_book

    @property
    def token_cap(self) -> int:
        return self.max_tokens or self.kind.max_tokens

    @property
    def wants_short_prompts(self) -> bool:
        return self.kind.short_prompts if self.short_prompts is None else self.short_prompts
