from pathlib import Path

import pytest

from livingarena.engine.rules.facts import AnswerGraded, CallEnded, VoteCast
from tests.updates.lab import JUDGES, nth, sums, write_policy, write_rows


@pytest.fixture
def graded(lab):
    lab.bank()
    lab.run()
    return lab


def test_a_new_panel_grades_the_saved_replies_and_needs_no_key_for_the_answerer(lab, monkeypatch):
    lab.bank(bot=lab.table("skill-6", api_key_env="BOT_KEY"))
    monkeypatch.setenv("BOT_KEY", "dummy-key")
    lab.run()
    monkeypatch.delenv("BOT_KEY")
    lab.seat(["strict"])
    assert lab.run() == {"grade": 10} and lab.score() == (0, 10)
    assert {call.model for call in lab.calls} == {"strict"}
    assert "the judges were judge-a, judge-b, judge-c and are now strict" in lab.told
    assert {vote["judge"] for row in lab.results.answers() for vote in row["grading"]} == {"strict"}
    lab.seat(JUDGES)
    assert not lab.run() and lab.score() == (6, 10)


@pytest.mark.parametrize("seat, votes", [(0, 10), (1, 10), (2, 0)])
def test_of_a_panel_with_one_new_judge_only_that_one_is_paid(graded, seat, votes):
    graded.seat([*JUDGES[:seat], "judge-d", *JUDGES[seat + 1 :]])
    assert graded.run().total() == votes == graded.paid("grade")["judge-d"]
    assert graded.score() == (6, 10)


def test_a_judge_with_other_settings_alone_votes_again(graded):
    graded.settings["models"]["judge-b"]["version"] = "2"
    graded.run()
    assert graded.paid("grade") == {"judge-b": 10} and "for judge-b, version was unset" in graded.told


def test_another_order_or_header_is_the_same_panel(graded):
    graded.seat(JUDGES[::-1])
    graded.settings["models"]["judge-a"]["headers"] = {"X-Team": "qa"}
    assert not graded.run() and not graded.told


def test_a_new_grading_prompt_grades_again_and_taking_it_away_costs_nothing(graded):
    graded.settings["prompts"] = {"judge_answer": "grading.md"}
    for text in ("Be strict.", "Be lenient."):
        Path("grading.md").write_text(f"{text}\n\n$question\n\n$gold\n\n$reply")
        assert graded.run() == {"grade": 20} and "the grading prompt changed" in graded.told
        assert not graded.run()
    del graded.settings["prompts"]
    assert not graded.run() and graded.score() == (6, 10)


def test_a_judge_whose_server_reports_another_version_votes_again_on_everything(graded):
    graded.reported = lambda call: "judge-a-2" if call.model == "judge-a" else None
    write_rows(sums(11))
    assert graded.run()["answer"] == 1 and graded.paid("grade") == {"judge-a": 11, "judge-b": 1}


def test_after_a_judge_changes_in_mid_run_the_old_panels_queue_is_not_paid_for(lab):
    lab.bank(40)
    lab.seat(["judge-a"], **{"judge-a": lab.table("judge-a", concurrency=1)})
    lab.reported = lambda call: "new" if call.role == "grade" and lab.paid("grade").total() > 5 else None
    calls = lab.run()
    assert calls["grade"] == 6 + 40 and calls["answer"] == 40 and lab.score() == (6, 40)


def test_a_new_panel_grades_the_answers_of_rounds_too(lab):
    write_policy("refunds.md", range(100, 112))
    lab.probe()
    lab.run()
    faced = lab.score()[1]
    lab.seat(["strict"])
    assert lab.run() == {"grade": faced} and lab.score() == (0, faced)


def test_identical_replies_share_one_grade(lab):
    lab.bank(bot=lab.table("skill-6"), twin=lab.table("skill-06"), other=lab.table("skill-8"))
    assert lab.run() == {"answer": 30, "grade": 2 * (10 + 2)}
    assert all(len(row["grading"]) == 2 for row in lab.results.answers())


@pytest.mark.parametrize("moment", [(CallEnded, 22), (VoteCast, 3), (AnswerGraded, 5)])
def test_identical_replies_share_one_grade_across_a_kill(lab, moment):
    lab.bank(bot=lab.table("skill-6"), twin=lab.table("skill-06"))
    assert lab.kill(nth(*moment))
    lab.run()
    spend = lab.results.spend()
    assert [spend.of(judge, "grade").replies for judge in JUDGES] == [10, 10, 0]
    assert [spend.of(name, "answer").replies for name in ("bot", "twin")] == [10, 10]
    assert lab.score() == lab.score("twin") == (6, 10)


def test_a_kill_while_a_new_panel_grades_leaves_no_table_of_two_panels(graded):
    graded.seat(["strict"], strict=graded.table("strict", concurrency=1))
    assert graded.kill(nth(AnswerGraded, 4))
    correct, faced = graded.score()
    assert correct == 0 and 4 <= faced < 10 and not graded.results.finished
    assert graded.run()["grade"] <= 10 - faced and graded.score() == (0, 10)
