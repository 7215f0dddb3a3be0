"""Has the judges validate a question again, after the passages that bear on it have changed."""

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.subjects import subject_rules
from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.facts import CallEnded, VoteCast
from livingarena.engine.rules.results import Question
from livingarena.engine.sessions.questions import QuestionText, filing


async def revalidate(run: RunContext, question: Question) -> None:
    """Has the judges check a question again after the documents changed, and keeps or withdraws it.

    Raises `Outage` or `Halt`.
    """
    attempt = AttemptContext(run, *question.id, run.session.attempt(question.id, sample=0))
    asked = attempt.saved.question
    assert asked and run.documents
    asked = run.documents.as_it_stands(asked)
    evidence = run.documents.evidence(asked)
    shown = " ".join(passage.text for passage in (*evidence.own, *evidence.others))
    about = About(basis=digest(f"{run.ledger.bank.panel} {shown}"))
    run.session.read_into(attempt.saved, question.id, (VoteCast, CallEnded), "basis = ?", about.basis)
    panel = subject_rules(run).validation(attempt, asked, about)
    try:
        valid = await panel.decide(sparing=True) == "VALID"
    except Undecided:
        valid = False
    text = QuestionText(asked.question, asked.gold, asked.source, asked.quote, asked.gold, asked.passage)
    run.save(filing(question._replace(status="valid" if valid else "withdrawn"), text))
