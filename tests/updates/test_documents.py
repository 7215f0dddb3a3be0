import shutil
from pathlib import Path

import pytest

from livingarena.engine.rules.facts import QuestionAsked, RoundScored, VoteCast
from tests.updates.lab import nth, write_policy

REFUNDS, BILLING = range(100, 108), range(200, 208)


@pytest.fixture
def played(lab):
    write_policy("refunds.md", REFUNDS)
    write_policy("billing.md", BILLING)
    lab.probe()
    return lab


def of_refunds(golds):
    return {gold for gold in golds if gold.startswith("G1")}


def test_unchanged_documents_cost_no_call(played):
    played.run()
    assert not played.run() and not played.calls and not played.told
    assert played.estimate.calls == 0


@pytest.mark.parametrize("name", ["returns.md", "archive/refunds.md"])
def test_a_renamed_or_moved_document_keeps_its_questions(played, name):
    played.run()
    before = played.golds()
    Path("docs/archive").mkdir()
    Path("docs/refunds.md").rename(f"docs/{name}")
    assert not played.run() and played.told == "Documents: 1 renamed."
    assert played.golds() == before
    answers = [row for row in played.results.answers() if row["gold"].startswith("G1")]
    assert answers and all(row["source"].startswith(name) for row in answers)
    dimensions = played.results.insights().players["bot"].dimensions
    assert set(dimensions) == {row["dimension"] for row in played.results.answers()} and len(dimensions) == 2


def test_moving_the_whole_folder_changes_nothing(played):
    played.run()
    Path("docs").rename("manual")
    played.settings["subject"] = {"documents": "manual"}
    assert not played.run() and not played.told


def test_a_changed_passage_that_keeps_the_quote_is_validated_again_and_not_answered_again(played):
    played.run()
    before = played.golds()
    write_policy("refunds.md", REFUNDS, remark="It is on the label.")
    played.run()
    checked = {int(gold[1:]) for gold in of_refunds(before)}
    # The changed passages are also the nearest ones to the other document's questions.
    assert f"check again, since the text that bears on them changed: {len(before)}." in played.told
    assert checked <= {call.number for call in played.calls if call.role == "validate"}
    assert not checked & {call.number for call in played.calls if call.role in ("answer", "grade")}
    assert before <= played.golds()


def test_a_question_that_the_judges_now_veto_is_withdrawn_until_the_edit_is_undone(played):
    played.run()
    before = played.golds()
    write_policy("refunds.md", REFUNDS, remark="That was repealed.")
    played.run()
    assert played.golds() == before - of_refunds(before)
    assert not played.run()
    write_policy("refunds.md", REFUNDS)
    played.run()
    assert before <= played.golds()


def test_a_lost_quote_withdraws_its_question_and_the_new_text_gets_others(played):
    played.run()
    before = played.golds()
    write_policy("refunds.md", REFUNDS, "H")
    played.run()
    golds = played.golds()
    assert golds - {gold for gold in golds if gold[0] == "H"} == before - of_refunds(before)
    assert len(golds) >= len(before) and played.score() == (len(golds), len(golds))
    assert {row["gold"] for row in played.results.answers()} == golds


def test_a_deleted_document_stops_counting_and_comes_back_for_nothing(played):
    played.run()
    before = played.golds()
    shutil.move("docs/refunds.md", "refunds.md")
    assert not played.run() and played.golds() == before - of_refunds(before)
    assert played.told.startswith("Documents: 1 removed. Questions that no longer count")
    shutil.move("refunds.md", "docs/refunds.md")
    assert not played.run() and played.golds() == before
    assert "count again" in played.told


def test_an_added_document_gets_its_share_and_no_other_question_is_answered_again(played):
    played.run()
    before = played.golds()
    write_policy("warranty.md", range(300, 308))
    calls = played.run()
    added = played.golds() - before
    assert {gold[:2] for gold in added} == {"G3"} and len(added) == 4 == calls["ask"]
    assert played.told.startswith("Documents: 1 added.") and played.told.endswith("gets 4 rounds.")
    assert {f"G{call.number}" for call in played.calls if call.role == "answer"} == added


def test_a_copy_of_a_document_is_no_new_text(played):
    played.run()
    shutil.copy("docs/refunds.md", "docs/copy.md")
    assert not played.run()


def test_a_missing_folder_leaves_the_saved_passages_in_use(played):
    played.run()
    before = played.golds()
    shutil.rmtree("docs")
    assert not played.run() and "not found" in played.told and played.golds() == before


@pytest.mark.parametrize("moment", [(QuestionAsked, 5), (VoteCast, 14), (RoundScored, 6)])
def test_documents_that_change_while_a_run_is_stopped_leave_no_question_on_the_old_text(played, moment):
    assert played.kill(nth(*moment))
    write_policy("refunds.md", REFUNDS, "H")
    Path("docs/billing.md").rename("docs/invoices.md")
    played.run()
    golds = played.golds()
    assert {gold[:2] for gold in golds} == {"H1", "G2"} and played.score() == (len(golds), len(golds))
    assert not any(row["source"].startswith("billing") for row in played.results.answers())
    assert played.results.finished and not played.run()


def test_a_kill_while_the_judges_check_again_loses_no_question(played):
    played.run()
    before = played.golds()
    write_policy("refunds.md", REFUNDS, remark="It is on the label.")
    assert played.kill(nth(VoteCast, 2))
    played.run()
    assert before <= played.golds() and not played.run()


def test_matches_on_new_text_that_has_gone_again_are_played_on_the_rest(played):
    played.run()
    write_policy("warranty.md", range(300, 308))
    assert played.kill(nth(QuestionAsked, 1))
    Path("docs/warranty.md").unlink()
    played.run()
    assert {gold[:2] for gold in played.golds()} == {"G1", "G2"} and played.results.finished


def test_named_dimensions_stay_as_the_judges_gave_them(played):
    played.settings["subject"]["dimensions"] = ["Refunds", "Billing"]
    played.run()
    before = {row["gold"]: row["dimension"] for row in played.results.answers()}
    Path("docs/refunds.md").rename("docs/returns.md")
    assert not played.run()
    write_policy("warranty.md", range(300, 308))
    played.run()
    now = {row["gold"]: row["dimension"] for row in played.results.answers()}
    assert before.items() < now.items() and set(now.values()) <= {"Refunds", "Billing"}
    assert {gold[:2] for gold in now.keys() - before.keys()} == {"G3"}


def test_a_tournament_keeps_its_games_and_plays_further_ones_on_the_new_text(lab):
    write_policy("refunds.md", REFUNDS)
    write_policy("billing.md", BILLING)
    lab.settings = {"players": ["ant", "bee"], "games": 1, "rounds": 4, "subject": {"documents": "docs"}}
    lab.seat(ant=lab.table("ant"), bee=lab.table("bee"))
    lab.run()
    standings, rounds = lab.results.standings().players, list(lab.results.rounds())
    Path("docs/refunds.md").unlink()
    write_policy("warranty.md", range(300, 308))
    assert set(lab.run()) == {"validate"} and lab.results.standings().players == standings
    assert [row["gold"] for row in lab.results.rounds()] == [row["gold"] for row in rounds]
    assert not of_refunds(lab.golds())
    lab.settings["games"] = 2
    lab.run()
    assert {row["gold"][:2] for row in lab.results.rounds() if row["game"] == 2} == {"G2", "G3"}
    lab.results.report("report.html")
