import json

import pytest

import livingarena
from livingarena.engine.config.files import load_arena
from livingarena.engine.operations.jobs import plan_tournament
from livingarena.engine.rules.final_answer import certain_grade, is_gold
from livingarena.engine.subjects.golds import any_one_of
from tests.compare.lab import Lab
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
        ("Final answer: 15 / 14", "15/14"),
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


@pytest.mark.parametrize("form", ["{})", "({})", "{}."])
@pytest.mark.parametrize("gold", ["B", "(B)", "tin"])
def test_a_plainly_stated_letter_is_right_or_wrong_with_no_judge(form, gold):
    options = (
        f"{form.format(letter)} {text}" for letter, text in zip("ABC", ("wax", "tin", "oak"), strict=True)
    )
    question = "\n".join(("Which?", *options, "Answer briefly."))
    for reply in ("{}", "So.\nFinal answer: ({})", "So.\nFinal answer: **{}**.", "So.\nThe answer is ({})."):
        grades = [certain_grade(reply.format(letter), gold, question) for letter in "ABCD"]
        assert grades == [False, True, False, None]
    for unclear in ("A or B", "not A", "A) tin", "A, B", "a", "The answer is A if it melts"):
        assert certain_grade(unclear, gold, question) is None


def test_nothing_is_rejected_unless_it_is_another_option():
    assert certain_grade("A", "B", "Which grade did she get?") is None
    assert certain_grade("A", "C", "Which?\n\nA) tin\nB) wax\nC) Tin") is None
    assert certain_grade("A", "A and B", "Which?\n\nA) tin\nB) wax") is None


def test_any_one_of_a_list_of_gold_answers_matches():
    gold = any_one_of(("Paris", "City of Light"))
    assert [certain_grade(reply, gold) for reply in ("City of Light", "Paris", "Lyon")] == [True, True, None]
    gold = any_one_of(("x; y", "z"))
    assert [certain_grade(reply, gold) for reply in ("x; y", "x", "z")] == [True, None, True]
    question = "Which?\n\nA) wax\nB) tin\nC) oak"
    assert [certain_grade(letter, any_one_of(("A", "oak")), question) for letter in "ABC"] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("answer", "question", "matches"),
    [
        ("50 hens.", "Ten left. How many hens are there now?", True),
        ("50 mg", "How many mcg are in a dose?", False),
        ("50 miles", "How many miles per hour did she go?", False),
        ("50 hens", "How many hens are there? Answer in dozens.", False),
    ],
)
def test_a_count_may_name_just_what_the_question_counts(answer, question, matches):
    assert is_gold(f"Final answer: {answer}", "50", question) is matches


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


@pytest.mark.parametrize("is_lenient", [False, True])
def test_a_wrong_letter_needs_no_judge_unless_an_audit_disagrees(tmp_path, is_lenient):
    lab = Lab(tmp_path, 1, lambda n: "Final answer: A", gold=lambda n: "B", passes=lambda *_: is_lenient)
    rows = "".join(f'"Which?\nA) wax\nB) tin\nQuestion {n}",B\n' for n in range(200))
    (tmp_path / "q.csv").write_text(f"question,gold\n{rows}", encoding="utf-8")
    lab.play(plan_tournament(load_arena(lab.config), lab.path))
    assert livingarena.open_session(lab.path).standings()["old"].correct == (200 if is_lenient else 0)
    assert lab.calls["judge"] == 200 if is_lenient else 0 < lab.calls["judge"] < 25
