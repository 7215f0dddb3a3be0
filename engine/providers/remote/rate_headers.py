"""Reads OpenAI's and Anthropic's rate-limit headers. Other servers copy OpenAI's."""

import re
from collections.abc import Mapping

from livingarena.engine.providers.base import AllowanceUse, TokenReading, Usage

_OPENAI_TOKENS = "x-ratelimit-{}-tokens"
_LONGEST_MINUTE = 120.0
"""An allowance that takes more seconds than this to renew is for an hour or a day, and is ignored."""
_SECONDS_IN = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|[dhms]?)")


def allowance_use(headers: Mapping[str, str], usage: Usage) -> AllowanceUse | None:
    """Returns how much of the tightest per-minute allowance is used, or None if no header says."""
    fresh_input = usage.input - usage.cached  # Anthropic does not count cache reads.
    amounts = {
        "x-ratelimit-{}-requests": 1,
        _OPENAI_TOKENS: usage.input + usage.output,
        "anthropic-ratelimit-requests-{}": 1,
        "anthropic-ratelimit-input-tokens-{}": fresh_input,
        "anthropic-ratelimit-output-tokens-{}": usage.output,
    }
    uses = []
    for name, amount in amounts.items():
        if figures := _minute(headers, name):
            limit, left = figures
            uses.append((1 - left / limit, min(amount, limit) / limit))
    return AllowanceUse(*map(max, zip(*uses, strict=True))) if uses else None


def token_reading(headers: Mapping[str, str]) -> TokenReading | None:
    if not (figures := _minute(headers, _OPENAI_TOKENS)):
        return None
    limit, left = figures
    return TokenReading(limit, limit - left)


def _minute(headers: Mapping[str, str], name: str) -> tuple[int, int] | None:
    """Returns the limit and the remainder in the headers of this name, if they are for a minute."""
    if not (stated := headers.get(name.format("limit"))):
        return None
    try:
        limit, left = int(stated), int(headers[name.format("remaining")])
    except (KeyError, ValueError):
        return None
    # Groq's requests are for a day, which shows only in the time to their reset. Azure states the period.
    period = headers.get(name.format("renewalperiod")) or headers.get(name.format("reset"), "")
    if _seconds(period) > _LONGEST_MINUTE:
        return None
    # Azure may send -1 for both.
    return (limit, left) if limit > 0 and 0 <= left <= limit else None


def _seconds(duration: str) -> float:
    """Converts a duration such as 2m59.56s or 60 to seconds.

    A date or a Unix time is no duration, and gives 0.
    """
    if _DURATION_PART.sub("", duration) or re.match(r"\d{10}", duration):
        return 0.0
    return sum(float(number) * _SECONDS_IN[unit] for number, unit in _DURATION_PART.findall(duration))
