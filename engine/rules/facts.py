"""Facts: the events that a session saves. Points, ratings and analyses are derived from them."""

import json
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from livingarena.engine.rules.types import (
    Dimension,
    Ending,
    Foul,
    Grade,
    NoAnswer,
    Origin,
    Outcome,
    Place,
    Purpose,
    QuestionId,
    Repeatable,
    RoundKey,
    Ruling,
    Scope,
    Status,
    Step,
    Stop,
    StopCause,
    Verdict,
    Wording,
)
from livingarena.engine.subjects.question_kinds import QuestionKind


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
    call_sums: str = ""
    """Sums of the calls since the last run that saved any, as JSON, for `engine.sessions.call_sums`."""

    @property
    def stop(self) -> Stop | None:
        return Stop(self.cause or "fault", self.stopped) if self.stopped else None


@dataclass(slots=True)
class ModelNoted(Fact):
    """Something that a reader of the results should know about a model."""

    model: str
    kind: Literal["adjusted", "changed", "stopped", "panel", "updated"]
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
class SampleBegun(Fact):
    """A sample: one pass of one version of a model over the questions. Every answer belongs to a sample.

    A later fact with the same number takes the sample up again, or says more of its version.
    """

    at: float
    model: str
    number: int
    """A model's first answers are in sample 0. Every other number belongs to one model alone."""
    version: str
    """The `SystemVersion`, as JSON. Empty if it was not recorded."""
    role: Literal["standing", "fresh", "check"]
    """From now on a `standing` sample counts in the standings, and a `fresh` one only in comparisons.
    A `check` holds answers that were asked for again, to test a saved sample or to add to a comparison's."""
    comparison: int = 0
    """The comparison for which the sample was begun, if any."""
    why: str = ""
    """A sentence on what put the model's earlier answers out of date, if anything did."""


@dataclass(slots=True)
class PanelSeated(Fact):
    """The panel whose grades count from now on. A later fact with the same number says more of it."""

    at: float
    number: int
    version: str
    """The `PanelVersion`, as JSON."""
    why: str = ""
    """A sentence on what put the earlier panel's grades out of date, if there was one."""


@dataclass(slots=True)
class DocumentsRead(Fact):
    """The documents as they are from now on, after a change."""

    at: float
    subject: str
    """The `Subject`, as JSON. It lists the numbers of the passages that the documents now hold."""


@dataclass(slots=True)
class PromptChanged(Fact):
    """A prompt's text from now on."""

    name: str
    text: str


@dataclass(slots=True)
class GamePlanned(Fact):
    game: int
    first: str
    """Asks in match 1, answers in match 2."""
    second: str
    origin: Origin
    rounds: int = 0
    """The length of its matches, if that is not the arena's; else 0."""
    passages: str = ""
    """The numbers of the only passages that its asker is dealt, as JSON. Empty if any may be dealt."""


@dataclass(slots=True)
class MatchLeftUnfinished(Fact):
    game: int
    match: int
    reason: str


@lru_cache(maxsize=2**16)
def question_id(game: int, match: int, round: int, attempt: int) -> QuestionId:
    """Builds a question's id. It is cached, since every answer and every comparison names the same ones."""
    return QuestionId(RoundKey(game, match, round), attempt)


@dataclass(slots=True)
class RoundFact(Fact):
    """A fact about one question, which is known by the place at which it was asked or imported."""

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
        return question_id(self.game, self.match, self.round, self.attempt)


