"""Documents that disagree, with simulated models, whose judge compares the passages that it is shown."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import livingarena
from livingarena.cli.main import app
from livingarena.engine.calls.replies import Unreadable, read_vote
from livingarena.engine.subjects.passages import Passage

OLD, NEW = "policies/refunds_old.md, Refunds", "policies/refunds.md, Refunds"


def write(name, text):
    (path := Path("docs", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def refunds(name, days):
    # The number is the only word that is long enough for a simulated asker to blank out.
    write(f"policies/{name}", f"# Refunds\n\nYou may send it back in {days} days.\n")


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refunds("refunds.md", "thirty")
    write("post.md", "# Post\n\nA box is sent to you in seven days.\n")
    exact = {"self_harm": 0, "false_veto": 0, "misgrade": 0}
    models = {name: {"provider": "sim", "model": name, "traits": exact} for name in ("asker", "judge", "bot")}
    seats = {"askers": ["asker"], "judges": ["judge"], "answerers": ["bot"], "games": 1, "rounds": 6}
    return seats | {"models": models, "subject": {"documents": "docs", "kinds": ["direct"]}}


def golds(results):
    return {answer["gold"] for answer in results.answers()}


def test_a_question_that_two_versions_answer_differently_is_vetoed_and_both_places_are_named(settings):
    refunds("refunds_old.md", "sixty")
    results = livingarena.run(settings, "s.db")
    assert golds(results) == {"seven"}
    [conflict] = results.insights().to_json()["conflicts"]
    assert {conflict["source"], conflict["other_source"]} == {OLD, NEW}
    told = [CliRunner().invoke(app, [command, "s.db"]).stdout for command in ("standings", "insights")]
    for name in ("r.html", "r.md"):
        results.report(name)
        told.append(Path(name).read_text("utf-8").replace("\\", ""))
    assert all("The documents disagree" in text and OLD in text and NEW in text for text in told)
    assert {row["conflict"]["source"] for row in results.rounds() if row["conflict"]} <= {OLD, NEW}
    assert [row["conflict"] is not None for row in results.rounds()].count(True) == len(conflict["rounds"])
    shown = CliRunner().invoke(app, ["review", "s.db", ".".join(map(str, conflict["rounds"][0]))]).stdout
    assert "in thirty days" in shown and "in sixty days" in shown


def test_a_copy_that_agrees_is_no_conflict(settings):
    refunds("refunds_old.md", "thirty")
    results = livingarena.run(settings, "s.db")
    assert golds(results) == {"seven", "thirty"} and not results.insights().conflicts


def test_a_new_document_withdraws_the_question_that_it_contradicts_for_as_long_as_it_is_there(settings):
    assert golds(livingarena.run(settings, "s.db")) == {"seven", "thirty"}
    refunds("refunds_old.md", "sixty")
    results = livingarena.run(settings, "s.db")
    assert golds(results) == {"seven"} and len(results.insights().conflicts) == 1
    write("hours.md", "# Hours\n\nWe open at eight each day.\n")
    assert "thirty" not in golds(livingarena.run(settings, "s.db"))
    Path("docs/policies/refunds_old.md").unlink()
    results = livingarena.run(settings, "s.db")
    assert "thirty" in golds(results) and not results.insights().conflicts
    assert livingarena.estimate(settings, "s.db").calls == 0


def test_a_small_judge_is_not_asked_again_about_documents_that_it_is_never_shown(settings):
    settings["models"]["judge"]["short_prompts"] = True
    livingarena.run(settings, "s.db")
    refunds("refunds_old.md", "sixty")
    [change] = livingarena.estimate(settings, "s.db").changes
    assert "1 added" in change and "check again" not in change


OTHERS = [Passage(7, "a.md", "A", "", "a"), Passage(9, "old/a.md", "B", "", "b")]


def vote(**fields):
    return read_vote("validate", json.dumps({"category": "D1"} | fields), "", others=OTHERS)


@pytest.mark.parametrize(
    ("fields", "verdict", "conflict"),
    [
        ({"conflict": "none", "verdict": "VALID"}, "VALID", None),
        ({"conflict": None, "verdict": "INVALID", "explanation": "a.md agrees."}, "INVALID", None),
        ({"conflict": 2, "verdict": "INVALID"}, "INVALID", OTHERS[1]),
        ({"conflict": "1", "verdict": "VALID"}, "INVALID", OTHERS[0]),
        ({"explanation": "But old/a.md says 60.", "verdict": "INVALID"}, "INVALID", OTHERS[1]),
        ({"explanation": "a.md agrees.", "verdict": "VALID"}, "VALID", None),
    ],
)
def test_a_vote_that_names_a_conflict_is_a_veto(fields, verdict, conflict):
    assert (vote(**fields).verdict, vote(**fields).conflict) == (verdict, conflict)


def test_a_conflict_with_a_passage_that_was_not_shown_is_unreadable():
    with pytest.raises(Unreadable, match="conflict"):
        vote(conflict="3", verdict="INVALID")
