"""Infers from a model's name how it must be called. The name may have a gateway's prefix."""

import re

_GPT = re.compile(r"\bgpt-(\d)(?:\.(\d+))?(?!\d)")
_CLAUDE = re.compile(r"\bclaude-[a-z]+-(\d{1,2})(?!\d)")


def bills_cache_writes(name: str) -> bool:
    """Whether the model is GPT-5.6 or later, whose prompts OpenAI caches by default at 1.25
    times the price.
    """
    match = _GPT.search(name.lower())
    return match is not None and (int(match[1]), int(match[2] or 0)) >= (5, 6)


def thinks_by_default(name: str) -> bool:
    """Whether the model is Claude 5 or later, which thinks by default but shows its thinking
    only on request.
    """
    match = _CLAUDE.search(name.lower())
    return match is not None and int(match[1]) >= 5
