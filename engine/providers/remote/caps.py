"""Learns the highest token cap that a model accepts, from the messages with which it refuses requests."""

import re

from livingarena.engine.providers.base import Exceeded, Request
from livingarena.engine.providers.remote.wording import BRIEF_LIMIT, TOO_LONG, any_of

_LOWEST_CAP = 256
# When a refusal gives no figure, caps are halved no lower than this, since so low a cap is not the cause.
_LOWEST_GUESS = 1000
_SMALL_CONTEXT = 8192
# Tokens added to each prompt for the chat template and the schema.
_PROMPT_OVERHEAD = 256
_MOST_PROMPTS = 4096

_N = r"(?<![\w.-])(\d+)\b"
CAP_NAMES = any_of(r"max(imum)?.?(completion|output|new)?.?tokens|(completion|output) tokens")
_TOO_HIGH = any_of(
    r"too (large|high|big|many)|at most|up to|maximum|range|between|limit|exceed|>|<=",
    r"(less|greater|more|larger|higher) than",
)
_SUM = any_of(r"\+|\bplus\b|\bsum\b|combined|together|\btotal\b|(prompt|inputs?)( \w+)? and\b")
_PROMPT_ALONE = any_of(
    r"\b(prompt|input|messages?)\b[^.]{0,30}(too (long|large)|exceed|(larger|longer|greater) than)",
    "exceeds the available context",
)
_WINDOW = (
    r"\d \+ \d+ (?:= \d+ )?> (\d+)",
    rf"(?:context.(?:length|window|size|limit)|max_model_len|max_total_tokens|max_seq_len|n_ctx)"
    rf"(?:\W|is|of|only|max_total_tokens){{1,24}}{_N}",
    rf"{_N}.tokens? (?:context|window)",
)
_BOUND = (rf"(?:<=|equal to|at most|not exceed|limit|maximum|allowance)(?:\W|is|of){{1,8}}{_N}",)
_TOTAL = (rf"(?:requested|total of)(?:\W|about|at least){{1,12}}{_N}",)
_PROMPT = (
    rf"{_N} (?:tokens )?(?:in the |in your |from the |of text )?\W?(?:prompt|input|message)",
    r"(?:prompt|inputs?|messages|request)"
    rf"(?:[ _](?:tokens?|length|size|count|has|is|of|contains|uses|resulted in))*[ :=(]+{_N}",
    rf"{_N} \+ \d",
)
_TOKEN_RATE = any_of(r"\btokens?[ _-](rate|limit|per.?min)|\btpm\b|rate limit (on|for|of) tokens")
_OTHER_RATE = any_of(
    r"(input|output|prompt)[ _]tokens?(_count| per)|\b([io]tpm|rp[mds]|tp[dh])\b|per.?(day|hour)",
    r"requests?.?per|(call|request) rate|concurren|in.flight",
)


