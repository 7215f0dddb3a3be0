import pytest

from livingarena.engine.errors import ArenaError
from tests.updates.lab import SESSION, sums, write_policy, write_rows


@pytest.fixture
def rows(lab):
    lab.bank()
    assert lab.run() == {"answer": 10, "grade": 20} and lab.score() == (6, 10)
    return sums(10)


def by_id(lab):
    return {row["id"]: row for row in lab.results.answers()}


def test_a_corrected_gold_answer_is_graded_again_with_no_answer_call(lab, rows):
    rows[7]["gold"] = "unknown"
    write_rows(rows)
    assert lab.run() == {"grade": 2} and lab.score() == (7, 10)
    assert "1 with a corrected gold answer" in lab.told and by_id(lab)["q7"]["gold"] == "unknown"
    write_rows(sums(10))
    assert not lab.run() and lab.score() == (6, 10)


def test_a_reworded_row_is_asked_again_under_its_id(lab, rows):
    rows[0]["question"] = "What is 9 less eight?"
    write_rows(rows)
    assert lab.run() == {"answer": 1, "grade": 2} and lab.score() == (5, 10)
    assert by_id(lab)["q0"]["question"] == rows[0]["question"] and len(list(lab.results.answers())) == 10


def test_deleted_rows_stop_counting_and_come_back_for_nothing(lab, rows):
    write_rows(rows[3:])
    assert not lab.run() and lab.score() == (3, 7) and len(lab.golds()) == len(by_id(lab)) == 7
    assert lab.told == "Your questions: 3 removed or reworded."
    write_rows(rows)
    assert not lab.run() and lab.score() == (6, 10) and lab.told == "Your questions: 3 restored."


def test_reordering_rows_or_renaming_their_file_costs_nothing(lab, rows):
    write_rows(rows[::-1], "moved.csv")
    lab.settings["questions"] = "moved.csv"
    assert not lab.run() and not lab.told and lab.score() == (6, 10)
    assert by_id(lab)["q9"]["source"].startswith("moved.csv")


def test_ids_dimensions_and_other_columns_follow_the_file(lab, rows):
    write_rows([row | {"id": f"new-{row['id']}", "topic": "Sums", "Owner": row["gold"]} for row in rows])
    assert not lab.run() and "10 with another id, dimension or column" in lab.told
    answer = by_id(lab)["new-q4"]
    assert (answer["dimension"], answer["columns"]) == ("Sums", {"Owner": "5"})
    assert list(lab.results.insights().players["bot"].dimensions) == ["Sums"]


def test_near_repeats_count_once_and_other_sums_do_not(lab, rows):
    texts = ("WHAT is 2 plus one", "What is 2, plus one?!", "What is 2 plus 1?", "What is 2 plus -1?")
    write_rows(rows + [{"id": f"r{n}", "question": text, "gold": "3"} for n, text in enumerate(texts)])
    assert lab.run()["answer"] == 2 and set(by_id(lab)) == {row["id"] for row in rows} | {"r2", "r3"}


def test_a_row_that_repeats_an_askers_question_counts_once_until_it_goes(lab):
    write_policy("refunds.md", range(100, 104))
    lab.probe(games=1, rounds=4)
    lab.run()
    assert lab.score() == (4, 4)
    write_rows([{"question": "which code has rule 101", "gold": "G101"}])
    lab.settings["questions"] = "gold.csv"
    lab.run()
    assert lab.score()[1] == 4 == len(lab.golds())
    del lab.settings["questions"]
    assert not lab.run() and lab.score() == (4, 4)


def test_a_strike_survives_other_edits_and_is_lifted_by_a_corrected_gold_answer(lab, rows):
    lab.results.review("q7", "strike")
    write_rows(rows[:0:-1])
    assert not lab.run() and lab.score() == (5, 8)
    rows[7]["gold"] = "unknown"
    write_rows(rows)
    assert lab.run() == {"grade": 2} and lab.score() == (7, 10)


def test_a_ruling_holds_for_its_reply_and_its_gold_answer_alone(lab, rows):
    lab.results.review("q8", "correct")
    lab.results.review("q1", "wrong")
    lab.seat(["judge-d"])
    lab.run()
    assert by_id(lab)["q8"]["correct"] and not by_id(lab)["q1"]["correct"]
    lab.seat(["judge-d"], bot=lab.table("skill-1"))
    lab.run()
    assert by_id(lab)["q8"]["correct"] and by_id(lab)["q1"]["review"] is None
    rows[8]["gold"] = "nine"
    write_rows(rows)
    lab.run()
    assert not by_id(lab)["q8"]["correct"]


def test_the_command_reviews_a_row_by_its_id(lab, rows, command):
    assert command("review", SESSION, "q8", "correct").code == 0
    assert lab.score() == (7, 10)
    write_rows(rows[:8])
    lab.run()
    with pytest.raises(ArenaError, match="q8"):
        lab.results.review("q8", "wrong")


def test_a_broken_file_leaves_the_session_as_it_was(lab, rows):
    rows[3]["gold"] = ""
    write_rows(rows)
    with pytest.raises(ArenaError, match=r"gold\.csv"):
        lab.run()
    assert lab.score() == (6, 10) and lab.results.finished
