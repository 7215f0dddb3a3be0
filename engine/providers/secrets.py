"""Removes API keys and other secrets from whatever a server or a bot sends back.

An error's text is never graded, so everything that might be a secret is hidden there. A reply is graded, so
only a value that is surely a secret is hidden in it, and never one that the questions themselves hold.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from urllib.parse import quote_plus

from livingarena.engine.config.addresses import looks_like_key, mask
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.text import one_line, storable

# A key such as "EMPTY", "anything" or "12345678" is a placeholder, and may well be part of an honest reply.
_PLACEHOLDER = re.compile(r".{1,7}|[a-zA-Z]{8,15}|[0-9]{8,15}")
_MENTIONS_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
_NAMES_PASSWORD = re.compile(r"(SECRET|PASSWORD|(API|ACCESS|SECRET|PRIVATE)_?KEY|TOKEN)_?\d*$", re.IGNORECASE)
_NAMES_KEY = re.compile(r"KEY_?\d*$", re.IGNORECASE)
_SELF_DESCRIBED = re.compile(r"(?<![a-z])(key|token|secret|password|bearer)(?![a-z])", re.IGNORECASE)
_LETTERS_AMONG_DIGITS = re.compile(r"\d[A-Za-z]+\d")
_OPEN_ADDRESS = re.compile(r"https?://[^@]*", re.IGNORECASE)
_SHORTEST_HIDDEN = 4
_HIDDEN = "[key]"


class Scrubber:
    """Replaces the secrets of a set of models with placeholders, in replies and in errors."""

    def __init__(
        self, specs: Iterable[ModelSpec], is_public: Callable[[str], bool] = lambda _: False
    ) -> None:
        """Collects the models' secrets.

        `is_public` says if a value is in a question, gold answer or passage.
        """
        self._is_public = is_public
        self._in_replies: dict[str, str] = {}
        self._in_errors: dict[str, str] = {}
        specs = list(specs)
        for spec in specs:
            # What looks like a key in an address may name a deployment, so each gets its own recognisable
            # mask.
            for key in spec.keys_in_path:
                self._hide(key, mask(key), is_sure=True)
            if spec.key:
                self._hide(spec.key, _HIDDEN, is_sure=True)
            for name in spec.variables:
                value = os.environ.get(name, "").strip()
                named_so = name in spec.secret_variables or _MENTIONS_SECRET.search(name)
                self._hide(value, _HIDDEN, is_sure=bool(named_so) or _could_be_key(value))
        if any(spec.kind.runs == "function" for spec in specs):
            self.add_environment(os.environ)

    def add_environment(self, environment: Mapping[str, str]) -> None:
        """Hides the secrets among a bot's environment variables, since the bot may quote any of them."""
        for name, value in environment.items():
            if _MENTIONS_SECRET.search(name) and not _PLACEHOLDER.fullmatch(value):
                self._hide(value.strip(), _HIDDEN, is_sure=_is_secret(name, value.strip()))

    def text(self, text: str) -> str:
        """Returns a model's reply or thinking without the values that are surely secrets."""
        return _without(self._in_replies, text)

    def detail(self, detail: str) -> str:
        """Returns an error's text on one line, without anything that might be a secret."""
        return one_line(_without(self._in_errors, detail), 600) if detail else ""

    def _hide(self, key: str, shown: str, is_sure: bool) -> None:
        if len(key) < _SHORTEST_HIDDEN:
            return
        spellings = dict.fromkeys((key, quote_plus(key, errors="replace")), shown)
        self._in_errors = _longest_first(self._in_errors | spellings)
        is_new = key not in self._in_replies
        if is_sure and is_new and not (_PLACEHOLDER.fullmatch(key) or self._is_public(storable(key))):
            self._in_replies = _longest_first(self._in_replies | spellings)


def _is_secret(name: str, value: str) -> bool:
    """Whether an environment variable surely holds a secret, as API_KEY does and SORT_KEY does not."""
    if _OPEN_ADDRESS.fullmatch(value):
        return False
    if _NAMES_PASSWORD.search(name):
        return True
    return _could_be_key(value) if _NAMES_KEY.search(name) else looks_like_key(value)


def _could_be_key(value: str) -> bool:
    return looks_like_key(value) or bool(_LETTERS_AMONG_DIGITS.search(value) or _SELF_DESCRIBED.search(value))


def _longest_first(keys: dict[str, str]) -> dict[str, str]:
    return {key: keys[key] for key in sorted(keys, key=len, reverse=True)}


def _without(keys: dict[str, str], text: str) -> str:
    for key, shown in keys.items():
        text = text.replace(key, shown)
    return storable(text)
