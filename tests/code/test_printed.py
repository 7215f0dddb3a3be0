"""Reading an answer in the code game as right, wrong, or in need of restating."""

import pytest

from livingarena.engine.rules.printed import as_final_answer, is_right, needs_final_line

RIGHT = [
    "Final answer: The program prints `%s`",
    "Final answer: It prints %s.",
    'Final answer: The output is "%s".',
    "**Final Answer:**\n\n\\[\n\\boxed{%s}\n\\]",
    "Final answer:\n$$\n\\boxed{\\text{%s}}\n$$\nI hope that helps.",
    "Final answer: \\(%s\\)",
    "Final answer: $\\boxed{%s}$.",
    "Final answer:\nIt prints:\n```\n%s\n```",
    "Final answer: `%s` (a string)",
    "Final answer: The final answer is $\\boxed{%s}$. I hope it is correct.",
    "Adding up. So, the output is **%s**.",
    "Adding up.\n\nThe program prints:\n\n```text\n%s\n```",
    "**Final Answer**\n\\[\n\\boxed{%s}\n\\]",
    "Thus the answer is\n\\[ \\boxed{%s} \\]",
    "\\boxed{%s}",
]
UNCLEAR = [
    "Final answer: %s.",
    "Final answer: %s, since the loop runs twice",
    "Final answer: After the loop we get `%s` on one line",
    "Final answer: x = %s",
    "Final answer: not %s",
    "Final answer: It prints 3 and then prints %s",
    "Final answer: %s\nWait, it is 7.",
]
HEDGED = [
    "Final answer: %s or 7",
    "Final answer: 7 or %s",
    "Final answer: `%s` (or maybe `7`)",
    "Final answer: It prints either `%s` or `7`.",
    "Final answer: `%s` / `7`",
    "Final answer: \\boxed{%s} or \\boxed{7}",
    "Final answer: $\\boxed{7}$ or $\\boxed{%s}$",
    "Final answer: %s\nor possibly 7",
    "Final answer: maybe %s",
    "Final answer: %s, but it could be 7",
    "It prints 7. Or it prints %s.",
    "\\boxed{7}\nor\n\\boxed{%s}",
]
OUTPUTS = ["105", "-2.5", "[1, 'a']", "a or b", "True None"]


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_right_answer_is_right_in_a_sentence_or_in_maths_and_a_wrong_one_is_not(output):
    for form in RIGHT:
        assert is_right(form % output, output), form
        assert is_right("Hm.\n\n" + as_final_answer(form % output), output), form
        for wrong in (f"{output}0", f"1{output}", f"{output} 2"):
            assert not is_right(form % wrong, output), (form, wrong)


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_reply_that_may_mean_the_line_is_restated(output):
    for form in (*UNCLEAR, "I do not think that it prints %s."):
        assert not is_right(form % output, output) and needs_final_line(form % output, output), form


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_hedge_is_wrong_and_gets_no_second_chance(output):
    for form in HEDGED:
        assert not is_right(form % output, output) and not needs_final_line(form % output, output), form
        assert not is_right(as_final_answer(form % output), output), form


@pytest.mark.parametrize("answer", ["106", "1105", "-105", "105.0", "[105]", "105 106", "It prints `106`"])
def test_a_plainly_wrong_answer_gets_no_second_chance(answer):
    assert not needs_final_line(f"It is near 105.\nFinal answer: {answer}\nSince 105 is odd.", "105")


@pytest.mark.parametrize(
    ("maths", "output"),
    [(r"\{1:\ 2\}", "{1: 2}"), (r"\texttt{a\_b}", "a_b"), (r"\left[1, \text{'a'}\right]", "[1, 'a']")],
)
def test_latex_escapes_count_only_in_maths(maths, output):
    assert is_right(f"Final answer: \\boxed{{{maths}}}", output)
    assert not is_right(r"Final answer: a\_b", "a_b")


def test_spacing_that_maths_would_not_show_is_restated():
    assert needs_final_line(r"Final answer: \boxed{[1,2]}", "[1, 2]")
    assert not needs_final_line("Final answer: [1,2]", "[1, 2]")


@pytest.mark.parametrize("output", ["It prints 5", "total:", "\\[", "$$", "this is", "$5$", "or"])
def test_a_line_that_looks_like_framing_can_be_answered(output):
    assert is_right(f"Final answer: {output}\nI hope that helps.", output)
