"""Simulated models for use behind a mock server, which sees only a request's messages."""

from collections.abc import Mapping
from typing import Any

from livingarena.engine.config.traits import Traits
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.sim.model import respond
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.rules.types import Purpose


def reply_text(
    name: str,
    traits: Traits | None,
    purpose: Purpose,
    user: str,
    seed: int = 0,
    schema: Mapping[str, Any] | None = None,
) -> str:
    """Returns a simulated model's complete reply. The schema is used only for labels and trial calls."""
    return respond(Profile(name, traits), purpose, user, seed, schema)[0]


def purpose_of(system: str, user: str) -> Purpose:
    """Works out a call's purpose from its messages, which must use the packaged prompts."""
    if '"verification"' in system and '"plan"' in system:
        return "ask"
    if "INVALID" in system:
        return "validate"
    if "WRONG" in system:
        return "grade"
    if "Final answer" in system:
        return "answer"
    if read_blocks(user):
        return "label"
    # A model with a system prompt of its own may get the bare question.
    return "answer" if system and '"status"' not in user else "check"
