"""One attempt at a round: ask, validate, answer, grade."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from livingarena.engine.calls.replies import Unreadable, question_schema, read_question
from livingarena.engine.play.answering import answer, graders
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.prompts import Earlier
from livingarena.engine.rules.facts import QuestionAsked, RoundScored
from livingarena.engine.rules.panel import AUDITED
from livingarena.engine.rules.points import round_dimension
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.types import Dimension, NoAnswer, Outcome


@dataclass(slots=True)
class Decided:
    """An outcome that no vote still on its way can change."""

    attempt: AttemptContext
    outcome: Outcome
    hits: Counter[Dimension | None]
    full_panel: bool = False
    foul: Literal["repeat", "unreadable"] | None = None
    panels: Sequence[Panel] = ()
    no_answer: NoAnswer | None = None

    def fact(self) -> RoundScored:
        votes = self.attempt.saved.panel("validate")
        dimension = round_dimension(
            self.attempt.run.ledger.subject, (vote.category for vote in votes), self.hits
        )
        asked = self.attempt.saved.question
        return RoundScored(
            *self.attempt.at,
            self.outcome,
            dimension,
            self.full_panel,
            self.foul,
            self.no_answer,
            fingerprint(asked.question, asked.gold) if asked else None,
        )


async def play_attempt(
    attempt: AttemptContext, asker: str, answerer: str, history: Sequence[Earlier]
) -> Decided:
    """Raises `Undecided`, `Outage` or `Halt`."""
    subject = attempt.run.ledger.subject
    hits = Counter(each.dimension for each in history if each.outcome == "hit")
    if attempt.saved.question is None:
        prompt = attempt.run.prompts(asker).ask(
            attempt.key.round, history, hits, attempt.seed("topic"), attempt.match_code
        )
        try:
            read = await attempt.consult(
                asker, "ask", prompt, lambda call: read_question(call.text), question_schema(subject)
            )
        except Unreadable:
            return Decided(attempt, "self_harm", hits, foul="unreadable")
        attempt.save(QuestionAsked(*attempt.at, *read))
    asked = attempt.saved.question
    assert asked
    earlier = {fingerprint(each.question, each.gold) for each in history if each.outcome}
    if fingerprint(asked.question, asked.gold) in earlier:
        return Decided(attempt, "self_harm", hits, foul="repeat")

    pace = attempt.run.arena.pace
    sparing = pace == "thrifty" and attempt.seed("audit") >= AUDITED * 2**31
    hurried = pace == "fast"
    validation = Panel(
        attempt, "validate", lambda prompts: prompts.validate(asked.question, asked.gold, asked.verification)
    )

    async def graded(at: AttemptContext) -> Decided:
        decided = Decided(attempt, "hit", hits, not sparing, panels=[validation])
        given = await answer(at, answerer)
        if given.no_answer:
            return replace(decided, no_answer=given.no_answer)
        grading = graders(at, given)
        outcome: Outcome = "correct" if await grading.decide(sparing, hurried) == "CORRECT" else "hit"
        return replace(decided, outcome=outcome, panels=[validation, grading])

    ahead = replace(attempt, held=[])
    early = attempt.run.spawn(graded(ahead)) if hurried else None
    valid = False
    try:
        valid = await validation.decide(sparing, hurried) == "VALID"
    finally:
        ahead.discarded = not valid
    if not valid:
        return Decided(attempt, "self_harm", hits, not sparing, panels=[validation])
    ahead.release()
    decided: Decided = await (early or graded(attempt))
    return decided
