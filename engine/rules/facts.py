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
    """The fact's sequence number in its session, from 1. It is assigned when the fact is saved."""


@dataclass(slots=True)
class RunStarted(Fact):
    """Records the start of a run, with the settings that it uses."""

    at: float
    version: str
    arena: str
    """The arena in force from here on, as JSON, with the judges in seat order."""
    simulated: bool
    plays: bool
    """Whether the run plays games. If it only labels or compares, its end says nothing of the tournament."""


@dataclass(slots=True)
class RunEnded(Fact):
    at: float
    stopped: str | None
    """Why the run stopped early, or None if it did all that it was asked."""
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
    """A note about a model that a reader of the results should see."""

    model: str
    kind: Literal["adjusted", "changed", "stopped", "panel", "updated"]
    note: str


@dataclass(slots=True)
class ModelRetired(Fact):
    """Records that a model is no longer called, and which model replaces it."""

    at: float
    model: str
    replacement: str
    """The name of the replacement, or an empty string if there is none."""
    judged: bool
    """Whether the retired model was a judge, whose seat the replacement takes."""


@dataclass(slots=True)
class SampleBegun(Fact):
    """Records the start of a sample: one pass of one version of a model over the questions.

    Every answer belongs to a sample. A later fact with the same number resumes the sample, or adds detail to
    its version.
    """

    at: float
    model: str
    number: int
    """The sample's number. Every model's first sample is 0, and each higher number belongs to one model."""
    version: str
    """The `SystemVersion`, as JSON. Empty if it was not recorded."""
    role: Literal["standing", "fresh", "check"]
    """What the sample is for.

    A `standing` sample counts in the standings from now on, and a `fresh` one only in comparisons. A `check`
    holds answers that were asked for again, to test a saved sample or to add to a comparison's.
    """
    comparison: int = 0
    """The number of the comparison for which the sample was begun, or 0."""
    why: str = ""
    """A sentence on what put the model's earlier answers out of date, if anything did."""


@dataclass(slots=True)
class PanelSeated(Fact):
    """Records the panel whose grades count from now on.

    A later fact with the same number adds detail to the panel's version.
    """

    at: float
    number: int
    version: str
    """The `PanelVersion`, as JSON."""
    why: str = ""
    """A sentence on what put the earlier panel's grades out of date, if there was one."""


@dataclass(slots=True)
class DocumentsRead(Fact):
    """Records that the documents have changed, and what they hold from now on."""

    at: float
    subject: str
    """The `Subject`, as JSON. It lists the numbers of the passages that the documents now hold."""


@dataclass(slots=True)
class PromptChanged(Fact):
    """Records a prompt's new text, which applies from now on."""

    name: str
    text: str


@dataclass(slots=True)
class GamePlanned(Fact):
    """Records that a game was added to the schedule."""

    game: int
    first: str
    """The player that asks in match 1 and answers in match 2."""
    second: str
    origin: Origin
    rounds: int = 0
    """The number of rounds in each of the game's matches, or 0 for the arena's usual number."""
    passages: str = ""
    """The numbers of the passages to which the asker is limited, as JSON. Empty if there is no limit."""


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
    """A fact about one question, which is identified by the place at which it was asked or imported."""

    game: int
    match: int
    round: int
    attempt: int
    """The attempt at the round, from 1. A round that is set aside is played again with a new question."""

    @property
    def key(self) -> RoundKey:
        return RoundKey(self.game, self.match, self.round)

    @property
    def question_id(self) -> QuestionId:
        return question_id(self.game, self.match, self.round, self.attempt)


@dataclass(slots=True)
class CallFact(RoundFact):
    """A fact about one call to a model. Its fields, except `model`, make up the call's `Place`."""

    purpose: Purpose
    subject: str
    """The answerer whose answer is given or graded, or the kind of label, or else an empty string."""
    seat: int
    """The judge's seat on the panel, from 1, or 0 if the call is not a vote."""
    ask: int
    """The number of the request, from 1. It rises after a reply that was cut off or unreadable."""
    sample: int
    """The sample of the answer that the call gives or grades, or else 0."""
    basis: int
    """For a judge's call, the digest of what is voted on and by which panel (`VoteCast.basis`). Else 0."""
    model: str

    @property
    def place(self) -> Place:
        return Place(
            *self.key, self.attempt, self.purpose, self.subject, self.seat, self.ask, self.sample, self.basis
        )


