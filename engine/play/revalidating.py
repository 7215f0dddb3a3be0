"""Having the judges validate a question again, since its passage changed and still holds its quote."""

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.rules.bank import Question
from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.facts import CallEnded, VoteCast
from livingarena.engine.sessions.questions import QuestionText, filing


async def revalidate(run: RunContext, question: Question) -> None:
    """Files a pending question as valid, or withdraws it. Raises `Outage` or `Halt`."""
    attempt = AttemptContext(run, *question.id, run.session.attempt(question.id, sample=0))
    asked = attempt.saved.question
    assert asked and run.documents
    passage = run.documents[question.passage]
    about = About(basis=digest(f"{run.ledger.bank.panel} {passage.text}"))
    run.session.read_into(attempt.saved, question.id, (VoteCast, CallEnded), "basis = ?", about.basis)
    panel = Panel(attempt, "validate", lambda prompts: prompts.validate_against(passage, asked), about)
    try:
        valid = await panel.decide(sparing=True) == "VALID"
    except Undecided:
        valid = False
    text = QuestionText(asked.question, asked.gold, asked.source, asked.quote, asked.gold, asked.passage)
    run.save(filing(question._replace(status="valid" if valid else "withdrawn"), text))
