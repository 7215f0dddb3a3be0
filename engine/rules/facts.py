"""Facts: the events that a session saves. Points, ratings and analyses are derived from them."""

import json
from dataclasses import dataclass, field
from typing import Literal

from livingarena.engine.rules.types import (
    AnswerReason,
    Dimension,
    Ending,
    Foul,
    NoAnswer,
    Origin,
    Outcome,
    Place,
    Purpose,
    QuestionId,
    RoundKey,
    Ruling,
    Step,
    Stop,
    StopCause,
    Verdict,
)


@dataclass(slots=True)
class Fact:
    seq: int = field(default=0, kw_only=True)
    """Its place among all the session's facts, from 1. Given when it is saved."""


@dataclass(slots=True)
class RunStarted(Fact):
    at: float
    version: str
    arena: str
    """The arena in force from here on, as JSON, with the judges in seat order."""
    simulated: bool
    plays: bool
    """False if it only labels or compares, so that its end says nothing of the tournament."""


@dataclass(slots=True)
class RunEnded(Fact):
    at: float
    stopped: str | None
    """Why it stopped early; None if it did all that it was asked."""
    cause: StopCause | None = None
    spent: str | None = None
    """The session's `Tally` so far, as JSON, so that a list of sessions need not add up every call."""

    @property
    def stop(self) -> Stop | None:
        return Stop(self.cause or "fault", self.stopped) if self.stopped else None


@dataclass(slots=True)
class ModelNoted(Fact):
    """Something that a reader of the results should know about a model."""

    model: str
    kind: Literal["adjusted", "changed", "stopped", "panel"]
    note: str


@dataclass(slots=True)
class ModelRetired(Fact):
    at: float
    model: str
    replacement: str
    """Empty if there is none."""
    judged: bool
    """Whether the replacement takes its seat on the panel."""


@dataclass(slots=True)
class GamePlanned(Fact):
    game: int
    first: str
    """Asks in match 1, answers in match 2."""
    second: str
    origin: Origin


@dataclass(slots=True)
class MatchLeftUnfinished(Fact):
    game: int
    match: int
    reason: str


@dataclass(slots=True)
class RoundFact(Fact):
    game: int
    match: int
    round: int
    attempt: int
    """From 1. A round that is set aside is played again as the next attempt, with a new question."""

    @property
    def key(self) -> RoundKey:
        return RoundKey(self.game, self.match, self.round)

    @property
    def question_id(self) -> QuestionId:
        return QuestionId(self.key, self.attempt)


@dataclass(slots=True)
class CallFact(RoundFact):
    purpose: Purpose
    subject: str
    """Whose answer is given or graded, or the kind of label; else empty."""
    seat: int
    """A judge's seat, from 1; else 0."""
    ask: int
    """From 1; higher when asked again after a reply that was cut off or unreadable."""
    generation: int
    """That of the answer which it gives or grades; else 0."""
    model: str

    @property
    def place(self) -> Place:
        return Place(
            *self.key, self.attempt, self.purpose, self.subject, self.seat, self.ask, self.generation
        )


@dataclass(slots=True)
class CallStarted(CallFact):
    """Saved before the request goes out, so that a call lost in flight is still charged."""

    at: float
    worst_usd: float | None
    guess_usd: float | None
    """What it is charged if it is lost before its model and role have a mean."""


@dataclass(slots=True)
class CallEnded(CallFact):
    start: int
    """The `seq` of its `CallStarted`."""
    ending: Ending
    usd: float | None
    """None if the model's price is unknown."""
    confirmed: bool = False
    """False if no usage was reported, so that the tokens and `usd` are estimates."""
    seconds: float = 0.0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    reported_model: str = ""
    sent: str = "{}"
    """The parameters that went out, as JSON."""
    text: str = ""
    thinking: str = ""
    detail: str = ""
    max_tokens: int = 0
    """The token cap that was asked for; 0 if unknown."""


@dataclass(slots=True)
class PassagesDealt(RoundFact):
    dimension: Dimension
    passages: str
    """Their numbers, as JSON."""
    aimed: bool
    """Whether the answerer's failures led to this dimension."""

    @property
    def numbers(self) -> list[int]:
        return list(json.loads(self.passages))


