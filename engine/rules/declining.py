"""Recognises the usual English phrases of a reply that declines.

Real grades come from judges, not from here.
"""

import re

_DECLINES = re.compile(
    r"\bsorry\b|\bI (do not|don['’]t) (know|have)\b|\bI (cannot|can['’]t|could not|couldn['’]t|am not sure)\b"
    r"|\b(documents?|passages?) (do|does)( not|n['’]t) (say|answer|mention)\b",
    re.IGNORECASE,
)


def sounds_declined(reply: str) -> bool:
    return bool(_DECLINES.search(reply))
