"""Plays one attempt at a round: ask, validate, answer and grade."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from livingarena.engine.calls.control import Undecided
from livingarena.engine.calls.replies import Unreadable
from livingarena.engine.play.answering import answer
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.grading import grade, ungraded
from livingarena.engine.play.panel import Panel
from livingarena.engine.play.subjects import subject_rules
from livingarena.engine.prompts import Earlier
from livingarena.engine.rules.facts import AnswerGraded, RoundScored, RoundSetAside
from livingarena.engine.rules.panel import AUDITED
from livingarena.engine.rules.types import Dimension, Foul, Outcome


@dataclass(slots=True)
class Decided:
    """The outcome of an attempt, which no vote that is still on its way can change."""

    attempt: AttemptContext
    outcome: Outcome
    hits: Counter[Dimension | None]
    full_panel: bool = False
    foul: Foul | None = None
    panels: Sequence[Panel] = ()
    graded: AnswerGraded | None = None
    """The grade of the answer, which is saved with the score.

    None if the question was vetoed or broke a rule, since no answer is then graded.
    """

    def fact(self) -> RoundScored:
        attempt, asked = self.attempt, self.attempt.saved.question
        rules = subject_rules(attempt.run)
        return RoundScored(
            *attempt.at,
            self.outcome,
            rules.dimension(attempt, self.hits),
            self.full_panel,
            self.foul,
            self.graded.no_answer if self.graded else None,
            fingerprint=rules.fingerprint(attempt.run, asked) if asked else None,
            passage=asked.passage if asked else 0,
            kind=asked.kind if asked else "direct",
        )


def set_aside(attempt: AttemptContext, error: Undecided) -> RoundSetAside:
    """Returns the fact that ends an undecided attempt. A question that had passed the judges is kept."""
    fact = RoundSetAside(*attempt.at, error.model, error.purpose, error.reason)
    if error.purpose == "answer" and attempt.saved.panel("validate"):
        passed = Decided(attempt, "hit", Counter()).fact()
        fact.dimension, fact.fingerprint, fact.kind = passed.dimension, passed.fingerprint, passed.kind
    return fact


async def play_attempt(
    attempt: AttemptContext, asker: str, answerer: str, history: Sequence[Earlier]
) -> Decided:
    """Plays an attempt until its outcome is decided. Raises `Undecided`, `Outage` or `Halt`."""
    rules = subject_rules(attempt.run)
    hits = Counter(earlier.dimension for earlier in history if earlier.outcome == "hit")
    try:
        asked = await rules.ask(attempt, asker, history, hits)
    except Unreadable:
        return Decided(attempt, "self_harm", hits, foul="unreadable")
    if foul := rules.foul(attempt, asked, history):
        return Decided(attempt, "self_harm", hits, foul=foul)
    if not attempt.run.arena.judges:
        return await _answered(Decided(attempt, "hit", hits), attempt, answerer)

    pace = attempt.run.arena.pace
    sparing = pace == "thrifty" and attempt.seed("audit") >= AUDITED * 2**31
    hurried = pace == "fast"
    validation = rules.validation(attempt, asked, About())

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
    """Has a valid question answered and graded, and returns the round's outcome."""
    run = attempt.run
    sample = run.ledger.bank.standing_sample(answerer)
    in_game = not run.arena.is_probe
    given = await answer(attempt, answerer, sample, in_game)
    graded = ungraded(attempt, answerer, sample, given.text)
    graded, panel = await grade(attempt, given, graded, in_game, sparing, hurried)
    outcome: Outcome = "correct" if graded.result == "correct" else "hit"
    return replace(valid, outcome=outcome, graded=graded, panels=[*valid.panels, *filter(None, [panel])])
