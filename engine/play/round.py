"""One attempt at a round: ask, validate, answer, grade."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from livingarena.engine.calls.control import Undecided
from livingarena.engine.calls.replies import Unreadable
from livingarena.engine.play.answering import answer
from livingarena.engine.play.asking import ask, fingerprint_of
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.grading import grade, ungraded
from livingarena.engine.play.panel import Panel
from livingarena.engine.play.programs import repeats_a_hit
from livingarena.engine.prompts import Earlier, Prompt, Prompts
from livingarena.engine.rules.facts import AnswerGraded, RoundScored, RoundSetAside
from livingarena.engine.rules.panel import AUDITED
from livingarena.engine.rules.points import round_dimension
from livingarena.engine.rules.types import Dimension, Foul, Outcome


@dataclass(slots=True)
class Decided:
    """An outcome that no vote still on its way can change."""

    attempt: AttemptContext
    outcome: Outcome
    hits: Counter[Dimension | None]
    full_panel: bool = False
    foul: Foul | None = None
    panels: Sequence[Panel] = ()
    graded: AnswerGraded | None = None
    """The grade of the answer, which is saved with the score. None for self-harm."""

    def fact(self) -> RoundScored:
        saved, subject = self.attempt.saved, self.attempt.run.subject
        dimension = round_dimension(subject, (vote.category for vote in saved.panel("validate")), self.hits)
        if saved.run:
            dimension = saved.run.dimension
        return RoundScored(
            *self.attempt.at,
            self.outcome,
            saved.deal.dimension if saved.deal and subject.by_file else dimension,
            self.full_panel,
            self.foul,
            self.graded.no_answer if self.graded else None,
            fingerprint=fingerprint_of(self.attempt.run, saved.question) if saved.question else None,
            passage=saved.question.passage if saved.question else 0,
        )


def set_aside(attempt: AttemptContext, error: Undecided) -> RoundSetAside:
    """The end of an attempt that could not be decided. A question that had passed the judges is kept."""
    fact = RoundSetAside(*attempt.at, error.model, error.purpose, error.reason)
    if error.purpose == "answer" and attempt.saved.panel("validate"):
        passed = Decided(attempt, "hit", Counter()).fact()
        fact.dimension, fact.fingerprint = passed.dimension, passed.fingerprint
    return fact


async def play_attempt(
    attempt: AttemptContext, asker: str, answerer: str, history: Sequence[Earlier]
) -> Decided:
    """Raises `Undecided`, `Outage` or `Halt`."""
    documents = attempt.run.documents
    hits = Counter(each.dimension for each in history if each.outcome == "hit")
    if documents and documents.is_outdated(attempt.saved):
        raise Undecided("", "ask", "The documents changed while the round was being played.")
    try:
        asked = await ask(attempt, asker, history, hits)
    except Unreadable:
        return Decided(attempt, "self_harm", hits, foul="unreadable")
    if documents and not asked.passage:
        return Decided(attempt, "self_harm", hits, foul="misquote")
    if fingerprint_of(attempt.run, asked) in {each.fingerprint for each in history}:
        return Decided(attempt, "self_harm", hits, foul="repeat")
    if ran := attempt.saved.run:
        if ran.fault:
            return Decided(attempt, "self_harm", hits, foul="program")
        if repeats_a_hit(asked, history):
            return Decided(attempt, "self_harm", hits, foul="repeat")
        return await _answered(Decided(attempt, "hit", hits), attempt, answerer)

    def for_judge(prompts: Prompts) -> Prompt:
        if documents:
            return prompts.validate_against(documents[asked.passage], asked)
        return prompts.validate(asked.question, asked.gold, asked.verification)

    pace = attempt.run.arena.pace
    sparing = pace == "thrifty" and attempt.seed("audit") >= AUDITED * 2**31
    hurried = pace == "fast"
    validation = Panel(attempt, "validate", for_judge, About())

    async def graded(at: AttemptContext) -> Decided:
        decided = Decided(attempt, "hit", hits, not sparing, panels=[validation])
        return await _answered(decided, at, answerer, sparing, hurried)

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


async def _answered(
    valid: Decided, attempt: AttemptContext, answerer: str, sparing: bool = False, hurried: bool = False
) -> Decided:
    """The outcome of a round whose question is valid."""
    run = attempt.run
    sample = run.ledger.bank.standing_sample(answerer)
    given = await answer(attempt, answerer, sample, in_game=not run.arena.is_probe)
    graded, panel = await grade(
        attempt, given, ungraded(attempt, answerer, sample, given.text), sparing, hurried
    )
    outcome: Outcome = "correct" if graded.result == "correct" else "hit"
    return replace(valid, outcome=outcome, graded=graded, panels=[*valid.panels, *filter(None, [panel])])
