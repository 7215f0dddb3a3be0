"""The table of providers and what each can do.

Other code reads this table, and never tests a provider's name.
"""

from dataclasses import dataclass
from typing import Literal

DEFAULT_MAX_TOKENS = 32_000


@dataclass(frozen=True, slots=True)
class Provider:
    """One provider's adapter, defaults and capabilities."""

    adapter: str
    """The adapter as "module:Class" under `engine.providers`. It is imported on first use."""
    runs: Literal["remote", "local", "simulated", "function", "file", "person"] = "remote"
    about: str = ""
    """The provider's description in the app. A vendor has none, and shows whether its key is set."""
    base_url: str | None = None
    """The provider's own address. None if it has none, so that each remote model must be given one."""
    key_envs: tuple[str, ...] = ()
    """The environment variables that may hold the API key. The first that is set is used."""
    self_hosted: bool = False
    """Whether users run the server themselves, so that model names and error messages may be anything."""
    custom: bool = False
    """Whether this is a user's own system, which only answers, and gets questions with no instructions."""

    # Defaults for the provider's models, which their own settings override.
    max_tokens: int = DEFAULT_MAX_TOKENS
    short_prompts: bool = False
    concurrency: int | None = None
    timeout: float = 600.0
    """The default seconds of silence before a call fails.

    A model that hides its reasoning can take minutes.
    """
    assumed_seconds: float | None = None
    """The seconds that a call is assumed to take until one is measured. None uses its role's default."""

    # What calls cost.
    prices: Literal["listed", "free", "unknown"] = "listed"
    """Where prices come from. `free` applies only at the provider's own `base_url`, if it has one."""
    free_suffixes: tuple[str, ...] = ()  # a model whose name has such an ending is free
    cloud_suffixes: tuple[str, ...] = ()  # a model with such an ending runs in a cloud, and is not free
    bills_cache_writes: bool = False
    peaks_on_weekdays_only: bool = False  # peak prices do not apply at weekends
    reports_cost: bool = False
    may_count_cap: bool = False  # the rate limit may count a call's whole token cap

    # Differences in the provider's Chat Completions API.
    takes_schema: bool = True
    has_thinking_switch: bool = False  # thinking is turned off by a `thinking` field, not by an effort
    key_check: str | None = None
    """The API path that checks a key, for a provider whose list of models needs none."""
    pull_command: str | None = None
    """The shell command that downloads a model, for a provider that serves only the models that it lists."""
    context_setting: str = "the server's context size"


_CHAT = "remote.chat:ChatModel"
PROVIDERS: dict[str, Provider] = {
    "openai": Provider(
        "remote.responses:ResponsesModel",
        base_url="https://api.openai.com/v1",
        key_envs=("OPENAI_API_KEY",),
        may_count_cap=True,
    ),
    "anthropic": Provider(
        "remote.messages:MessagesModel",
        base_url="https://api.anthropic.com",
        key_envs=("ANTHROPIC_API_KEY",),
        bills_cache_writes=True,
    ),
    "google": Provider(
        "remote.gemini:GeminiModel",
        base_url="https://generativelanguage.googleapis.com",
        key_envs=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    ),
    "openai-compatible": Provider(
        _CHAT,
        about="your own server: vLLM, SGLang, llama.cpp",
        self_hosted=True,
        prices="unknown",
        may_count_cap=True,
    ),
    "deepseek": Provider(
        _CHAT,
        base_url="https://api.deepseek.com",
        key_envs=("DEEPSEEK_API_KEY",),
        peaks_on_weekdays_only=True,
        takes_schema=False,
        has_thinking_switch=True,
    ),
    "openrouter": Provider(
        _CHAT,
        base_url="https://openrouter.ai/api/v1",
        key_envs=("OPENROUTER_API_KEY",),
        free_suffixes=(":free",),
        reports_cost=True,
        key_check="/key",
    ),
    "ollama": Provider(
        _CHAT,
        about="a model that Ollama serves on this computer",
        base_url="http://127.0.0.1:11434/v1",
        self_hosted=True,
        prices="free",
        cloud_suffixes=(":cloud", "-cloud"),
        pull_command="ollama pull",
        context_setting="OLLAMA_CONTEXT_LENGTH",
    ),
    "local": Provider(
        "local.model:LocalModel",
        runs="local",
        about="a GGUF file or a Hugging Face repository",
        max_tokens=400,
        short_prompts=True,
        assumed_seconds=15.0,
        prices="free",
    ),
    "python": Provider(
        "custom.bot:BotModel",
        runs="function",
        about="your own function, as an answerer",
        custom=True,
        concurrency=1,
        timeout=120.0,
        assumed_seconds=3.0,
        prices="free",
    ),
    "http": Provider(
        "custom.service:ServiceModel",
        about="your own JSON service, as an answerer",
        self_hosted=True,
        custom=True,
        concurrency=8,
        timeout=120.0,
        assumed_seconds=3.0,
        prices="free",
    ),
    "file": Provider(
        "custom.answer_file:FileModel",
        runs="file",
        about="answers from a log or a batch job",
        custom=True,
        assumed_seconds=0.0,
        prices="free",
    ),
    "person": Provider("person:PersonModel", runs="person", assumed_seconds=0.0, prices="free"),
    "sim": Provider(
        "sim.model:SimModel",
        runs="simulated",
        about="a simulated model, for trying things out",
        assumed_seconds=0.0,
        prices="free",
    ),
}