@dataclass(slots=True)
class CallFact(RoundFact):
    purpose: Purpose
    subject: str
    """Whose answer is given or graded, or the kind of label; else empty."""
    seat: int
    """A judge's seat, from 1; else 0."""
    ask: int
    """From 1; higher when asked again after a reply that was cut off or unreadable."""
    sample: int
    """The sample of the answer that the call gives or grades; else 0."""
    basis: int
    """For a vote, its `VoteCast.basis`; else 0."""
    model: str

    @property
    def place(self) -> Place:
        return Place(
            *self.key, self.attempt, self.purpose, self.subject, self.seat, self.ask, self.sample, self.basis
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
    contexts: str | None = None
    """The texts that the user's system says it retrieved, as JSON. None if it says nothing of them."""


@dataclass(slots=True)
class PassagesDealt(RoundFact):
    dimension: Dimension
    passages: str
    """Their numbers, as JSON."""
    aimed: bool
    """Whether the answerer's failures led to this dimension."""
    kind: QuestionKind = "direct"
    wording: Wording | None = None
    original: str = ""
    """The game, match, round and attempt of the question to reword, as JSON. Empty for other kinds."""

    @property
    def numbers(self) -> list[int]:
        return list(json.loads(self.passages))

    @property
    def original_id(self) -> QuestionId | None:
        if not self.original:
            return None
        *key, attempt = json.loads(self.original)
        return QuestionId(RoundKey(*key), attempt)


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
    kind: QuestionKind = "direct"
    second_quote: str = ""
    second_passage: int = 0
    """The number of the passage that holds the second quote of a `two_passages` question, or 0."""
    others: str = "[]"
    """The numbers of the further passages that a search found for the judges, as JSON."""

    @property
    def quotes(self) -> list[str]:
        return [quote for quote in (self.quote, self.second_quote) if quote]


@dataclass(slots=True)
class ConflictFound(RoundFact):
    """A judge's finding that a passage of another document answers the question differently."""

    passage: int
    other: int
    """The number of the passage that disagrees with the question's own."""
    explanation: str


@dataclass(slots=True)
class ProgramRun(RoundFact):
    """The one run of a question's program. It is saved with the question."""

    python: str
    output: str
    fault: str
    """Why it is self-harm; empty if it printed the line that its asker stated."""
    dimension: Dimension | None


@dataclass(slots=True)
class QuestionFiled(RoundFact):
    """How a question stands from now on. It imports one of the user's own, or follows a change to any.

    The question's text is in the `QuestionAsked` at the same place, and never changes.
    """

    status: Status
    dimension: Dimension | None
    fingerprint: int
    author: str
    """The model that wrote the question; empty for a row of the user's file."""
    name: str = ""
    """The id in the user's file, if the row has one."""
    gold_digest: int = 0
    """A digest of `gold` and `kind`, or 0 if the question was first saved with both."""
    passage: int = 0
    gold: str = ""
    source: str = ""
    columns: str = "{}"
    """The other columns of the user's row, as JSON."""
    kind: QuestionKind = "direct"


@dataclass(slots=True)
class QuestionLent(RoundFact):
    """Adaptive pairing's choice to put a game's question to another player, whose result then counts."""

    answerer: str


@dataclass(slots=True)
class AnswerGiven(RoundFact):
    """A model's answer to a question, in one of its samples."""

    answerer: str
    cut_off: bool
    """Whether the text is that of a reply which the token cap ended."""
    text: str
    no_answer: NoAnswer | None = None
    """If set, the text is empty and no judge grades it."""
    sample: int = 0
    seconds: float | None = None
    """How long the last call for the answer took."""
    usd: float | None = None
    """What that call cost. None if the price is unknown."""
    contexts: str | None = None
    """The `CallEnded.contexts` of that call."""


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
    sample: int = 0
    """The sample of the answer that was graded."""
    basis: int = 0
    """A digest of what was judged and by which panel. It is 0 for the validation in a round."""


@dataclass(slots=True)
class RoundSetAside(RoundFact):
    model: str
    """The model that caused it."""
    purpose: Purpose
    reason: str
    dimension: Dimension | None = None
    fingerprint: int | None = None
    """With `dimension`, set if the question had passed the judges, so that a comparison can use it."""
    kind: QuestionKind = "direct"


@dataclass(slots=True)
class RoundScored(RoundFact):
    """A round's outcome as played, which follows from its question and its answer's grade. It is final."""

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
    kind: QuestionKind = "direct"


@dataclass(slots=True)
class AnswerGraded(RoundFact):
    """The grade of one answer. It holds for one gold answer and one panel."""

    answerer: str
    result: Grade
    no_answer: NoAnswer | None = None
    sample: int = 0
    panel: int = 0
    gold_digest: int = 0
    reply: int = 0
    """The digest of the reply's text, by which identical replies share a grade."""
    basis: int = 0
    """The `VoteCast.basis` of the votes behind the grade, if judges were needed."""
    shortcut: Literal["accepted", "audited", "audited_wrong"] | None = None
    """Set if the matcher was certain. If its grade was `accepted`, no judge was called. Otherwise the judges
    graded a reply that it found right (`audited`) or wrong (`audited_wrong`)."""
    declined: bool | None = None
    """Whether the reply declined to answer. None if the graders were not asked that, as in a game."""
    retrieved: bool | None = None
    """Whether the answer's contexts hold the question's quote. None if there are no contexts, or no quote."""

    @property
    def disputes_matcher(self) -> bool:
        """Whether the judges went against the matcher in an audit."""
        return (self.shortcut, self.result) in (("audited", "wrong"), ("audited_wrong", "correct"))


@dataclass(slots=True)
class RoundReviewed(RoundFact):
    at: float
    ruling: Ruling
    note: str
    answerer: str = ""
    """Whose answer is ruled on. It is empty for a strike, and for the answer that was given in the round."""
    sample: int = 0
    reply: int | None = None
    """The digest of the reply. With a digest, the ruling holds for every identical reply to the question."""


@dataclass(slots=True)
class RoundLabelled(RoundFact):
    kind: Literal["self_harm_mode", "bonus_intent"]
    model: str
    label: str


@dataclass(slots=True)
class BlindLabelGiven(RoundFact):
    """A person's grade of a reply, given without seeing the panel's. It changes no figure."""

    at: float
    gold_digest: int
    reply: int
    """The digest of the reply. The label holds for every identical reply to the question."""
    correct: bool


@dataclass(slots=True)
class ComparisonPlanned(Fact):
    """Saved before any answer is asked for. A later one with the same number adds questions or looks.

    The later one may also name other samples or another panel, if the earlier ones went out of date.
    """

    number: int
    """From 1."""
    at: float
    baseline: str
    baseline_sample: int
    candidate: str
    candidate_sample: int
    margin: float
    """As a fraction."""
    panel: int
    check_sample: int | None = None
    """The sample in which the baseline's saved gaps are asked again. With none, they count as they are."""
    unchecked: str = ""
    """Why the baseline cannot be asked, if it cannot. Its saved gaps then count as undecided."""
    questions: str = "[]"
    """The questions in the order in which they count, as JSON."""
    looks: str = "[]"
    """When the bounds are looked at and how wide they are, as JSON."""
    scope: Scope = "similar"
    repeatable: Repeatable = "neither"
    repeats: str = "[]"
    """The numbers of the baseline's and the candidate's further samples, as a JSON list of pairs."""
    topics: str = "[]"
    """The dimensions that are asked in full after the verdict, since they may have collapsed, as JSON."""
    verified: bool = False
    """Whether the saved results behind the verdict have passed their last check."""


@dataclass(slots=True)
class ComparisonNoted(Fact):
    """What a comparison found when it checked the saved results that it relies on."""

    number: int
    note: str


@dataclass(slots=True)
class ComparisonEnded(Fact):
    """It has its verdict, or ran out of questions. Comparing the same models again begins a new one."""

    number: int


@dataclass(slots=True)
class ComparisonSummarised(Fact):
    """The result of a comparison that has ended, saved so that its history need not be worked out again.

    It follows from the other facts. A review can put it out of date, and a later one then takes its place.
    """

    number: int
    samples: str
    """The numbers of the samples that the comparison used, as JSON."""
    result: str
    """The verdict and its figures, as JSON."""
    dimensions: str
    """The scores in each dimension, as JSON."""
    marks: str
    """The candidate's result on each question as one character, in the order of the bank's questions."""
