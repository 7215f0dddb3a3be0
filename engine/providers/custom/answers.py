"""Converts what a user's own system returned into a `Reply`."""

from collections.abc import Sequence

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import MAX_REPLY_CHARS, OnText, Reply
from livingarena.engine.providers.custom.worker import SIGNATURE, Message
from livingarena.engine.text import storable


def reply_of(answer: str, contexts: Sequence[str] | None, usd: float | None, on_text: OnText) -> Reply:
    """Builds the reply for an answer, its retrieved passages and its reported cost, within the size limit."""
    if contexts and sum(map(len, contexts)) > MAX_REPLY_CHARS:
        detail = f"The returned contexts are over the limit of {MAX_REPLY_CHARS:,} characters"
        return Reply("unknown_model", usd=usd, detail=detail)
    on_text(text := answer[:MAX_REPLY_CHARS], False)
    return Reply(
        "truncated" if len(answer) > MAX_REPLY_CHARS else "complete",
        text,
        usd=usd,
        contexts=None if contexts is None else tuple(map(storable, contexts)),
    )


def reply_from(outcome: Message, on_text: OnText) -> Reply:
    """Builds the reply for a Python function's outcome. A return value of the wrong type stops the model."""
    if "error" in outcome:
        return Reply("failed", detail=outcome["error"])
    if "misshapen" in outcome:
        return Reply("unknown_model", detail=outcome["misshapen"])
    return reply_of(outcome["answer"], outcome["contexts"], outcome["usd"], on_text)


def timed_out(seconds: float) -> Reply:
    return Reply(
        "failed", detail=f"The system gave no answer in {seconds:g} s. If it is only slow, raise its timeout."
    )


def wrong_signature(spec: ModelSpec) -> ArenaError:
    return ArenaError(f"{spec.model} cannot be called with a question alone.", SIGNATURE)
