"""Handling a reasoning effort that a model refuses, and asking a model for its thinking."""

import json
import re

import pytest

from harness.servers import WIRES, Fault, Say
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.remote.effort import EFFORT_REFUSED
from tests.providers.calls import GRADING, call, served, settle


def effort_in(seen):
    if seen.body.get("thinking") == {"type": "disabled"}:
        return "none"
    found = re.search(r'(?:effort|thinking_?level)": "(\w+)"', json.dumps(seen.body).lower())
    return found and found[1]


def takes(levels, message):
    def respond(seen):
        effort = effort_in(seen)
        if effort is None or effort in levels:
            return "{}"
        return Fault(400, message.format(effort=effort, levels=", ".join(map(repr, levels))))

    return respond


LISTED = "This model does not support effort level '{effort}'. Supported levels: {levels}."
UNLISTED = "Thinking level {effort} is not supported for this model."


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("message", [LISTED, UNLISTED], ids=["listed", "unlisted"])
@pytest.mark.parametrize(
    ("wanted", "levels", "used"),
    [
        ("xhigh", ["high", "low", "max", "medium"], "high"),
        ("max", ["low", "high"], "high"),
        ("medium", ["low", "high"], "low"),
        ("minimal", ["low", "medium", "high"], "low"),
        ("none", ["low", "medium", "high"], "low"),
    ],
)
async def test_a_refused_effort_becomes_the_nearest_that_costs_no_more(
    provider, message, wanted, levels, used
):
    async with served(provider, takes(levels, message), effort=wanted) as (model, vendor):
        *changes, last = await settle(model, GRADING)
    assert (last.ending, effort_in(vendor.seen[-1]), bool(vendor.seen[-1].schema)) == ("complete", used, True)
    assert f'effort "{used}"' in changes[-1].detail
    assert all(effort_in(seen) for seen in vendor.seen)


async def test_a_higher_effort_is_used_only_if_it_is_the_lowest_that_the_model_names():
    async with served("openai", takes(["medium", "high"], LISTED), effort="low") as (model, vendor):
        assert (await settle(model))[-1].ending == "complete"
    assert effort_in(vendor.seen[-1]) == "medium"


@pytest.mark.parametrize(("wanted", "message"), [("low", UNLISTED), ("lwo", LISTED)])
async def test_an_effort_with_no_stand_in_stops_every_call(wanted, message):
    async with served("openai-compatible", takes(["high"], message), effort=wanted) as (model, vendor):
        replies = [(await settle(model, GRADING))[-1], await call(model, GRADING)]
    assert all(reply.ending == "rejected" and EFFORT_REFUSED in reply.detail for reply in replies)
    assert all(effort_in(seen) and seen.schema for seen in vendor.seen)


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("say", [Say("91", "Hm."), Say("91", usage=Usage(10, 50, reasoning=40))])
async def test_effort_is_not_dropped_for_a_model_that_reasons(provider, say):
    def respond(seen):
        return Fault("effort") if effort_in(seen) else say

    async with served(provider, respond, effort="low") as (model, _):
        replies = [*await settle(model), await call(model)]
    assert [reply.ending for reply in replies] == ["adjusted", "adjusted", "rejected", "rejected"]
    assert replies[1].usage.output
    assert EFFORT_REFUSED in replies[-1].detail


@pytest.mark.parametrize(
    ("provider", "message"),
    [
        ("anthropic", '"thinking.type.disabled" is not supported. Use "thinking.type.adaptive" instead.'),
        ("deepseek", "Thinking cannot be turned off for this model"),
        ("openrouter", "Reasoning is mandatory here and cannot be disabled."),
    ],
)
async def test_a_model_that_cannot_stop_thinking_thinks_as_little_as_it_can(provider, message):
    async with served(provider, takes(["low", "high"], message), effort="none") as (model, vendor):
        assert (await settle(model))[-1].ending == "complete"
    assert effort_in(vendor.seen[-1]) == "low"


async def test_thinking_is_turned_off_in_the_way_that_the_model_asks_for():
    message = 'Send "thinking": {{"type": "between_tools"}} in place of {{"type": "disabled"}}'
    async with served("anthropic", takes([], message), effort="none") as (model, vendor):
        assert [reply.ending for reply in await settle(model)] == ["adjusted", "complete"]
    assert vendor.seen[1].body["thinking"] == {"type": "between_tools"}


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("claude-opus-5-6", True),
        ("claude-sonnet-5", True),
        ("anthropic.claude-haiku-5-5", True),
        ("claude-opus-4-7", False),
        ("claude-haiku-4-5-20251001", False),
        ("claude-3-5-sonnet-20241022", False),
    ],
)
async def test_only_a_claude_that_thinks_anyway_is_asked_for_summaries(name, asked):
    async with served("anthropic", "91", model=name) as (model, vendor):
        await call(model)
    body = vendor.seen[0].body
    assert body.get("thinking") == ({"type": "adaptive", "display": "summarized"} if asked else None)
    assert "output_config" not in body


async def test_refused_thinking_summaries_are_no_longer_asked_for():
    def respond(seen):
        return Fault(400, "thinking.display: Extra inputs") if "thinking" in seen.body else Say("91", "Hm.")

    async with served("anthropic", respond, model="claude-opus-5-6") as (model, _):
        assert [reply.ending for reply in await settle(model)] == ["adjusted", "complete"]


@pytest.mark.parametrize("wanted", ["minimal", "low", "high", "max"])
async def test_a_model_that_only_turns_thinking_on_or_off_still_thinks(wanted):
    respond = takes(["none", "default"], "`reasoning_effort` must be one of `none` or `default`")
    async with served("openai-compatible", respond, effort=wanted) as (model, vendor):
        assert [reply.ending for reply in await settle(model)] == ["adjusted", "complete"]
    assert effort_in(vendor.seen[-1]) == "default"


@pytest.mark.parametrize(
    ("levels", "message", "ending"),
    [
        (["none", "high"], LISTED, "complete"),
        (["none"], LISTED, "rejected"),
        (["none"], UNLISTED, "rejected"),
    ],
)
async def test_thinking_that_was_asked_for_is_never_turned_off(levels, message, ending):
    async with served("openai-compatible", takes(levels, message), effort="low") as (model, vendor):
        assert (await settle(model))[-1].ending == ending
    assert "none" not in map(effort_in, vendor.seen)
