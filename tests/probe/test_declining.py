"""Right, declined or wrong; the user's unanswerable rows and rubrics; and the cause of a miss."""

import json
import re
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.errors import ArenaError
from livingarena.engine.prompts import read_blocks
from tests.updates.conftest import command, lab
from tests.updates.lab import SESSION, reply_with, sums, write_policy, write_rows

__all__ = ["command", "lab"]
DECLINE = "I do not know."


def declines_on(lab, numbers, dissenter=None, model="skill-6"):
    """The bot declines these questions, and every judge but the dissenter says so where it may."""

    def override(call, seen):
        if call.model == model and call.number in numbers:
            return DECLINE
        if call.role == "grade" and DECLINE in dict(read_blocks(seen.user))["reply"]:
            may = "DECLINED" in seen.schema["properties"]["verdict"]["enum"] and "DECLINED" in seen.system
            return json.dumps({"verdict": "DECLINED" if may and call.model != dissenter else "WRONG"})
        return None

    lab.override = override


def answers(lab):
    return {row["id"]: row for row in lab.results.answers()}


@pytest.mark.parametrize("dissenter", [None, "judge-a"])
def test_a_reply_that_declines_is_a_miss_that_is_shown_apart(lab, command, dissenter):
    lab.bank()
    declines_on(lab, {0, 9}, dissenter)
    # Two judges settle a grade, and the third is called only if it can still make the reply a declined one.
    assert lab.run() == {"answer": 10, "grade": 22 if dissenter else 20}
    row = lab.results.standings()["bot"]
    assert (row.correct, row.declined, row.wrong, row.declined_rate) == (5, 2, 3, 0.2)
    assert {id for id, answer in answers(lab).items() if answer["declined"]} == {"q0", "q9"}
    assert re.search(r"Declined +Wrong.*5/10 +2 +3", command("standings", SESSION).out, re.DOTALL)
    assert "Graded: declined" in command("review", SESSION, "q0").out
    command("review", SESSION, "q8", "declined")
    command("review", SESSION, "q9", "wrong")
    ruled = livingarena.open_session(SESSION).answers()
    assert {answer["id"] for answer in ruled if answer["declined"]} == {"q0", "q8"}


def test_a_comparison_says_that_the_candidate_declined_what_it_lost(lab, command):
    lab.bank()
    lab.seat(timid=lab.table("skill-5"))
    lab.run()
    declines_on(lab, {0, 1, 2}, model="skill-5")
    said = command("compare", SESSION, "--baseline", "bot", "--candidate", "timid", "--all", "--json")
    result = json.loads(said.out)
    assert {loss["gold"]: loss["declined"] for loss in result["lost"]} == {
        "1": True,
        "2": True,
        "3": True,
        "6": False,
    }
    assert "timid declined 3 questions, and answered 5 wrongly." in " ".join(result["notes"])


def test_a_game_has_two_verdicts_as_in_the_paper(lab):
    write_policy("rules.md", range(12))
    lab.settings = {"players": ["one", "two"], "games": 1, "rounds": 2, "subject": {"documents": "docs"}}
    lab.seat(one=lab.table("skill-1"), two=lab.table("skill-2"))
    graders = []
    lab.override = lambda call, seen: graders.append(seen) if call.role == "grade" else None
    lab.run()
    assert graders and not any("DECLINED" in seen.system + json.dumps(seen.schema) for seen in graders)
    assert lab.results.standings()["one"].declined_rate is None


def test_to_decline_is_right_on_an_unanswerable_row_and_a_changed_kind_is_graded_again(lab):
    lab.bank()
    declines_on(lab, {0, 1})
    rows = [row | {"Kind": "billing"} for row in sums(4)]
    rows[0] |= {"Kind": "Unanswerable", "gold": ""}
    rows[2] |= {"Kind": "unanswerable", "gold": ""}
    write_rows(rows)
    lab.run()
    graded = {id: (row["kind"], row["correct"], row["declined"]) for id, row in answers(lab).items()}
    assert graded == {
        "q0": ("unanswerable", True, True),
        "q1": ("direct", False, True),
        "q2": ("unanswerable", False, False),
        "q3": ("direct", True, False),
    }
    assert answers(lab)["q3"]["columns"] == {"Kind": "billing"}
    rows[1]["Kind"] = "unanswerable"
    write_rows(rows)
    assert lab.run() == {"grade": 2} and lab.score() == (3, 4)
    lab.results.export("again.jsonl", "questions")
    lab.settings["questions"] = "again.jsonl"
    assert not lab.run() and lab.score() == (3, 4)


@pytest.mark.parametrize(
    "rubric",
    [
        "- Gives a number\n- Is polite",
        "1. Gives a number\r\n\r\n2) Is polite",
        '["Gives a number", "Is polite"]',
        '[{"criterion": "Gives a number", "points": 5}, {"criterion": "Is polite"}]',
    ],
)
def test_judges_hold_a_reply_to_each_point_even_if_it_is_the_gold_answer(lab, rubric):
    lab.bank()
    write_rows([sums(1)[0] | {"rubric": rubric}, sums(2)[1] | {"gold": "", "rubric": rubric}])
    shown = []

    def override(call, seen):
        if call.role == "grade":
            shown.append((dict(read_blocks(seen.user))["gold"], "even one point" in seen.system))
        return "Final answer: 1" if call.role == "answer" else None

    lab.override = override
    lab.run()
    points = "A right reply meets every one of these points:\n- Gives a number\n- Is polite"
    assert set(shown) == {(f"1\n\n{points}", True), (points, True)} and lab.score() == (0, 2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"kind": "unanswerble"}, "has no gold answer"),
        ({"rubric": '{"score1_description": "Bad"}'}, "not a list of points"),
    ],
)
def test_a_row_that_cannot_be_graded_is_refused(lab, row, message):
    lab.bank()
    write_rows([{"question": "What is 1 plus one?"} | row])
    with pytest.raises(ArenaError, match=message):
        lab.run()


BOT = """
import re

def answer(question):
    number = int(re.search(r"\\d+", question + " 0")[0])
    right = f"Rule {number} has the code G{number}."
    if number % 3 == 0:
        return {"answer": "Perhaps G%d, or so I think." % number, "contexts": [right]}
    if number % 3 == 1:
        return {"answer": "Perhaps X, or so I think.", "contexts": ["Opening hours.", right[2:]]}
    return {"answer": "Perhaps X, or so I think.", "contexts": ["Rule 99 has the code G99."]}
"""


def test_each_miss_is_put_down_to_retrieval_or_reading(lab, command):
    write_policy("rules.md", range(12))
    Path("bot.py").write_text(BOT)
    lab.probe()
    lab.settings["models"]["bot"] = {"provider": "python", "model": "bot.py:answer"}
    lab.run()
    found = {int(row["gold"][1:]): row for row in lab.results.answers() if row["kind"] == "direct"}
    causes = {number % 3: row["cause"] for number, row in found.items()}
    assert causes == {0: None, 1: "reading", 2: "retrieval"}
    assert all(row["cause"] == causes[number % 3] for number, row in found.items())
    assert all(row["response"] == reply_with(row["gold"]) for row in found.values() if row["correct"])
    missed = next(row for row in found.values() if row["cause"] == "retrieval")
    page = command("review", SESSION, missed["id"]).out
    assert "Cause: Retrieval." in page and "Retrieved 1: Rule 99 has the code G99." in page
    assert "came from retrieval" in " ".join(lab.results.standings().notes)