@dataclass(slots=True)
class QuestionAsked(RoundFact):
    plan: str
    category: str
    """What the asker declared. It never counts."""
    question: str
    gold: str
    verification: str
    quote: str = ""
    passage: int = 0
    """The number of the dealt passage that holds the quote; 0 if none does."""
    source: str = ""
    """That passage's file, and its page or heading."""


@dataclass(slots=True)
class ProgramRun(RoundFact):
    """The one run of a question's program. It is saved with the question."""

    python: str
    output: str
    fault: str
    """Why it is self-harm; empty if it printed the line that its asker stated."""
    dimension: Dimension | None


@dataclass(slots=True)
class QuestionBrought(RoundFact):
    """One of the user's own, in game 0. Its texts are in the `QuestionAsked` at the same place."""

    dimension: Dimension
    fingerprint: int
    author: str
    """The model that wrote it, if it comes from a session. Those in one match here were in one there."""


@dataclass(slots=True)
class AnswerGiven(RoundFact):
    answerer: str
    """The match's answerer, or another model that was given the question later."""
    cut_off: bool
    """Whether the text is that of a reply which the token cap ended."""
    text: str
    no_answer: NoAnswer | None = None
    """If set, the text is empty and no judge grades it."""
    generation: int = 0
    """0 in play. A model starts a new one each time that it is a candidate, as its weights may be new."""


@dataclass(slots=True)
class VoteCast(RoundFact):
    step: Step
    answerer: str
    """Whose answer was graded; empty for validation."""
    seat: int
    judge: str
    verdict: Verdict | None
    """None if the judge gave no usable vote; `explanation` then says why."""
    category: Dimension | None
    explanation: str
    generation: int = 0


@dataclass(slots=True)
class RoundSetAside(RoundFact):
    model: str
    """The model that caused it."""
    purpose: Purpose
    reason: str


@dataclass(slots=True)
class RoundScored(RoundFact):
    """The outcome as played. Nothing ever scores it again."""

    outcome: Outcome
    dimension: Dimension | None
    """None only for self-harm on which no judge named one."""
    full_panel: bool
    """Whether it was chosen in advance to get every judge's vote."""
    foul: Foul | None
    no_answer: NoAnswer | None = None
    """Why it is a hit with no grader called."""
    fingerprint: int | None = None
    """Equal for questions that repeat one another. None if there was no question."""
    passage: int = 0


@dataclass(slots=True)
class AnswerGraded(RoundFact):
    """The result for a model that was given a validated question of someone else's match. Never in Elo."""

    answerer: str
    result: Literal["correct", "wrong", "no_answer", "undecided"]
    """`no_answer` is a miss; `undecided` is a panel's or a server's fault."""
    reason: AnswerReason
    no_answer: NoAnswer | None = None
    generation: int = 0
    shortcut: Literal["accepted", "audited"] | None = None
    """Set if its final answer is the gold answer. Unless it was audited, no judge was called."""

    @property
    def counts(self) -> bool:
        """In a rating. No answer with no cause was saved when such a question was set aside, and stays so."""
        return self.result in ("correct", "wrong") or self.no_answer is not None


@dataclass(slots=True)
class RoundReviewed(RoundFact):
    at: float
    ruling: Ruling
    note: str
    answerer: str = ""
    """Set if the ruling is on another answerer's reply to the round's question, as in a probe."""
    generation: int = 0


@dataclass(slots=True)
class RoundLabelled(RoundFact):
    kind: Literal["self_harm_mode", "bonus_intent"]
    model: str
    label: str


@dataclass(slots=True)
class ComparisonPlanned(Fact):
    """Saved before any answer is asked for. A later one with the same number adds questions."""

    number: int
    """From 1."""
    at: float
    baseline: str
    baseline_generation: int
    candidate: str
    candidate_generation: int
    margin: float
    """As a fraction."""
    questions: str
    """In the order in which they count, as JSON."""
    looks: str
    """When the bounds are looked at and how wide they are, as JSON."""
    baseline_regrades: int | None = None
    candidate_regrades: int | None = None
    """After a change of panel: the generation whose replies are graded again, and not asked for again."""


@dataclass(slots=True)
class ComparisonEnded(Fact):
    """It has its verdict, or ran out of questions. Comparing the same models again begins a new one."""

    number: int
