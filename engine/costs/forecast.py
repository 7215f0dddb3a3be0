"""Predicts the cost and duration of a call, from the best evidence at hand."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.workload import Workload
from livingarena.engine.prompts import is_asked_as_used, load_prompts
from livingarena.engine.providers.base import Reply, Request, Usage
from livingarena.engine.providers.prices import Tariff, price_of
from livingarena.engine.rules.dealing import BOOK, hand_size
from livingarena.engine.rules.spend import Spend
from livingarena.engine.rules.types import Purpose
from livingarena.engine.subjects.evidence import OTHERS

CostBasis = Literal["measured", "pooled", "assumed"]
"""What a forecast rests on: this model's calls in this role, other models' calls in it, or defaults."""

# The default input tokens (besides `standing_tokens`), output tokens and seconds of each kind of call. They
# suit a reasoning model on a hard question.
_ASSUMED: dict[Purpose, tuple[int, int, float]] = {
    "ask": (100, 2500, 24.0),
    "validate": (500, 1500, 18.0),
    "answer": (200, 1500, 18.0),
    "grade": (650, 300, 5.0),
    "label": (1200, 300, 5.0),
    "check": (50, 50, 2.0),
}
# What a vendor adds around a prompt: roles, the schema, its own preamble.
_FRAME_TOKENS = 1000
_BYTES_A_TOKEN = 2
"""A cautious number of bytes per token.

Prose has about four, and only text of mostly digits has under two.
"""
_USUAL_BYTES_A_TOKEN = 4
_HISTORY_TOKENS = 450
"""The tokens that each earlier round of a match adds to the asker's prompt."""
_PASSAGE_TOKENS = 250
_PROMPT_OF = {
    "ask": "questioner",
    "validate": "judge_validate",
    "answer": "answerer",
    "grade": "judge_answer",
}
_LOWEST_CAP = 2000


def most_input(prompt: str) -> int:
    """Returns an upper bound on a prompt's input tokens, given that no token is shorter than a byte."""
    return len(prompt.encode()) + _FRAME_TOKENS


def usage_by_size(request: Request, reply: Reply) -> Usage:
    """Estimates token usage from text size, for a server that reports none.

    It errs high, so a budget holds.
    """
    sent, written = (
        len(text.encode(errors="replace")) // _BYTES_A_TOKEN + 1
        for text in (request.system + request.user, reply.thinking + reply.text)
    )
    return Usage(sent, min(written, request.max_tokens))


def standing_tokens(arena: Arena, prompts: Mapping[str, str], model: str, purpose: Purpose) -> int:
    """Estimates the input tokens that the arena's settings add to a call: template, history and passages."""
    if purpose not in _PROMPT_OF:
        return 0
    spec = arena.spec(model)
    name = f"short/{_PROMPT_OF[purpose]}" if spec.wants_short_prompts else _PROMPT_OF[purpose]
    outside_games = purpose == "answer" and model not in arena.players
    as_typed = spec.kind.custom or (outside_games and is_asked_as_used(prompts, spec.system_prompt))
    text = ("" if as_typed else prompts[name]) + (spec.system_prompt or "")
    if arena.subject and purpose in ("ask", "validate"):
        text += " ".join((arena.subject.about, *arena.subject.dimensions, *arena.subject.dimensions.values()))
    book = BOOK if spec.reads_book else 0
    evidence = 1 if spec.wants_short_prompts else 1 + OTHERS
    passages = {"ask": hand_size(spec.wants_short_prompts), "validate": evidence, "answer": book}
    documents = _PASSAGE_TOKENS * passages.get(purpose, 0) if arena.subject_kind == "documents" else 0
    history = _HISTORY_TOKENS * (arena.rounds - 1) // 2 if purpose == "ask" else 0
    return len(text.encode()) // _USUAL_BYTES_A_TOKEN + history + documents


class Expected(NamedTuple):
    """The predicted cost, duration and token usage of one call."""

    usd: float | None
    """The cost in dollars, or None if the model's price is unknown."""
    seconds: float
    basis: CostBasis
    usage: Usage


class Forecast:
    """Predicts the cost and duration of calls from those that have been made so far."""

    def __init__(self, arena: Arena, spend: Spend, prompts: Mapping[str, str] | None = None) -> None:
        """Sets up forecasts from `spend`, which is read afresh each time and so may keep growing.

        `prompts` are those of a saved session. By default the arena's are loaded.
        """
        self.prompts = prompts or load_prompts(arena.prompts, arena.subject_kind)
        self._arena = arena
        self._spend = spend
        self._tariffs: dict[str, Tariff | None] = {}

    def tariff(self, model: str) -> Tariff | None:
        if model not in self._tariffs:
            self._tariffs[model] = price_of(self._arena.spec(model))
        return self._tariffs[model]

    def call(self, model: str, purpose: Purpose) -> Expected:
        """Predicts one call by this model for this purpose."""
        tariff = self.tariff(model)
        tally = self._spend.tallies.get((model, purpose))
        basis: CostBasis = "measured"
        if not (tally and tally.replies):
            tally = self._spend.of(purpose=purpose)
            basis = "pooled" if tally.replies else "assumed"
        spec = self._arena.spec(model) if basis != "measured" else None
        if basis == "assumed":
            tokens_in, tokens_out, seconds = _ASSUMED[purpose]
            tokens_in += standing_tokens(self._arena, self.prompts, model, purpose)
            cached = 0
        else:
            tokens_in, tokens_out, cached = (
                total // tally.replies
                for total in (tally.input_tokens, tally.output_tokens, tally.cached_tokens)
            )
            seconds = tally.seconds / tally.replies
        if spec:
            tokens_out = min(tokens_out, spec.token_cap)
            seconds = seconds if spec.kind.assumed_seconds is None else spec.kind.assumed_seconds
        usage = Usage(tokens_in, tokens_out, cached)
        usd = tariff.cost(usage) if tariff else None
        if basis == "measured" and tally.usd and self._arena.spec(model).kind.custom:
            # A bot may say what each call cost.
            usd = tally.usd / tally.replies
        return Expected(usd, seconds, basis, usage)

    def usd(self, workload: Workload) -> float | None:
        """Returns the likely cost of the work in dollars, or None if a price is unknown."""
        prices = [(self.call(*call).usd, times) for call, times in workload.items() if times]
        if any(usd is None for usd, _ in prices):
            return None
        return sum((usd or 0.0) * times for usd, times in prices)

    def lowest_cap(self, model: str, purpose: Purpose) -> int:
        """Returns the lowest token cap that is still unlikely to cut off this model's reply."""
        likely = max(_LOWEST_CAP, 3 * self.call(model, purpose).usage.output)
        return min(likely, self._arena.spec(model).token_cap)

    def reserve(self, model: str, purpose: Purpose, max_tokens: int | None = None) -> float:
        """Estimates the dollars that the budget must have left for such a call to start."""
        tariff = self.tariff(model)
        # The longest prompt is about twice the mean one, and the budget counts a token for each byte.
        tokens = 2 * _USUAL_BYTES_A_TOKEN * self.call(model, purpose).usage.input + _FRAME_TOKENS
        return tariff.worst(tokens, max_tokens or self.lowest_cap(model, purpose)) if tariff else 0.0
