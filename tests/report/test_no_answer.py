"""No answer is a miss, and every output says so."""

import json

import pytest

import livingarena
from livingarena.engine.analysis.insights import insights
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import RoundScored
from livingarena.engine.rules.ledger import Ledger
from tests.analysis.ledgers import counts, panel
from tests.ratings.ledgers import ledger_of, lend, plan, record
from tests.report.sessions import command, written
from tests.report.test_exports import PAIR, lines, table
from tests.report.test_report import Page, report

OUTCOMES = ["cut_off", "correct", "blocked", "hit", "cut_off", "correct", "correct", "self_harm"]
SAID = (
    "b (sim) gave no answer to 3 of 4 valid questions "
    "(75.0%: 2 cut off by its token limit, 1 blocked by a filter)."
)


@pytest.fixture
def path(tmp_path):
    return written(tmp_path / "s.db", PAIR, [(f"q{at}", outcome) for at, outcome in enumerate(OUTCOMES)])


def row_of(path, name):
    players = json.loads(command("standings", path, "--json")[1])["players"]
    return next(row for row in players if row["name"] == name)


def test_exports_say_why_there_was_no_answer(path):
    causes = ["cut_off", None, "blocked", None, "cut_off", None, None, None]
    assert [record["no_answer"] for record in lines(path)] == causes
    assert [row["no_answer"] or None for row in table(path, "csv")] == causes
    assert list(livingarena.open_session(path).rounds()) == lines(path)


def test_standings_say_how_often_and_why_a_model_gave_no_answer(path):
    b = row_of(path, "b")
    assert (b["no_answers"], b["no_answer_rate"], b["accuracy"]) == (3, 0.75, 0.25)
    assert b["no_answer_causes"] == {"blocked": 1, "cut_off": 2}
    assert (b["set_aside"], b["unanswered"], b["strict_accuracy"]) == (0, 0, 0.25)
    out = command("standings", path)[1]
    assert SAID in out and "a (sim) gave" not in out


def test_findings_and_both_reports_mention_missing_answers(path):
    found = json.loads(command("insights", path, "--json")[1])
    assert [finding["player"] for finding in found["findings"] if SAID in finding["text"]] == ["b"]
    assert found["players"]["b"]["no_answer_causes"]["cut_off"]["count"] == 2
    assert report(path, ".md").count(SAID) == 1
    page = Page(report(path, ".html"))
    assert SAID in page.words
    assert (page.rounds[2]["no_answer"], page.rounds[1]["no_answer"]) == ("blocked by a filter", None)
    assert "No answer: blocked by a filter." in command("insights", path, "--model", "b")[1]


def test_the_judge_audit_counts_the_validation_of_a_round_with_no_answer():
    ledger = Ledger(2)
    plan(ledger, "a", "b")
    record(ledger, RoundScored(1, 1, 1, 1, "hit", "D1", True, None, "empty"))
    record(ledger, RoundScored(1, 1, 2, 1, "correct", "D1", True, None))
    votes = [vote for number in (1, 2) for vote in panel((1, 1, number), "validate", "yyy")]
    judges = insights(ledger, [*votes, *panel((1, 1, 2), "grade", "yyn", "b")]).judges
    assert (judges.validation_unanimous.n, judges.grading_unanimous.n) == (2, 1)
    assert [counts(rates.outvoted) for rates in judges.by_judge.values()] == [(0, 1), (0, 1), (1, 1)]


def test_review_shows_the_cause_and_can_strike_the_question_but_not_pass_it(path):
    out = command("review", path, "2.1.1")[1]
    assert "No answer: blocked by a filter." in out and "\nAnswer" not in out
    code, _, error = command("review", path, "2.1.1", "correct")
    assert code == 2 and "strike it" in error
    assert "counts as self_harm" in command("review", path, "2.1.1", "strike")[1]
    assert "no answer" in command("review", path)[1]
    assert (row_of(path, "b")["no_answer_causes"], row_of(path, "b")["faced"]) == ({"cut_off": 2}, 3)
    assert livingarena.open_session(path).insights().players["b"].no_answer_rate.count == 2


def test_a_borrowed_no_answer_weighs_on_strength_as_a_wrong_one_does():
    def table_with(result):
        ledger = ledger_of([("a", "b", 0.5)] * 6 + [("c", "b", 0.5)] * 6)
        for game in range(1, 7):
            cause = "empty" if result == "no_answer" else None
            lend(ledger, (game, 1, 1), "c", result, cause)
        return standings(ledger)

    none, wrong, undecided = map(table_with, ("no_answer", "wrong", "undecided"))
    assert none["c"].strength == wrong["c"].strength < undecided["c"].strength
    assert "c gave no answer to 6 borrowed questions. No answer is a miss." in none.notes
