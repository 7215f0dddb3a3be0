import json

import pytest

from livingarena.engine.rules.final_answer import is_gold
from tests.data import public_data


@pytest.mark.parametrize(
    ("reply", "gold"),
    [
        ("So.\n**Final answer:** $\\boxed{Paris}$.", "Paris"),
        ("Paris", "Paris"),
        ("Final answer: 3.10", "3.10"),
        ("Final answer: 27.", "27"),
        ("Final answer: \\(-\\frac{1}{2}\\)", "-1/2"),
        ("Final answer: 50 mg", "50 mg"),
    ],
)
def test_the_same_text_needs_no_judge(reply, gold):
    assert is_gold(reply, gold)


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        *[(f"50{unit}", "50") for unit in (" mg", " mcg", " cents", "m", "%", " million", ".0")],
        ("$18", "18"),
        ("3.1", "3.10"),
        ("3.10", "3.1"),
        ("12", "12.000"),
        ("1,250", "1250"),
        ("1250", "1,250"),
        ("0.75", "3/4"),
        ("\\frac{2}{4}", "1/2"),
        ("007", "7"),
        ("-5", "5"),
        ("paris", "Paris"),
        ("ls.", "ls"),
        ("'a'", "a"),
        ("a", "**a**"),
        ("**1** or **2**", "1** or **2"),
        ("5\nOr rather 6", "5"),
        ("", ""),
    ],
)
def test_any_other_form_goes_to_the_judges(answer, gold):
    assert not is_gold(f"Final answer: {answer}", gold, "What is the dose in mcg?")


def test_a_last_line_with_no_label_goes_to_the_judges():
    assert not is_gold("It is not\n5", "5")


@pytest.mark.parametrize("gold", ["B", "tin", "B) tin"])
def test_an_option_is_known_by_its_letter_or_its_text(gold):
    answers = ("B", "(B)", "tin", "**B) tin**", "A", "wax", "B) wax", "A) tin", "B or C", "1", "2")
    accepted = [answer for answer in answers if is_gold(answer, gold, "Which?\n\nA) wax\nB) tin\nC) oak")]
    assert accepted == ["B", "(B)", "tin", "**B) tin**"]


def test_a_letter_that_is_also_another_options_text_goes_to_the_judges():
    question = "Which blood type?\n\nA) B\nB) A\nC) O"
    assert not is_gold("A", "A", question) and not is_gold("A", "B) A", question)
    assert is_gold("B) A", "B) A", question)


def test_on_real_replies_it_accepts_most_right_ones_and_no_wrong_one():
    lines = public_data("results/replies_mathcamps.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    accepted = [row for row in rows if is_gold(f"Working.\n{row['last_line']}", row["gold"])]
    assert len(accepted) > 0.6 * sum(row["correct"] for row in rows)
    assert all(row["correct"] for row in accepted)
