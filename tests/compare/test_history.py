"""What a session saves so that it stays fast as comparisons add up, against working everything out."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import livingarena
from livingarena.engine.compare import summaries
from livingarena.engine.compare.history import comparisons
from livingarena.engine.compare.trend import trend
from livingarena.engine.report import content
from livingarena.engine.report.html import html
from livingarena.engine.rules.bank import Bank
from livingarena.engine.rules.facts import AnswerGraded, CallEnded, QuestionFiled
from livingarena.engine.rules.spend import Spend
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import round_name
from tests.compare.lab import Lab, knows


def missing(*numbers):
    """A model that misses these questions, with a reply that no other night gives."""
    return lambda n: f"Final answer: {numbers}" if n in numbers else knows(100)(n)


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path, 20, knows(100))
    for night, numbers in enumerate([(1, 2), (2, 3), (2, 3, 4)]):
        lab.models["new"], lab.versions["new"] = missing(*numbers), f"night-{night}"
        lab.compare(scope="these")
    return lab


@pytest.fixture
def worked_out(monkeypatch):
    """The numbers of the comparisons that have been worked out for a summary."""
    numbers, original = [], summaries.comparison

    def comparison(session, arena, ledger, record):
        numbers.append(record.number)
        return original(session, arena, ledger, record)

    monkeypatch.setattr(summaries, "comparison", comparison)
    return numbers


def history(path):
    with Session(path) as session:
        return trend(session).to_json()["comparisons"]


def history_without_summaries(path):
    copy = shutil.copy(path, path.with_name("copy.db"))
    with closing(sqlite3.connect(copy)) as db, db:
        db.execute("DELETE FROM comparison_summaries")
    return history(copy)


def test_the_trend_comes_from_saved_summaries_and_equals_the_full_results(lab, worked_out):
    nights = history(lab.path)
    assert not worked_out and nights == history_without_summaries(lab.path)
    with Session(lab.path) as session:
        for night, result in zip(nights, comparisons(session), strict=True):
            shared = night.keys() - {"newly_failing", "still_failing"}
            assert {name: night[name] for name in shared} == {name: result.to_json()[name] for name in shared}
    assert [failure["question"] for failure in nights[-1]["newly_failing"]] == ["Question 4"]
    still = [(failure["question"], failure["times"]) for failure in nights[-1]["still_failing"]]
    assert still == [("Question 2", 3), ("Question 3", 2)]


@pytest.mark.parametrize(("ruling", "affected"), [("correct", [2]), ("strike", [1, 2, 3])])
def test_a_review_outdates_the_summaries_that_it_bears_on_until_the_next_comparison(
    lab, worked_out, ruling, affected
):
    before = history(lab.path)
    with Session(lab.path) as session:
        [loss] = [loss for loss in comparisons(session)[1].lost if loss.question == "Question 2"]
    whose = {"answerer": "new", "comparison": 2} if ruling == "correct" else {}
    livingarena.open_session(lab.path).review(round_name(loss.key), ruling, **whose)
    after = history(lab.path)
    assert worked_out == affected and before != after == history_without_summaries(lab.path)
    lab.compare(scope="these")
    worked_out.clear()
    assert history(lab.path)[:3] == after and not worked_out


def test_the_trend_follows_questions_and_topics_that_were_added_later(lab):
    before = history(lab.path)
    lab.topic = lambda n: "Later" if n >= 20 else ""
    lab.run(range(25))
    lab.models["new"] = missing(2, 24)
    lab.compare(scope="these")
    *earlier, latest = history(lab.path)
    assert earlier == before and [failure["question"] for failure in latest["newly_failing"]] == [
        "Question 24"
    ]
    assert [failure["times"] for failure in latest["still_failing"]] == [4]


def test_a_report_has_the_latest_comparisons_in_full_and_a_summary_of_the_rest(lab, monkeypatch):
    monkeypatch.setattr(content, "_MOST_IN_FULL", 2)
    with Session(lab.path) as session:
        report, whole = content.Report.of(session), comparisons(session)
        page = "".join(html(report))
    assert report.comparisons == whole[1:] and report.comparison_at(1) == whole[0]
    assert 'id="comparison-1"' in page and "--comparison 1." in page and "--comparison 2." not in page


def test_grades_that_are_read_on_demand_equal_those_read_at_once_even_after_closing(lab):
    whole = Bank()
    with Session(lab.path) as session:
        ledger = session.ledger(with_comparisons=True)
        for fact in session.events(0, kinds=(QuestionFiled, AnswerGraded)):
            whole.apply(fact)
    bank = ledger.as_of().bank
    assert bank.graded == whole.graded and len(bank.samples) > 4
    for sample in bank.samples:
        assert bank.results(sample.model, sample.number) == whole.results(sample.model, sample.number)
    for question in bank.questions.values():
        assert bank.grades_on(question) == whole.grades_on(question)


def test_saved_sums_of_calls_equal_the_calls_at_any_moment(lab):
    with Session(lab.path) as session:
        calls = session.facts(CallEnded)
        assert session.versions()["new"] == ["night-0", "night-1", "night-2"]
        for upto in (calls[3].seq, calls[len(calls) // 2].seq, calls[-1].seq, session.last_seq()):
            added = Spend()
            for call in calls:
                added.apply(call if call.seq <= upto else None)
            found = session.spend(upto).tallies
            assert {role: tally.calls for role, tally in found.items()} == {
                role: tally.calls for role, tally in added.tallies.items()
            }
            assert session.spend(upto).total.seconds == pytest.approx(added.total.seconds)
