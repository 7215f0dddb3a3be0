import pytest

from livingarena.engine.calls.thinking import split_thinking

DRAFT, FINAL = 'A draft:\n{"question": "6 times 7?"}\nToo easy.', '{"question": "Why \\frac{1}{2}?"}'
FORMS = [
    ("<think>", "</think>"),
    ("\n<THINKING>", "</THINKING>\n"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("<|think|>", "<|/think|>"),
    ('<details type="reasoning" done="true">', "</details>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|channel|>final <|constrain|>json<|message|>"),
    ("analysis", "assistantfinal"),
    ("Here is my thought process:\n", "\nHere is my response:\n"),
]


@pytest.mark.parametrize(("opens", "closes"), FORMS)
def test_thinking_is_separated_from_the_reply(opens, closes):
    assert split_thinking(opens + DRAFT + closes + FINAL, "") == (DRAFT, FINAL, True, False)


@pytest.mark.parametrize("opens", sorted({opens for opens, _ in FORMS}))
def test_thinking_that_never_ends_leaves_no_reply(opens):
    assert split_thinking(opens + DRAFT, "") == (DRAFT, "", False, False)


@pytest.mark.parametrize(
    "closes", ["</think>", "[/THINK]", "<|end|><|start|>assistant<|channel|>final<|message|>"]
)
def test_a_closing_mark_alone_ends_the_thinking(closes):
    assert split_thinking(DRAFT + closes + FINAL, "") == (DRAFT, FINAL, True, True)


@pytest.mark.parametrize(
    "text",
    [
        f"<think>A topic</think> and {DRAFT}</think>\n{FINAL}",
        f"<think>A topic</think><think>{DRAFT}</think>{FINAL}",
        f"{FINAL}\n<think>{DRAFT}</think>",
        f"<think>It ends at `</think>`. {DRAFT}</think>{FINAL}",
    ],
)
def test_all_of_several_blocks_is_thinking(text):
    split = split_thinking(text, "")
    assert split.reply == FINAL and DRAFT in split.thinking


def test_thinking_after_a_greeting_is_thinking():
    assert split_thinking(f"Sure. <think>{DRAFT}</think>{FINAL}", "").reply == f"Sure. {FINAL}"


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        ('{"question":"Is </think> a tag in \\sqrt{2}?"}', ""),
        ('{"question":"Is\n<think> a tag?"}', ""),
        ("It ends with `</think>`, as a rule.", ""),
        ("Use\n```\n<think>\n```\nthere.", ""),
        ("They are <think> and </think>, in that order.", ""),
        ("Final answer: </think>", ""),
        ("The tag </think> has 8 characters.", "How long is </think>?"),
        ("I see. Here is my response: 4", ""),
        ("analysis shows that 3 < 4", ""),
        ("analysisCount = 3\nanalysisTotal is 4", ""),
        ("<reasoning>2 + 2 is 4. Final answer: 4</reasoning>", ""),
    ],
)
def test_talk_about_marks_is_no_thinking(text, prompt):
    assert split_thinking(text, prompt) == ("", text, True, False)


def test_thinking_about_marks_is_still_thinking():
    assert (
        split_thinking("<think>Count.</think>So </think> has 8.", "</think>?").reply == "So </think> has 8."
    )
