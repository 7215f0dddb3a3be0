"""OpenAI's and Anthropic's rate-limit headers. Other servers copy OpenAI's."""

from collections.abc import Mapping

from livingarena.engine.providers.base import AllowanceUse, Usage


def allowance_use(headers: Mapping[str, str], usage: Usage) -> AllowanceUse | None:
    fresh_input = usage.input - usage.cached  # Anthropic does not count cache reads.
    amounts = {
        "x-ratelimit-{}-requests": 1,
        "x-ratelimit-{}-tokens": usage.input + usage.output,
        "anthropic-ratelimit-requests-{}": 1,
        "anthropic-ratelimit-input-tokens-{}": fresh_input,
        "anthropic-ratelimit-output-tokens-{}": usage.output,
    }
    uses = []
    for name, amount in amounts.items():
        try:
            limit, left = int(headers[name.format("limit")]), int(headers[name.format("remaining")])
        except (KeyError, ValueError):
            continue
        # Azure may send -1 for both.
        if limit > 0 and 0 <= left <= limit:
            uses.append((1 - left / limit, min(amount, limit) / limit))
    return AllowanceUse(*map(max, zip(*uses, strict=True))) if uses else None
