"""What a run and its estimate both know of an allowance of tokens against which token caps are counted."""

import re
from collections.abc import Collection

from livingarena.engine.providers.base import Usage

MINUTE = 60.0
SMALLEST_CAP = 512
_HEADROOM = 1.5
_FEW_REPLIES_HEADROOM = 3.0
"""Divided by the number of replies, and added to the headroom."""
_REPLIES_PER_OUTLIER = 20
_LONG_REPLY_OVER_MEAN = 2
_NOTED = re.compile(r"counts each call's token cap against (?:about )?([\d,]+) tokens a minute")


def cap_for_lengths(lengths: Collection[int]) -> int:
    """A token cap that should cut off few replies, given the output tokens of the latest ones."""
    # One runaway reply must not raise the cap of all that follow.
    long_reply = sorted(lengths, reverse=True)[len(lengths) // _REPLIES_PER_OUTLIER]
    return max(SMALLEST_CAP, int(long_reply * (_HEADROOM + _FEW_REPLIES_HEADROOM / len(lengths))))


def likely_charge(mean: Usage, token_cap: int) -> int:
    """The tokens that a call with a fitted cap is likely to take from the allowance."""
    fitted = max(SMALLEST_CAP, int(_HEADROOM * _LONG_REPLY_OVER_MEAN * mean.output))
    return mean.input + min(fitted, token_cap)


def seconds_to_admit(tokens: float, allowance: int) -> float:
    """How long it takes to send calls that are charged `tokens` in all. A minute's worth goes at once."""
    return max(0.0, tokens / allowance - 1) * MINUTE


def allowance_sentence(model: str, allowance: int, stated: bool) -> str:
    """Says what a model's server counts. A session keeps it as a note, which `noted_allowance` reads."""
    figure = f"{allowance:,}" if stated else f"about {int(float(f'{allowance:.2g}')):,}"
    return f"The server of {model} counts each call's token cap against {figure} tokens a minute."


def noted_allowance(note: str) -> int | None:
    found = _NOTED.search(note)
    return int(found[1].replace(",", "")) if found else None
