"""Arithmetic for servers that charge each call's `max_tokens` against a limit on tokens per minute.

Runs and their estimates share it.
"""

import re
from collections.abc import Collection

from livingarena.engine.providers.base import Usage

MINUTE = 60.0
SMALLEST_CAP = 512
_HEADROOM = 1.5
_FEW_REPLIES_HEADROOM = 3.0
"""Extra headroom while few replies have been seen.

It is divided by their number, and added to `_HEADROOM`.
"""
_REPLIES_PER_OUTLIER = 20
_LONG_REPLY_OVER_MEAN = 2
_NOTED = re.compile(r"counts each call's token cap against (?:about )?([\d,]+) tokens a minute")


def cap_for_lengths(lengths: Collection[int]) -> int:
    """Returns a token cap that should cut off few replies, given the output tokens of recent ones."""
    # One runaway reply must not raise the cap of all that follow.
    long_reply = sorted(lengths, reverse=True)[len(lengths) // _REPLIES_PER_OUTLIER]
    return max(SMALLEST_CAP, int(long_reply * (_HEADROOM + _FEW_REPLIES_HEADROOM / len(lengths))))


def likely_charge(mean: Usage, token_cap: int) -> int:
    """Estimates the tokens that one call takes from a rate limit: its input plus its `max_tokens`.

    The `max_tokens` is taken to have been lowered from `token_cap` to fit the model's usual replies.
    """
    fitted = max(SMALLEST_CAP, int(_HEADROOM * _LONG_REPLY_OVER_MEAN * mean.output))
    return mean.input + min(fitted, token_cap)


def seconds_to_admit(tokens: float, allowance: int) -> float:
    """Returns how long it takes to send calls worth `tokens` in all.

    The first minute's worth is sent at once.
    """
    return max(0.0, tokens / allowance - 1) * MINUTE


def allowance_sentence(model: str, allowance: int, stated: bool) -> str:
    """Returns the sentence that reports a server's token allowance.

    Sessions save it as a note, which `noted_allowance` parses, so the two must agree.
    """
    figure = f"{allowance:,}" if stated else f"about {int(float(f'{allowance:.2g}')):,}"
    return f"The server of {model} counts each call's token cap against {figure} tokens a minute."


def noted_allowance(note: str) -> int | None:
    """Returns the tokens per minute in a note written by `allowance_sentence`, or None for any other note."""
    found = _NOTED.search(note)
    return int(found[1].replace(",", "")) if found else None
