"""A session's newest result as JUnit XML, which CI servers show as passed and failed tests."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from livingarena.engine.compare.choosing import (
    candidate_without_result,
    comparisons_upto,
    has_newer_standings,
    no_result,
)
from livingarena.engine.compare.results import Comparison
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.status import unfinished_note
from livingarena.engine.rules.types import UNRANKED, Dimension
from livingarena.engine.sessions.exports import answer_records
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import question_name
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import one_line, printable

# `printable` removes every other character that XML 1.0 forbids.
_NOT_XML = re.compile("[\ufffe\uffff]")
_NAME_LENGTH = 120


class Case(NamedTuple):
    """One test case. Unless it passed, its `status` is the name of its child element in the XML."""

    group: str
    name: str
    status: Literal["passed", "failure", "error", "skipped"] = "passed"
    message: str = ""
    details: str = ""
    seconds: float | None = None


def write_junit(session: Session, out: TextIO, comparison: int | None = None) -> int:
    """Writes a comparison, or each model's answers if those are newer. Returns the number of test cases."""
    compared = comparisons_upto(session, comparison, last=1)
    if comparison is None and (candidate := candidate_without_result(session, compared)):
        message = no_result(session.arena.label(candidate))
        suites = {"comparison": [Case("verdict", "The candidate holds", "error", message)]}
    elif comparison is None and (not compared or has_newer_standings(session, compared[-1].number)):
        suites = _answer_suites(session)
    else:
        suites = {compared[-1].title: list(_comparison_cases(session, compared[-1]))}
    if not suites:
        raise ArenaError(f"{session.path} has no graded answer to export.", "Run it first.")
    cases = [case for suite in suites.values() for case in suite]
    root = Element("testsuites", _totals(session.name, cases))
    root.extend(_suite(name, suite) for name, suite in suites.items())
    indent(root)
    # In ASCII, so that the file is right whatever the encoding of standard output.
    out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n')
    return len(cases)


def _comparison_cases(session: Session, comparison: Comparison) -> Iterator[Case]:
    """Yields a case for the verdict, and then one for each question. None fails if the verdict is `held`."""
    details = "\n".join((comparison.sentence, *comparison.notes))
    verdict = Case("verdict", "The candidate holds", "passed", comparison.sentence, details)
    if comparison.state != "held":
        verdict = verdict._replace(status="failure" if comparison.state == "regressed" else "error")
    yield verdict
    ledger, losses = session.ledger(), {loss.key: loss for loss in comparison.lost}
    for pair in comparison.pairs:
        question = ledger.bank.questions[pair.item.id]
        asked = session.attempt(question.id, 0).question
        assert asked
        case = Case(
            _group(ledger.subject, question.dimension), _case_name(question_name(question), asked.question)
        )
        if loss := losses.get(question.key):
            texts = {
                "Question": loss.question,
                "Gold answer": loss.gold,
                "Baseline": loss.baseline_reply,
                "Candidate": "(no answer)" if loss.no_answer else loss.candidate_reply,
            }
            case = case._replace(status="failure", message="Only the baseline passed.", details=_lines(texts))
            if comparison.state == "held":
                case = case._replace(status="skipped", message="Only the baseline passed, but the gate held.")
        elif pair.candidate != "correct":
            why = "It was not found to be a loss." if pair.baseline == "correct" else "So did the baseline."
            case = case._replace(status="skipped", message=f"The candidate missed this question. {why}")
        yield case


def _answer_suites(session: Session) -> dict[str, list[Case]]:
    """Returns a suite for each model, with a case for each of the model's answers that counts now."""
    ledger, suites = session.ledger(), defaultdict(list)
    for record in answer_records(session):
        # A probe's standings leave out repeats, and questions that some answerer has not yet answered.
        if record["origin"] in UNRANKED or record.get("ranked") is False:
            continue
        model = session.arena.label(record["answerer"])
        case = Case(_group(ledger.subject, record["dimension"]), _case_name(record["id"], record["question"]))
        if not record["correct"]:
            texts = {
                "Question": record["question"],
                "Gold answer": record["gold"],
                "Answer": record["response"] or "(no answer)",
                **{f"Judge {vote['judge']}": vote["explanation"] for vote in record["grading"]},
            }
            message = "It gave no answer." if record["no_answer"] else "The answer is not correct."
            case = case._replace(status="failure", message=message, details=_lines(texts))
        suites[model].append(case._replace(seconds=record["seconds"]))
    if note := unfinished_note(session, ledger):
        suites["run"].append(Case("run", "The run finished", "error", note))
    return dict(sorted(suites.items()))


def _group(subject: Subject, dimension: Dimension | None) -> str:
    return subject[dimension].heading if dimension and dimension in subject.names else "questions"


def _case_name(name: str, question: str) -> str:
    return f"{name}: {one_line(question, _NAME_LENGTH)}"


def _lines(texts: dict[str, str]) -> str:
    return "\n\n".join(f"{heading}: {printable(text)}" for heading, text in texts.items())


def _totals(name: str, cases: Sequence[Case]) -> dict[str, str]:
    counts = Counter(case.status for case in cases)
    return {
        "name": _safe(name),
        "tests": str(len(cases)),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
    }


def _suite(name: str, cases: Sequence[Case]) -> Element:
    suite = Element("testsuite", _totals(name, cases))
    for case in cases:
        element = SubElement(
            suite, "testcase", classname=_safe(f"{name}.{case.group}"), name=_safe(case.name)
        )
        if case.seconds is not None:
            element.set("time", f"{case.seconds:.3f}")
        if case.status != "passed":
            SubElement(element, case.status, message=_safe(case.message)).text = _safe(case.details)
        elif case.details:
            SubElement(element, "system-out").text = _safe(case.details)
    return suite


def _safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text, len(text)))
