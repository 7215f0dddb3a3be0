"""A round with its texts, built from its facts. Play, the live view, replay and exports all read this."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from livingarena.engine.rules.facts import (
    AnswerGiven,
    CallEnded,
    PassagesDealt,
    ProgramRun,
    QuestionAsked,
    RoundFact,
    RoundScored,
    RoundSetAside,
    VoteCast,
)
from livingarena.engine.rules.spend import REPLIED
from livingarena.engine.rules.types import Place, Purpose, Step


@dataclass(slots=True)
class Attempt:
    """One question. Answers and grades are by answerer, since a question can be given to several."""

    deal: PassagesDealt | None = None
    question: QuestionAsked | None = None
    run: ProgramRun | None = None
    answers: dict[str, AnswerGiven] = field(default_factory=dict)
    votes: list[VoteCast] = field(default_factory=list)
    replies: dict[Place, CallEnded] = field(default_factory=dict)
    """The calls that the model replied to or its server rejected. Only the rejected are made again."""
    set_aside: RoundSetAside | None = None
    scored: RoundScored | None = None

    def apply(self, fact: RoundFact) -> None:
        match fact:
            case PassagesDealt():
                self.deal = fact
            case QuestionAsked():
                self.question = fact
            case ProgramRun():
                self.run = fact
            case AnswerGiven():
                self.answers[fact.answerer] = fact
            case VoteCast():
                self.votes.append(fact)
            case CallEnded() if fact.ending in (*REPLIED, "rejected"):
                self.replies[fact.place] = fact
            case RoundSetAside():
                self.set_aside = fact
            case RoundScored():
                self.scored = fact

    def panel(self, step: Step, answerer: str = "") -> list[VoteCast]:
        """In seat order. Validation has no answerer."""
        votes = (vote for vote in self.votes if vote.step == step and vote.answerer == answerer)
        return sorted(votes, key=lambda vote: vote.seat)

    def reply(self, purpose: Purpose, subject: str = "", seat: int = 0) -> CallEnded | None:
        """The last reply at a step, with its raw text and its thinking."""
        wanted = (purpose, subject, seat)
        calls = (call for call in self.replies.values() if (call.purpose, call.subject, call.seat) == wanted)
        return max(calls, key=lambda call: call.ask, default=None)

    def veto(self) -> str:
        """Why it is self-harm: the foul, or the first vetoing judge's reason."""
        if self.run and self.scored and self.scored.foul == "program":
            return self.run.fault
        if self.scored and self.scored.foul:
            return _FOULS[self.scored.foul]
        return next((vote.explanation for vote in self.panel("validate") if vote.verdict == "INVALID"), "")


_FOULS = {
    "repeat": "It repeats an earlier question of this match.",
    "unreadable": "The reply could not be read as a question, after three tries.",
    "misquote": "Its quote is not, word for word, in any of the passages that were dealt.",
}
BY_GENERATION = (AnswerGiven, VoteCast, CallEnded)
"""A round has these for each generation. Its other facts are shared."""


class Transcript:
    def __init__(self, facts: Iterable[object] = (), generation: int = 0) -> None:
        """It holds the answers and grades of one generation."""
        self._generation = generation
        self.attempts: dict[int, Attempt] = defaultdict(Attempt)
        for fact in facts:
            self.apply(fact)

    def apply(self, fact: object) -> None:
        """Takes the facts of this round."""
        if isinstance(fact, BY_GENERATION) and fact.generation != self._generation:
            return
        if isinstance(fact, RoundFact):
            self.attempts[fact.attempt].apply(fact)
