"""Detects, from a server's token count, that it dropped part of a prompt to fit its context."""

import re
from collections import deque

from livingarena.engine.providers.base import Request, Usage

# Tokenizers split text at least this finely: into words, groups of digits, and punctuation that ends a word.
# Chinese, Japanese and Korean have about a token for every two characters.
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PIECE = re.compile(rf"[{_CJK}]{{1,2}}|[^\W\d_{_CJK}]+(?:'[a-z]+)?|\d{{1,3}}|[^\w\s](?=[\s\d])")
_RUN = re.compile(r"(\S)\1{3,}")
_USUAL_CONTEXTS = tuple(1 << power for power in range(9, 21))
# A count below this is a placeholder, not a context.
_LEAST_COUNT = 500
_LONG_PROMPT = 2000
# Some gateways count a token for every four characters, whatever the text.
_CHARS_PER_TOKEN = 5
_RECENT_PROMPTS = 32


class PromptCheck:
    """Checks one model's token counts for signs of a truncated prompt.

    It reports only clear cases, since a false alarm would throw away a good reply.
    """

    def __init__(self) -> None:
        self._recent: deque[str] = deque(maxlen=_RECENT_PROMPTS)
        self._placeholder = 0

    def cut(self, request: Request, usage: Usage) -> str | None:
        """Returns a message if the server's count shows that it cut the prompt, and otherwise None."""
        count, prompt = usage.input, request.system + request.user
        if count > 4 * len(prompt):
            # No tokenizer yields so many tokens, so this server reports a fixed number.
            self._placeholder = count
        if count < _LEAST_COUNT or count == self._placeholder or not self._too_few(usage, request):
            self._recent.append(prompt)
            return None
        return (
            f"The server read only {count:,} tokens of a prompt of {_least_tokens(prompt):,} or more. "
            f"Raise its context size from about {_context(count) or count:,} tokens."
        )

    def _too_few(self, usage: Usage, request: Request) -> bool:
        prompt = request.system + request.user
        if _context(usage.input) and usage.cached <= usage.input < 0.9 * _least_tokens(prompt):
            return True
        # Some servers leave cached tokens out of the input count, and report them separately.
        count = usage.input + usage.cached
        if count * _CHARS_PER_TOKEN >= len(request.user):
            return False
        # Some leave them out altogether, and the start of any recent prompt may have been cached.
        shared = max((_shared_start(prompt, recent) for recent in self._recent), default=0)
        fresh = prompt[max(shared, len(request.system)) :]
        least = _least_tokens(fresh)
        return least >= _LONG_PROMPT and count < min(0.7 * least, len(fresh) / _CHARS_PER_TOKEN)


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _least_tokens(text: str) -> int:
    return len(_PIECE.findall(_RUN.sub(r"\1", text)))


def _context(count: int) -> int | None:
    """Returns the context size that a prompt of `count` tokens seems to have been cut to, or None.

    Ollama keeps either the whole context, or half of it plus two tokens.
    """
    for size in _USUAL_CONTEXTS:
        if -4 <= count - size <= 4:
            return 2 * size if count > size else size
    return None
