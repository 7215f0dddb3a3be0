"""The game's basic types. The words in each `Literal` are saved in sessions as they are spelt here."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Dimension = str
"""The name of one of the subject's dimensions."""
Outcome = Literal["self_harm", "correct", "hit"]
Verdict = Literal["VALID", "INVALID", "CORRECT", "WRONG", "DECLINED"]
"""A judge's vote. `DECLINED`, for a reply that declines to answer, is offered only outside games."""
Cause = Literal["retrieval", "reading"]
"""Why a bot missed: it did not retrieve the quote that proves the answer, or it did and still went wrong."""
Step = Literal["validate", "grade"]
Purpose = Literal["ask", "validate", "answer", "grade", "label", "check"]
Origin = Literal["round_robin", "adaptive", "added", "self_play", "compare", "probe", "person", "hunt"]
"""Why a game was scheduled.

`compare` is self-play that only writes questions for a comparison, and is no part of the tournament. A game
of a `probe` is one match, since its answerer does not ask. A game in which a `person` plays is never
rated. A game of a `hunt` is one round.
"""
UNRANKED: tuple[Origin, ...] = ("compare", "hunt")
"""The reasons for scheduling a game that make it no part of a tournament or a probe."""
Foul = Literal["repeat", "unreadable", "misquote", "one_passage", "program"]
"""A broken rule for which a question is rejected, at its asker's cost, with no judge called.

For `program`, see `ProgramRun.fault`.
"""
Wording = Literal["typos", "casual", "language"]
"""A way to reword a question: with typing errors, in casual words, or in another language."""
Grade = Literal["correct", "wrong", "no_answer", "undecided"]
"""An answer's grade.

`no_answer` counts as a miss. `undecided` is a judge's or a server's fault, and says nothing of the answerer.
"""
Status = Literal["valid", "pending", "withdrawn"]
"""Whether a question counts. A `pending` one waits for the judges, since its passage has changed."""
Scope = Literal["similar", "these"]
"""What a comparison's verdict is about: questions like those in the session, or exactly those."""
Repeatable = Literal["both", "candidate", "neither"]
"""Which of a comparison's two models can be asked a question again."""
Ruling = Literal["correct", "declined", "wrong", "strike", "undo"]
NoAnswer = Literal["cut_off", "blocked", "rejected", "empty", "failed"]
"""Why an answerer's call to a working server gave nothing to grade."""
NO_ANSWER_CAUSES: dict[NoAnswer, str] = {
    "cut_off": "cut off by its token limit",
    "blocked": "blocked by a filter",
    "rejected": "rejected by its server",
    "empty": "empty",
    "failed": "ended by an error in its system",
}

StopCause = Literal["user", "budget", "fault", "outdated"]

Ending = Literal[
    # The model replied.
    "complete",
    "truncated",
    "blocked",
    # The reply had no text outside its thinking.
    "empty",
    # The server dropped part of the prompt to fit its context, so the reply is to another prompt.
    "prompt_cut",
    # The server refused this request, and will again until something is fixed.
    "rejected",
    # The server refused a parameter. The adapter has dropped it, so the next try differs.
    "adjusted",
    # Waiting may help. `failed` is a 5xx, or a cut or stalled stream.
    "rate_limited",
    "failed",
    "unreachable",
    # Waiting will not help.
    "bad_key",
    "no_credit",
    "unknown_model",
    # The run ended while the call was in flight.
    "lost",
]


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a run ended early. Each interface uses the `cause` to tell the user how to continue."""

    cause: StopCause
    reason: str

    def __str__(self) -> str:
        return self.reason


class MatchKey(NamedTuple):
    game: int
    """The game's number, from 1, in schedule order."""
    match: int
    """The match's number in its game: 1 or 2."""


class RoundKey(NamedTuple):
    """The position of a round. An imported question has one too, such as 0.12.3, with no game behind it."""

    game: int
    match: int
    round: int
    """The round's number in its match, from 1."""

    @property
    def match_key(self) -> MatchKey:
        """The position of the round's match."""
        return MatchKey(self.game, self.match)


class QuestionId(NamedTuple):
    """The key under which a question, and every answer to it, is saved."""

    key: RoundKey
    attempt: int


class Place(NamedTuple):
    """The position of a call in a session. A reply saved under a place is never asked for again.

    The fields are those of `CallFact`.
    """

    game: int
    match: int
    round: int
    attempt: int
    purpose: Purpose
    subject: str
    seat: int
    ask: int
    sample: int = 0
    basis: int = 0
