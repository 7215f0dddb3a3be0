"""Keeps keys out of whatever a server sends back."""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote_plus

from livingarena.engine.config.addresses import mask
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.text import one_line, storable

# A key such as "EMPTY", "anything" or "12345678" is a placeholder, and may well be part of an honest reply.
_PLACEHOLDER = re.compile(r".{1,7}|[a-zA-Z]{8,15}|[0-9]{8,15}")
_KEY_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
_SHORTEST_HIDDEN = 4
_HIDDEN = "[key]"


class Scrubber:
    def __init__(self, specs: Iterable[ModelSpec]) -> None:
        # What looks like a key in an address may name a deployment, so each keeps a mask of its own.
        shown: dict[str, str] = {}
        for spec in specs:
            shown |= {key: mask(key) for key in spec.keys_in_path}
            shown |= {each: _HIDDEN for key in spec.secrets for each in (key, quote_plus(key))}
            if spec.kind.runs == "function":
                # It runs in our environment, and may quote any key that it uses.
                named = (key for name, key in os.environ.items() if _KEY_NAME.search(name))
                shown |= {key.strip(): _HIDDEN for key in named if not _PLACEHOLDER.fullmatch(key or "-")}
        keys = sorted(shown, key=len, reverse=True)
        self._real = {key: shown[key] for key in keys if not _PLACEHOLDER.fullmatch(key)}
        self._all = {key: shown[key] for key in keys if len(key) >= _SHORTEST_HIDDEN}

    def text(self, text: str) -> str:
        """For what a model wrote."""
        return _without(self._real, text)

    def detail(self, detail: str) -> str:
        """For a server's own words, which may quote any key."""
        return one_line(_without(self._all, detail), 600) if detail else ""


def _without(keys: dict[str, str], text: str) -> str:
    for key, shown in keys.items():
        text = text.replace(key, shown)
    return storable(text)
