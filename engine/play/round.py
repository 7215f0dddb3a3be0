"""One attempt at a round: ask, validate, answer, grade."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from livingarena.engine.calls.replies import Unreadable
from livingarena.engine.play.answering import answer, graders
from livingarena.engine.play.asking import ask, fingerprint_of
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.play.programs import repeats_a_hit
from livingarena.engine.prompts import Earlier, Prompt, Prompts
from livingarena.engine.rules.facts import RoundScored
from livingarena.engine.rules.panel import AUDITED
from livingarena.engine.rules.points import round_dimension
from livingarena.engine.rules.printed import is_right
from livingarena.engine.rules.types import Dimension, Foul, NoAnswer, Outcome


@dataclass(slots=True)
class Decided:
    """An outcome that no vote still on its way can change."""

    attempt: AttemptContext
    outcome: Outcome
    hits: Counter[Dimension | None]
    full_panel: bool = False
    foul: Foul | None = None
    panels: Sequence[Panel] = ()
    no_answer: NoAnswer | None = None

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
            self.no_answer,
            fingerprint=fingerprint_of(self.attempt.run, saved.question) if saved.question else None,
            passage=saved.question.passage if saved.question else 0,
        )


async def play_attempt(
    attempt: AttemptContext, asker: str, answerer: str, history: Sequence[Earlier]
) -> Decided:
    """Raises `Undecided`, `Outage` or `Halt`."""
    documents, in_game = attempt.run.documents, not attempt.run.arena.is_probe
    hits = Counter(each.dimension for each in history if each.outcome == "hit")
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
        given = await answer(attempt, answerer, in_game)
        right = is_right(given.text, asked.gold)
        return Decided(attempt, "correct" if right else "hit", hits, no_answer=given.no_answer)

    def for_judge(prompts: Prompts) -> Prompt:
        if documents:
            return prompts.validate_against(documents[asked.passage], asked)
        return prompts.validate(asked.question, asked.gold, asked.verification)

    pace = attempt.run.arena.pace
    sparing = pace == "thrifty" and attempt.seed("audit") >= AUDITED * 2**31
    hurried = pace == "fast"
    validation = Panel(attempt, "validate", for_judge)

    async def graded(at: AttemptContext) -> Decided:
        decided = Decided(attempt, "hit", hits, not sparing, panels=[validation])
        given = await answer(at, answerer, in_game)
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
