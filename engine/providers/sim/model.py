"""The simulated model. A reply depends only on the name, the traits, the message and the seed."""

import asyncio
import json
import math
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import OnProgress, OnText, Reply, Request, Usage
from livingarena.engine.providers.sim import judge
from livingarena.engine.providers.sim.answerer import answer
from livingarena.engine.providers.sim.asker import ask
from livingarena.engine.providers.sim.chance import normal, stream, uniform
from livingarena.engine.providers.sim.cloze import read_cloze
from livingarena.engine.providers.sim.documents import ask_on_documents, validate_cloze
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.providers.sim.sparring import answer_if_told
from livingarena.engine.rules.types import Purpose
from livingarena.engine.subjects.code import CODE
from livingarena.engine.subjects.paper import PAPER

_EFFORT: dict[Purpose, float] = {
    "ask": 1,
    "validate": 0.75,
    "answer": 0.75,
    "grade": 0.2,
    "label": 0.2,
    "check": 0.02,
}
"""The time and reasoning that each purpose takes, as a share of what writing a question takes."""
_REASONING_TOKENS = 1000
_CHARS_PER_TOKEN = 4
_SCATTER = 0.6
"""The standard deviation of the logarithm of a call's time."""
_PIECE = re.compile(r"\s*\S+\s*|\s+")
_PIECES_PER_SECOND = 25
_ENCODE = json.JSONEncoder(ensure_ascii=False).encode


class SimModel:
    def __init__(self, spec: ModelSpec) -> None:
        self._profile = Profile(spec.model, spec.traits)

    async def prepare(self, on_progress: OnProgress) -> None:
        """There is nothing to load."""

    async def preflight(self) -> Reply | None:
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        profile = self._profile
        noise = normal("effort", profile.name, request.purpose, request.seed, len(request.user))
        effort = _EFFORT[request.purpose] * math.exp(_SCATTER * noise)
        reply = self._reply(request, round(effort * _REASONING_TOKENS))
        parts = [(text, thinking) for text, thinking in ((reply.thinking, True), (reply.text, False)) if text]
        if profile.traits.latency:
            await _trickle(parts, effort * profile.traits.latency, on_text)
        else:
            for text, thinking in parts:
                on_text(text, thinking)
        return reply

    async def close(self) -> None:
        """There is nothing to release."""

    def _reply(self, request: Request, reasoning: int) -> Reply:
        profile = self._profile
        read = (len(request.system) + len(request.user)) // _CHARS_PER_TOKEN + 1
        text, thinking = respond(profile, request.purpose, request.user, request.seed, request.schema)
        written = len(text) // _CHARS_PER_TOKEN + 1
        # A reply that fills its cap counts as cut off, so a complete one leaves a token unused.
        room = request.max_tokens - 1 - written
        reasoning = max(min(reasoning, room), 0)
        reply = partial(Reply, reported_model=profile.name, sent={"seed": request.seed})
        refusal, runaway = profile.traits.refusal, profile.traits.runaway
        if request.purpose == "answer" and (refusal or runaway):
            # By question and not by seed, so that asking again does not help.
            luck = uniform("trouble", profile.lineage, request.user)
            if luck < refusal:
                return reply("blocked", usage=Usage(read), detail="a simulated refusal")
            if luck < refusal + runaway:
                usage = Usage(read, request.max_tokens, reasoning=request.max_tokens)
                return reply("truncated", thinking="Wait, let me check that again. " * 8, usage=usage)
        if room < 0:
            fitting = text[: request.max_tokens * _CHARS_PER_TOKEN]
            return reply("truncated", fitting, thinking, Usage(read, request.max_tokens))
        return reply("complete", text, thinking, Usage(read, written + reasoning, reasoning=reasoning))


def respond(
    profile: Profile, purpose: Purpose, user: str, seed: int, schema: Mapping[str, Any] | None
) -> tuple[str, str]:
    """Returns the text of a simulated model's reply, and its thinking."""
    rng = stream(profile.name, purpose, seed, user)
    if purpose == "answer":
        return (told, "") if (told := answer_if_told(profile, user, rng)) else answer(profile, user, rng)
    fields = (schema or {}).get("properties", {})
    dimensions = fields.get("category", {}).get("enum") or (CODE if "program" in fields else PAPER).names
    if purpose == "ask":
        return _ENCODE(
            ask_on_documents(profile, user, fields, rng) or ask(profile, user, dimensions, rng)
        ), ""
    if purpose == "check":
        return _ENCODE(_fill(schema, "OK", "")) if schema else "OK", ""
    blocks = dict(read_blocks(user))
    if purpose == "validate" and (cloze := read_cloze(blocks.get("question", ""))):
        return _ENCODE(validate_cloze(profile, cloze, read_blocks(user), rng)), ""
    if purpose == "validate":
        return _ENCODE(judge.validate(profile, blocks, dimensions, rng)), ""
    if purpose == "grade":
        verdicts = fields.get("verdict", {}).get("enum", ())
        if "ANSWERED" in verdicts:
            return _ENCODE(judge.grade_reply_alone(blocks)), ""
        return _ENCODE(judge.grade(profile, blocks, rng, "DECLINED" in verdicts)), ""
    if "pattern_1" in fields:
        return _ENCODE(dict.fromkeys(fields, "") | {"explanation": "A simulated model sees no pattern."}), ""
    label, why = judge.label(blocks)
    return _ENCODE(_fill(schema, why, label) if schema else {"explanation": why, "label": label}), ""


def _fill(schema: Mapping[str, Any], text: str, label: str) -> dict[str, str]:
    """Builds a simulated reply that fits a flat JSON schema, with `text` in each free-text field.

    A field with fixed choices gets the first that starts with `label`, or else the last.
    """
    return {
        name: next(
            (choice for choice in field["enum"] if choice.lower().startswith(label)), field["enum"][-1]
        )
        if "enum" in field
        else text
        for name, field in schema.get("properties", {}).items()
    }


async def _trickle(parts: list[tuple[str, bool]], seconds: float, on_text: OnText) -> None:
    """Streams a reply over this many seconds: a pause for a fifth of them, and then the words."""
    loop = asyncio.get_running_loop()
    start = loop.time()
    pieces = []
    for text, thinking in parts:
        words = _PIECE.findall(text)
        size = math.ceil(len(words) / max(2, seconds * _PIECES_PER_SECOND))
        pieces += [("".join(words[at : at + size]), thinking) for at in range(0, len(words), size)]
    for done, (piece, thinking) in enumerate(pieces, 1):
        # Sleeping until a set time keeps a busy loop's delays from adding up.
        await asyncio.sleep(start + seconds * (0.2 + 0.8 * done / len(pieces)) - loop.time())
        on_text(piece, thinking)
