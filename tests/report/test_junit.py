"""The JUnit export."""

import shutil
from xml.etree import ElementTree

import pytest

import livingarena
from tests.report.sessions import command, written
from tests.report.test_exports import PAIR
from tests.sim.table import FLAWLESS

QUESTIONS = [{"id": f"q{n}", "question": f"What follows {n}?", "answer": str(n + 1)} for n in range(400)]


def bot(misses):
    def answer(question):
        number = int("".join(filter(str.isdigit, question)) or 0)
        return f"No idea about {chr(97 + number % 26)}." if number in misses else str(number + 1)

    return answer


def probe(path, questions=QUESTIONS):
    models = {"old": bot({0}), "j": {"provider": "sim", "model": "j", "traits": FLAWLESS}}
    arena = {"questions": questions, "answerers": ["old"], "judges": ["j"], "models": models}
    return livingarena.run(arena, path)


def compare(path, misses):
    return livingarena.open_session(path).compare(
        "old", "new", {"old": bot({0}), "new": bot(misses)}, all=True
    )


def junit(path, *options):
    code, out, error = command("export", path, "--format", "junit", *options)
    assert code == 0, error
    root = ElementTree.fromstring(out)
    for suite in (root, *root):
        for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            assert int(suite.get(total)) == len(list(suite.iter(tag)))
    return root


def named(root, status):
    return [case.get("name") for case in root.iter("testcase") if case.find(status) is not None]


@pytest.fixture(scope="module")
def _probed(tmp_path_factory):
    return probe(tmp_path_factory.mktemp("junit") / "probe.db").path


@pytest.fixture
def path(_probed, tmp_path):
    return shutil.copy(_probed, tmp_path / "probe.db")


def test_a_probe_has_a_case_for_each_answer(path):
    root = junit(path)
    assert root.get("tests") == "400" and named(root, "failure") == ["q0: What follows 0?"]
    assert "No idea" in root.find(".//failure").text
    livingarena.open_session(path).review("q0", "correct")
    assert junit(path).get("failures") == "0"


def test_a_comparison_fails_exactly_when_the_gate_does(path):
    assert compare(path, {0, 7}).verdict == "held"
    held = junit(path)
    assert (held.get("failures"), held.get("errors")) == ("0", "0")
    assert sorted(named(held, "skipped")) == ["q0: What follows 0?", "q7: What follows 7?"]

    assert compare(path, range(100)).verdict == "regressed"
    failed = named(junit(path), "failure")
    assert failed[0] == "The candidate holds" and len(failed) == 100 and "q0: What follows 0?" not in failed
    assert junit(path, "--comparison", 1).get("failures") == "0"


def test_answers_that_are_newer_than_the_comparison_take_its_place(path):
    compare(path, {0})
    probe(path, [*QUESTIONS, {"id": "new", "question": "What follows 900?", "answer": "none"}])
    assert set(named(junit(path), "failure")) == {"q0: What follows 0?", "new: What follows 900?"}


def test_any_text_gives_well_formed_xml(tmp_path):
    text = 'a < b & "c" ]]> </failure> \x1b[2J \x00 \uffff é 😀'
    path = written(tmp_path / "odd.db", PAIR, [(text, "hit"), ("plain", "correct")])
    assert command("export", path, "-o", tmp_path / "out.xml")[0] == 0
    shown = ElementTree.parse(tmp_path / "out.xml").find(".//failure").text
    assert 'a < b & "c" ]]> </failure>' in shown and "é 😀" in shown


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--format", "junit"), "no comparison 3"), (("--format", "csv"), "cannot be limited")],
)
def test_a_comparison_that_cannot_be_exported_is_refused(path, options, cause):
    code, out, error = command("export", path, "--comparison", 3, *options)
    assert (code, out) == (2, "") and cause in error
