"""Simulated models behind a mock server, which has only the messages to go by."""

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
    """What the model writes when it completes its reply. Only labels and checks go by the schema."""
    return respond(Profile(name, traits), purpose, user, seed, schema)[0]


def purpose_of(system: str, user: str) -> Purpose:
    """Tells the purpose from the packaged prompts, for a server that has only the messages."""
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
