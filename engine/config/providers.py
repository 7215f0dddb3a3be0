"""The providers, and what each can do. Other code asks this table, and never goes by a provider's name."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_MAX_TOKENS = 32_000


@dataclass(frozen=True, slots=True)
class Provider:
    adapter: str
    """The module under `engine.providers` and the class in it, imported on first use."""
    runs: Literal["remote", "local", "simulated", "function", "file", "person"] = "remote"
    about: str = ""
    """How the app describes it. For a vendor, the app says whether its key is set instead."""
    base_url: str | None = None
    """None for a remote provider whose models must each be given an address."""
    key_envs: tuple[str, ...] = ()
    """The variables that may hold its key; the first that is set counts."""
    self_hosted: bool = False
    """Its models may have any name, and its servers may refuse a request in any words."""
    custom: bool = False
    """It is the user's own system, which only answers, and gets a question with none of our instructions."""

    # What its models get unless their settings say otherwise.
    max_tokens: int = DEFAULT_MAX_TOKENS
    short_prompts: bool = False
    concurrency: int | None = None
    timeout: float = 600.0
    """A model that hides its reasoning can send nothing for minutes."""
    assumed_seconds: float | None = None
    """How long a call is taken to last until one is measured. None estimates it from the tokens."""

    # What calls cost.
    prices: Literal["listed", "free", "unknown"] = "listed"
    """`free` holds only at its own `base_url`, if it has one."""
    free_suffixes: tuple[str, ...] = ()  # a model whose name ends so is free
    cloud_suffixes: tuple[str, ...] = ()  # a model whose name ends so is not free, as it runs in a cloud
    bills_cache_writes: bool = False
    peaks_on_weekdays_only: bool = False  # its peak prices do not hold at weekends
    reports_cost: bool = False
    may_count_cap: bool = False  # its rate limit may charge a call its whole token cap

    # How it speaks Chat Completions.
    takes_schema: bool = True
    has_thinking_switch: bool = False  # thinking is turned off by a `thinking` field, not by an effort
    key_check: str | None = None
    """The path that checks a key, if its list of models is public."""
    pull_command: str | None = None
    """What fetches a model, if it serves only those that it lists."""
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
