"""A round with all its texts, built from its facts. Play, the live view, replay and exports all use this."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter

from livingarena.engine.rules.facts import (
    AnswerGiven,
    AnswerGraded,
    CallEnded,
    ConflictFound,
    PassagesDealt,
    ProgramRun,
    QuestionAsked,
    QuestionFiled,
    RoundFact,
    RoundScored,
    RoundSetAside,
    VoteCast,
)
from livingarena.engine.rules.spend import REPLIED
from livingarena.engine.rules.types import Place, Purpose, Step

_SEAT = attrgetter("seat")


@dataclass(slots=True)
class Attempt:
    """One attempt at a round: a question, with the answers, votes and calls that were loaded for it."""

    deal: PassagesDealt | None = None
    question: QuestionAsked | None = None
    """The question, with its gold answer and source as they are after any later change."""
    columns: str = "{}"
    """The other columns of an imported row, as JSON."""
    conflict: ConflictFound | None = None
    """The latest finding that another document answers the question differently."""
    run: ProgramRun | None = None
    answers: dict[tuple[str, int], AnswerGiven] = field(default_factory=dict)
    """The answers to the question, by answerer and sample."""
    votes: list[VoteCast] = field(default_factory=list)
    replies: dict[Place, CallEnded] = field(default_factory=dict)
    """The calls that got a reply or were rejected, by place.

    On resuming, only rejected ones are made again.
    """
    set_aside: RoundSetAside | None = None
    scored: RoundScored | None = None

    def apply(self, fact: RoundFact) -> None:
        match fact:
            case PassagesDealt():
                self.deal = fact
            case QuestionAsked():
                self.question = fact
            case QuestionFiled() if self.question:
                self.question = replace(
                    self.question, gold=fact.gold, source=fact.source, passage=fact.passage, kind=fact.kind
                )
                self.columns = fact.columns
            case ConflictFound():
                self.conflict = fact
            case ProgramRun():
                self.run = fact
            case AnswerGiven():
                self.answers[fact.answerer, fact.sample] = fact
            case VoteCast():
                self.votes.append(fact)
            case CallEnded() if fact.ending in (*REPLIED, "rejected"):
                self.replies[fact.place] = fact
            case RoundSetAside():
                self.set_aside = fact
            case RoundScored():
                self.scored = fact

    def answer(self, answerer: str) -> AnswerGiven | None:
        """Returns the answer that this model gave during the round itself, or None."""
        given = [a for a in self.answers.values() if a.answerer == answerer and self._is_in_round(a)]
        return given[-1] if given else None

    def panel(self, step: Step, answerer: str = "") -> list[VoteCast]:
        """Returns the votes cast at a step of the round, in seat order. Give no answerer for validation."""
        votes = [v for v in self.votes if v.step == step and v.answerer == answerer and self._is_in_round(v)]
        # If a run was stopped and the answerer or the panel then changed, the last votes are the round's.
        return sorted((vote for vote in votes if vote.basis == votes[-1].basis), key=_SEAT)

    def grading(self, graded: AnswerGraded) -> list[VoteCast]:
        """Returns the votes behind a grade, in seat order. They may have been cast on an identical reply."""
        if graded.shortcut == "accepted":
            return []
        votes = [vote for vote in self.votes if vote.step == "grade" and vote.basis == graded.basis]
        own = [vote for vote in votes if (vote.answerer, vote.sample) == (graded.answerer, graded.sample)]
        return sorted({vote.seat: vote for vote in own or votes}.values(), key=_SEAT)

    def _is_in_round(self, fact: RoundFact) -> bool:
        """Whether a fact came before the round was scored. All do while the score is not yet saved."""
        return not (self.scored and self.scored.seq and fact.seq > self.scored.seq)

    def reply(self, purpose: Purpose, subject: str = "", seat: int = 0) -> CallEnded | None:
        """Returns the last call at a step of the round, which has the reply's raw text and its thinking."""
        wanted = (purpose, subject, seat)
        calls = (call for call in self.replies.values() if (call.purpose, call.subject, call.seat) == wanted)
        return max(filter(self._is_in_round, calls), key=lambda call: (call.seq, call.ask), default=None)

    def call_of(self, vote: VoteCast) -> CallEnded | None:
        """Returns the call from whose reply a vote was parsed."""
        wanted = (vote.step, vote.seat, vote.basis)
        calls = (call for call in self.replies.values() if (call.purpose, call.seat, call.basis) == wanted)
        return max(calls, key=lambda call: call.ask, default=None)

    def veto(self) -> str:
        """Returns why the question was rejected: the rule it broke, or the first vetoing judge's reason."""
        if self.run and self.scored and self.scored.foul == "program":
            return self.run.fault
        if self.scored and self.scored.foul:
            return _FOULS[self.scored.foul]
        return next((vote.explanation for vote in self.panel("validate") if vote.verdict == "INVALID"), "")


_FOULS = {
    "repeat": "It repeats an earlier question of this match.",
    "unreadable": "The reply could not be read as a question, after three tries.",
    "misquote": "Its quote is not, word for word, in any of the passages that were dealt.",
    "one_passage": "One passage holds both of its quotes, which must come from two.",
}


class Transcript:
    """All the attempts at one round, or the single one of an imported question."""

    def __init__(self, facts: Iterable[object] = ()) -> None:
        self.attempts: dict[int, Attempt] = defaultdict(Attempt)
        for fact in facts:
            self.apply(fact)

    def apply(self, fact: object) -> None:
        """Adds one of this round's facts to its attempt, and ignores any other kind of event."""
        if isinstance(fact, RoundFact):
            self.attempts[fact.attempt].apply(fact)
