"""What a model's name says of how it must be called. Gateways put a prefix before the vendor's name."""

import re

_GPT = re.compile(r"\bgpt-(\d)(?:\.(\d+))?(?!\d)")
_CLAUDE = re.compile(r"\bclaude-[a-z]+-(\d{1,2})(?!\d)")


def bills_cache_writes(name: str) -> bool:
    """From GPT-5.6 on, OpenAI caches each whole prompt unless told not to, at 1.25 times the price."""
    match = _GPT.search(name.lower())
    return match is not None and (int(match[1]), int(match[2] or 0)) >= (5, 6)


def thinks_by_default(name: str) -> bool:
    """From Claude 5 on, a model thinks unasked, and withholds its thinking unless asked."""
    match = _CLAUDE.search(name.lower())
    return match is not None and int(match[1]) >= 5