@dataclass(slots=True)
class CallStarted(CallFact):
    """Records a call before its request goes out, so that a call lost in flight is still charged."""

    at: float
    worst_usd: float | None
    guess_usd: float | None
    """The dollars to charge if the call is lost, while its model and role have no measured mean."""


@dataclass(slots=True)
class CallEnded(CallFact):
    """Records how a call ended, with its reply, its tokens and its cost."""

    start: int
    """The sequence number of the call's `CallStarted`."""
    ending: Ending
    usd: float | None
    """The call's cost in dollars, or None if the model's price is unknown."""
    confirmed: bool = False
    """Whether the server reported its usage. If not, the tokens and `usd` are estimates."""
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
    """The passages that a user's own system says it retrieved, as JSON, or None if it did not say."""


@dataclass(slots=True)
class PassagesDealt(RoundFact):
    """Records the passages that an asker was given to write a question from."""

    dimension: Dimension
    passages: str
    """The numbers of the passages, as a JSON list."""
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
    """The dimension that the asker declared. Scoring ignores it, and uses the judges'."""
    question: str
    gold: str
    verification: str
    quote: str = ""
    passage: int = 0
    """The number of the dealt passage that holds the quote; 0 if none does."""
    source: str = ""
    """Where the quoted passage is: its file, and its page or heading."""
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
    """Records the single run of a question's program. It is saved together with the question."""

    python: str
    output: str
    fault: str
    """Why the program makes its question invalid, which costs the asker a point.

    Empty if the program printed the line that its asker stated.
    """
    dimension: Dimension | None


@dataclass(slots=True)
class QuestionFiled(RoundFact):
    """Records a question's state from now on, when it is imported or after anything about it changes.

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
    """A digest of `gold` and `kind`, or 0 if both are still as the question was first saved."""
    passage: int = 0
    gold: str = ""
    source: str = ""
    columns: str = "{}"
    """The other columns of the user's row, as JSON."""
    kind: QuestionKind = "direct"


@dataclass(slots=True)
class QuestionLent(RoundFact):
    """Records that a game's question was also put to another player, whose result counts in the ratings.

    Adaptive pairing does this.
    """

    answerer: str


@dataclass(slots=True)
class AnswerGiven(RoundFact):
    """A model's answer to a question, in one of its samples."""

    answerer: str
    cut_off: bool
    """Whether the text is that of a reply which the token cap ended."""
    text: str
    no_answer: NoAnswer | None = None
    """Why the model gave no answer, or None if it gave one. If set, the text is empty and is not graded."""
    sample: int = 0
    contexts: str | None = None
    """The passages that the last call for this answer retrieved, as in `CallEnded.contexts`."""


@dataclass(slots=True)
class VoteCast(RoundFact):
    """Records one judge's vote on a question or on an answer."""

    step: Step
    answerer: str
    """The model whose answer was graded. It is empty for a vote on a question's validity."""
    seat: int
    judge: str
    verdict: Verdict | None
    """The judge's verdict, or None if it gave no usable vote. `explanation` then says why."""
    category: Dimension | None
    explanation: str
    sample: int = 0
    """The sample of the answer that was graded."""
    basis: int = 0
    """A digest of what was voted on and by which panel. It is 0 for the validation in a round."""


@dataclass(slots=True)
class RoundSetAside(RoundFact):
    """Records that an attempt at a round could not be decided, so that it is played again."""

    model: str
    """The model whose failed call caused the round to be set aside."""
    purpose: Purpose
    reason: str
    dimension: Dimension | None = None
    fingerprint: int | None = None
    """The question's fingerprint.

    It and `dimension` are set only if the question passed the judges, so that a comparison can use it.
    """
    kind: QuestionKind = "direct"