class Caps:
    """The limits on the token cap that one model's refusals have revealed."""

    def __init__(self) -> None:
        self._ceiling: int | None = None
        """The model's limit on output tokens, if one is known."""
        self._window: int | None = None
        """A limit on the prompt and the cap together: the context size, or the tokens allowed per minute."""
        self._by_prompt: dict[int, int] = {}
        """Caps that apply to one prompt only, so that a long prompt does not lower the cap for the others."""
        self._highest_taken = 0
        self._limit_is_unstated = False

    def cap_for(self, request: Request) -> int:
        """Returns the token cap to send: the request's own, lowered to fit the known limits."""
        room = self._by_prompt.get(_key(request)) if self._by_prompt else None
        if room is None and self._window:
            room = _room(self._window, request)
        return min(cap for cap in (request.max_tokens, self._ceiling, room) if cap)

    def taken(self, request: Request, cap: int) -> None:
        """Records that the model accepted this request with this cap."""
        self._highest_taken = max(self._highest_taken, cap)
        # A cap that was found by halving holds for all prompts only if this one was too short to matter.
        if self._by_prompt and not self._window and self._by_prompt.get(_key(request)) == cap:
            self._limit_is_unstated = True
            if 2 * prompt_size(request) < cap:
                self._ceiling = min(cap, self._ceiling or cap)

    def lower(self, words: str, request: Request, cap: int) -> int | None:
        """Returns a lower cap for the next try, or None if that would not fix the refusal in `words`."""
        words = re.sub(r"(?<=\d),(?=\d{3}\b)", "", words)
        named = bool(CAP_NAMES.search(words) or re.search(rf"\b{cap}\b", words))
        too_long, per_minute = TOO_LONG.search(words), BRIEF_LIMIT.search(words)
        if not (too_long or per_minute or (named and _TOO_HIGH.search(words))):
            return None
        if not named and _PROMPT_ALONE.search(words) and not _SUM.search(words):
            return None
        prompt, total = _first(_PROMPT, words), _first(_TOTAL, words)
        if per_minute and total and total < cap:
            # The server did not count the cap.
            return None
        if prompt == cap:
            prompt = None
        if not prompt and total and total > cap:
            prompt = total - cap
        others = {int(number) for number in re.findall(_N, words.replace(" 1-", " "))}
        others -= {cap, total, prompt, cap + (prompt or 0)}
        stated = max((number for number in others if number >= _LOWEST_GUESS), default=None)

        window = _first(_WINDOW, words)
        if not window and (per_minute or prompt or _SUM.search(words)):
            window = _first(_BOUND, words) or stated
            if window and prompt and window <= prompt and not (per_minute or _SUM.search(words)):
                # The figure is the room left after this prompt, not the whole window.
                window += prompt
        if window:
            return self._fit(window, prompt, request, cap)
        # A smaller number may be a status code, unless it is called a limit.
        least = _LOWEST_CAP if _first(_BOUND, words) in others else _LOWEST_GUESS
        if named and (limits := [number for number in others if least <= number < cap]):
            limit = max(limits) - 1 if "exclusive" in words else max(limits)
            self._ceiling = min(limit, self._ceiling or limit)
            return limit
        if (named or self._may_be_the_cap(request, cap)) and cap // 2 >= _LOWEST_GUESS:
            return self._hold(request, cap // 2)
        return None

    def _may_be_the_cap(self, request: Request, cap: int) -> bool:
        """Whether too high a token cap may explain a refusal that says only that the context was exceeded."""
        untested = cap > max(self._highest_taken, _SMALL_CONTEXT)
        return untested or self._limit_is_unstated or _key(request) in self._by_prompt

    def _fit(self, window: int, prompt: int | None, request: Request, cap: int) -> int | None:
        """Returns a lower token cap that fits beside the prompt in `window` tokens.

        Returns None if the cap is not why the request was refused.
        """
        if prompt and window - prompt < _LOWEST_CAP:
            return None
        # vLLM stops counting at the first token too many, so that count is not the prompt's size.
        if prompt and window - prompt < cap - 1:
            lower = window - prompt
        elif (guess := _room(window, request)) < cap:
            lower = guess
        elif window - cap > 8 * prompt_size(request):
            # There was ample room, so the cap is not the cause.
            return None
        else:
            # Twice as much of the window is left for the prompt.
            lower = max(2 * cap - window, cap // 2)
        if not _LOWEST_CAP <= lower < cap:
            return None
        self._window = min(window, self._window or window)
        return self._hold(request, lower)

    def _hold(self, request: Request, cap: int) -> int:
        """Remembers a token cap that applies to this request's prompt alone, and returns the cap."""
        if len(self._by_prompt) >= _MOST_PROMPTS:
            del self._by_prompt[next(iter(self._by_prompt))]
        self._by_prompt[_key(request)] = cap
        return cap


def over_allowance(words: str) -> bool:
    """Whether a refusal says that one request exceeds a whole minute's tokens, so that
    waiting cannot help.
    """
    words = re.sub(r"(?<=\d),(?=\d{3}\b)", "", words)
    limit, total = _first(_BOUND, words), _first(_TOTAL, words)
    return "request too large" in words or bool("token" in words and limit and total and total > limit)


def exceeded_limit(words: str, cap: int) -> Exceeded | None:
    """Returns the rate limit that a refusal's message names, or None if it names none."""
    words = re.sub(r"(?<=\d),(?=\d{3}\b)", "", words)
    if _OTHER_RATE.search(words):
        return Exceeded(tokens=False)
    if not _TOKEN_RATE.search(words):
        return None
    if requested := _first(_TOTAL, words):
        return Exceeded(True, _first(_BOUND, words)) if requested >= cap else Exceeded(tokens=False)
    return Exceeded(tokens=True)


def _first(patterns: tuple[str, ...], words: str) -> int | None:
    return next((int(match[1]) for pattern in patterns if (match := re.search(pattern, words))), None)


def _key(request: Request) -> int:
    return hash((request.system, request.user))


def prompt_size(request: Request) -> int:
    """Estimates the number of tokens in a request's prompt, erring high."""
    return len((request.system + request.user).encode(errors="replace")) // 3 + _PROMPT_OVERHEAD


def _room(window: int, request: Request) -> int:
    """Estimates the tokens that a prompt leaves in `window`. It is never 0, so the server gets to decide."""
    return max(window - prompt_size(request), window // 8, _LOWEST_CAP)
