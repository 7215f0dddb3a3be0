"""Blind review: drawing answers, saving labels, and what they say about the judges."""

import io
import json
import re
import shutil
from types import SimpleNamespace

import pytest

import livingarena
from harness.blind_labels import graded, reviews
from livingarena.engine.analysis.agreement import Claim, ReplyKey, inflation
from livingarena.engine.play.opening import started
from livingarena.engine.sessions.writer import Writer
from tests.report.sessions import command
from tests.sim.table import FLAWLESS

QUESTIONS = [{"id": f"q{n}", "question": f"What follows {n}?", "answer": str(n + 1)} for n in range(200)]


def bot(style, misses):
    def answer(question):
        number = int("".join(filter(str.isdigit, question)) or 0)
        return (
            f"{style} {chr(97 + number % 26)}."
            if number in misses
            else f"{style}.\nFinal answer: {number + 1}"
        )

    return answer


MODELS = {"strong": bot("Surely", range(20)), "weak": bot("Perhaps", range(100))}


def truthful(answer):
    return answer.response.endswith(f": {answer.gold}")


def probe(path, questions=QUESTIONS, names=tuple(MODELS)):
    arena = {"questions": questions, "answerers": list(names), "judges": ["j"]}
    judge = {"provider": "sim", "model": "j", "traits": FLAWLESS}
    return livingarena.run(arena | {"models": MODELS | {"j": judge}}, path)


@pytest.fixture(scope="module")
def _probed(tmp_path_factory):
    return probe(tmp_path_factory.mktemp("blind") / "probe.db").path


@pytest.fixture
def results(_probed, tmp_path):
    return livingarena.open_session(shutil.copy(_probed, tmp_path / "probe.db"))


@pytest.fixture
def typing(monkeypatch):
    def type_in(text):
        monkeypatch.setattr("livingarena.cli.blind_review.sys", SimpleNamespace(stdin=io.StringIO(text)))

    return type_in


def test_labels_are_saved_and_change_no_figure(results):
    def figures():
        return results.standings(), list(results.answers()), results.insights().to_json()

    before = figures()
    found = results.review_blind(30, lambda answer: not truthful(answer))
    assert (found.labelled, found.agreed.count) == (30, 0)
    assert figures() == before and results.agreement() == found


def test_a_later_sitting_draws_other_answers_from_both_models_and_both_grades(results):
    seen = []
    for _ in range(2):
        found = results.review_blind(30, lambda answer: seen.append(answer) or truthful(answer))
    assert len(set(seen)) == found.agreed.count == 60
    assert len({(answer.response[:6], truthful(answer)) for answer in seen}) == 4


def test_a_few_labels_cannot_vouch_for_a_lead_that_many_can(results):
    assert results.review_blind(2, truthful).overturn == "possible"
    found = results.review_blind(60, truthful)
    assert (found.overturn, found.leans, found.disagreements) == ("unlikely", None, ())
    assert "the lead of strong over weak, which has 40.0 points to spare" in found.sentences[-1]


def test_a_panel_that_is_strict_with_one_model_overturns_its_rivals_lead(results):
    found = results.review_blind(60, lambda answer: truthful(answer) or "Perhaps" in answer.response)
    assert (found.leans, found.too_lenient, found.overturn) == ("strict", 0, "likely")
    assert found.too_strict == len(found.disagreements) > 5


def test_the_newest_comparison_is_the_result_that_is_checked(results):
    models = MODELS | {"new": bot("Newly", range(20))}
    assert results.compare("strong", "new", models, margin=10).verdict == "held"
    seen = set()

    def grade(answer):
        seen.add(answer.response[:5])
        return truthful(answer) and "Newly" not in answer.response

    found = results.review_blind(40, grade)
    assert seen == {"Surel", "Newly"} and (found.leans, found.overturn) == ("lenient", "likely")
    assert 'the verdict "held"' in found.sentences[-1]


def test_a_label_lapses_when_its_gold_answer_changes(tmp_path):
    results = probe(tmp_path / "one.db", QUESTIONS[:4], ["weak"])
    found = results.review_blind(9, lambda _: True)
    assert (found.labelled, found.overturn) == (4, None) and "100.0 points too low" in found.sentences[-1]
    probe(results.path, [QUESTIONS[0] | {"answer": "one"}, *QUESTIONS[1:4]], ["weak"])
    assert results.agreement().labelled == 3


def test_the_command_hides_grades_and_names_and_keeps_what_was_typed_before_the_end(results, typing):
    typing("y\nmaybe\nN\ns\n")
    code, out, _ = command("review", results.path, "--blind", 10)
    shown, summary = out.split("The panel agrees")
    assert code == 0 and shown.count("Question: What follows") == 4 and "of 2 blind labels" in summary
    assert not re.search("strong|weak|correct|wrong|sim", shown, re.IGNORECASE)
    assert json.loads(command("review", results.path, "--blind", 0, "--json")[1])["labelled"] == 2


def test_the_reports_say_how_the_panel_agrees(results, tmp_path):
    results.review_blind(12, truthful)
    for name in ("report.html", "summary.md"):
        results.report(tmp_path / name)
        assert "agrees with 12 of 12 blind labels" in (tmp_path / name).read_text("utf-8")


def test_a_tournament_is_reviewed_for_the_lead(demo):
    found = livingarena.open_session(demo).review_blind(20, lambda _: True)
    assert found.labelled == 20 and found.too_lenient == 0 and "the lead of owl" in found.sentences[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--blind", -1), "cannot be reviewed"),
        (("q1", "--blind", 3), "draws its own"),
        (("--json",), "--blind"),
    ],
)
def test_bad_input_is_named(results, arguments, cause):
    code, out, error = command("review", results.path, *arguments)
    assert (code, out) == (2, "") and cause in error


def test_a_session_that_is_being_written_is_refused_before_the_first_question(results):
    with Writer(results.path) as writer:
        writer.write(started(results.arena))
        code, out, error = command("review", results.path, "--blind", 3)
    assert (code, out) == (2, "") and "still writing" in error


def test_a_label_must_be_true_false_or_none(results):
    with pytest.raises(livingarena.ArenaError, match="True"):
        results.review_blind(1, lambda _: "wrong")
    assert results.review_blind(3, lambda _: None).labelled == 0


def test_errors_on_replies_that_both_sides_gave_cancel():
    same = [graded(number, 1, number % 2) for number in range(50)]
    labels = {ReplyKey.of(result): not result.correct for result in same[:10]}
    assert inflation(Claim("", [same], [same], 0.01), labels) == (0, 0, 0)


@pytest.mark.parametrize(("lenient", "strict"), [(0.02, 0.02), (0.15, 0.0), (0.3, 0.3)])
def test_the_upper_bound_covers_what_the_errors_are_really_worth(lenient, strict):
    assert sum(1 for worth, upper in reviews(lenient, strict, 200) if upper < worth) <= 10