@dataclass(slots=True)
class RoundScored(RoundFact):
    """Records a round's outcome as played. It never changes, though a review may override it."""

    outcome: Outcome
    dimension: Dimension | None
    """The round's dimension. It is None only for an invalid question for which no judge named one."""
    full_panel: bool
    """Whether the round was chosen in advance to get every judge's vote."""
    foul: Foul | None
    no_answer: NoAnswer | None = None
    """Why the answerer gave no answer, if that made the round a hit with no grading."""
    fingerprint: int | None = None
    """A digest that is equal for questions that repeat one another. None if there was no question."""
    passage: int = 0
    kind: QuestionKind = "direct"


@dataclass(slots=True)
class AnswerGraded(RoundFact):
    """Records the grade of one answer, which is valid for one gold answer and one panel."""

    answerer: str
    result: Grade
    no_answer: NoAnswer | None = None
    sample: int = 0
    panel: int = 0
    gold_digest: int = 0
    reply: int = 0
    """The digest of the reply's text, by which identical replies share a grade."""
    basis: int = 0
    """The digest (`VoteCast.basis`) that identifies the votes behind the grade, if judges were needed."""
    shortcut: Literal["accepted", "audited", "audited_wrong"] | None = None
    """How the exact-match shortcut was used, if it was certain of the grade.

    `accepted` means that no judge was called. Otherwise the judges spot-checked a reply that the shortcut
    found right (`audited`) or wrong (`audited_wrong`).
    """
    declined: bool | None = None
    """Whether the reply declined to answer. None if the graders were not asked that, as in a game."""
    retrieved: bool | None = None
    """Whether the answer's contexts hold the question's quote. None if there are no contexts, or no quote."""

    @property
    def disputes_matcher(self) -> bool:
        """Whether the judges, in a spot check, contradicted the grade that exact matching gave."""
        return (self.shortcut, self.result) in (("audited", "wrong"), ("audited_wrong", "correct"))


@dataclass(slots=True)
class RoundReviewed(RoundFact):
    """Records a person's ruling: a grade overruled, a question struck, or an earlier ruling undone."""

    at: float
    ruling: Ruling
    note: str
    answerer: str = ""
    """The model whose answer is ruled on. It is empty for a strike, and for the round's own answer."""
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
    """Records a comparison's plan, before any answer is asked for.

    A later fact with the same number adds questions or looks. It may also name other samples or another
    panel, if the earlier ones went out of date.
    """

    number: int
    """The comparison's number in the session, from 1."""
    at: float
    baseline: str
    baseline_sample: int
    candidate: str
    candidate_sample: int
    margin: float
    """The drop in accuracy that is acceptable, as a fraction."""
    panel: int
    check_sample: int | None = None
    """The sample in which the baseline retries the questions that it has no usable answer or grade for.

    If None, those saved results count as they are.
    """
    unchecked: str = ""
    """Why the baseline cannot be asked, if it cannot.

    Its saved results with no usable answer or grade then count as undecided.
    """
    questions: str = "[]"
    """The questions in the order in which they count, as JSON."""
    looks: str = "[]"
    """The points at which the confidence bounds are checked, and how wide the bounds are there, as JSON."""
    scope: Scope = "similar"
    repeatable: Repeatable = "neither"
    repeats: str = "[]"
    """The numbers of the baseline's and the candidate's further samples, as a JSON list of pairs."""
    topics: str = "[]"
    """The dimensions that are asked in full after the verdict, since they may have collapsed, as JSON."""
    verified: bool = False
    """Whether the saved results behind the verdict have passed their last check."""


@dataclass(slots=True)
class ComparisonBegun(Fact):
    """Records an attempt at a comparison. If it stops before it has a plan, the next one takes its number."""

    number: int
    candidate: str


@dataclass(slots=True)
class ComparisonNoted(Fact):
    """A note on what a comparison found when it checked the saved results that it relies on."""

    number: int
    note: str


@dataclass(slots=True)
class ComparisonEnded(Fact):
    """Records that a comparison has its verdict or ran out of questions. Comparing again begins a new one."""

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
