"""Detecting that a server cut a prompt, and ignoring token counts that only look as if it had."""

from dataclasses import replace

import pytest

from harness.servers import WIRES, Say
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.remote.prompt_cut import PromptCheck
from tests.providers.calls import PLAIN, reply_to

# About 9,000 tokens each.
PROSE = "".join(f"Line {number} adds one more term to it. " for number in range(900))
CHINESE = "".join(chr(0x4E00 + number * 37 % 3000) for number in range(13_000))


def asking(text):
    return replace(PLAIN, user=text)


@pytest.mark.parametrize("provider", WIRES)
async def test_a_cut_prompt_is_billed_and_names_the_context(provider):
    reply = await reply_to(provider, Say("WRONG", usage=Usage(2050, 5)), asking(PROSE))
    assert (reply.ending, reply.usage) == ("prompt_cut", Usage(2050, 5))
    assert "context size from about 4,096" in reply.detail


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        (PROSE, Usage(4096)),
        (PROSE, Usage(4098, cached=4097)),
        (PROSE, Usage(3000)),
        (PROSE[:6000], Usage(1026)),
        (CHINESE, Usage(4098)),
        (CHINESE, Usage(1900)),
    ],
    ids=range(6),
)
def test_a_count_far_under_the_prompts_size_is_a_cut_each_time(text, usage):
    check = PromptCheck()
    assert [bool(check.cut(asking(text), usage)) for _ in range(2)] == [True, True]


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        (PROSE, Usage(8192)),
        (PROSE, Usage(1000, cached=8000)),
        (PROSE, Usage(4500, cached=4400)),
        (PROSE, Usage(100)),
        (PROSE, Usage(0, 5)),
        (PROSE[:5000], Usage(600)),
        ("=" * 50_000 + " " * 50_000, Usage(1024)),
        ("a" * 50_000, Usage(900)),
        ("哈" * 20_000, Usage(2500)),
        (" internationalization" * 3000, Usage(3000)),
        (CHINESE, Usage(7000)),
        (CHINESE, Usage(len(CHINESE) // 4)),
        ("1 " * 20_000, Usage(10_000)),
    ],
    ids=range(13),
)
def test_a_count_that_has_another_explanation_is_no_cut(text, usage):
    assert PromptCheck().cut(asking(text), usage) is None


@pytest.mark.parametrize(
    ("first", "count", "then"), [(PROSE[:-4000], 8000, 1100), ("Say OK.", 1024, 1024)], ids=["cache", "fixed"]
)
def test_an_earlier_call_can_explain_a_low_count(first, count, then):
    check = PromptCheck()
    assert check.cut(asking(first), Usage(count)) is None
    assert check.cut(asking(PROSE), Usage(then)) is None
    assert PromptCheck().cut(asking(PROSE), Usage(then))
