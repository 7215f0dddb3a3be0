"""The cause and the remedy that the user is shown for each kind of server error."""

from typing import get_args

import pytest

from harness.servers import Fault, Raw
from livingarena.engine.calls.advice import advise
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.rules.types import Ending
from tests.providers.calls import served, settle

SPEC = ModelSpec(provider="ollama", model="m")


@pytest.mark.parametrize(
    ("provider", "answer", "remedy"),
    [
        ("google", Fault(429, "Quota exceeded for metric: x/free_tier_requests, limit: 0"), "billing"),
        ("google", Fault(429, "This model doesn't have a free quota tier."), "billing"),
        ("openai", Fault(429, "The key's budget is exhausted"), "spending limit"),
        ("openai", Fault(400, "Invalid value for reasoning.effort"), "effort"),
        (
            "openai",
            Fault(413, "Request too large on tokens per minute: limit 90, requested 99"),
            "max_tokens",
        ),
        ("anthropic", Fault("too_long"), "larger context"),
        ("anthropic", Raw("<html>Denied</html>", 403), "firewall"),
        ("ollama", Raw('{"error": "Unexpected endpoint"}'), "base_url"),
        ("ollama", Raw("404 page not found", 404), "base_url"),
    ],
)
async def test_the_remedy_fits_the_cause(provider, answer, remedy):
    async with served(provider, answer, effort="low") as (model, _):
        reply = (await settle(model))[-1]
    assert remedy in advise("m", model.spec, reply.ending, reply.detail).remedy


@pytest.mark.parametrize(
    ("ending", "remedy"),
    [("truncated", "same session"), ("prompt_cut", "OLLAMA_CONTEXT_LENGTH"), ("empty", "chat template")],
)
def test_a_reply_that_cannot_be_used_has_a_remedy(ending, remedy):
    assert remedy in advise("m", SPEC, ending, "").remedy


def test_each_ending_has_a_cause_of_its_own():
    endings = set(get_args(Ending)) - {"complete", "lost"}
    assert len({advise("m", SPEC, ending, "").cause for ending in endings}) == len(endings)
