"""The game's closed sets of words. They are saved in sessions as they are spelt here."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Dimension = str
"""The name of one of the subject's dimensions."""
Outcome = Literal["self_harm", "correct", "hit"]
Verdict = Literal["VALID", "INVALID", "CORRECT", "WRONG", "DECLINED"]
"""A judge's vote. Only a grader outside games can say that a reply `DECLINED` to answer."""
Cause = Literal["retrieval", "reading"]
"""Why a bot missed: it did not retrieve the quote that proves the answer, or it did and still went wrong."""
Step = Literal["validate", "grade"]
Purpose = Literal["ask", "validate", "answer", "grade", "label", "check"]
Origin = Literal["round_robin", "adaptive", "added", "self_play", "compare", "probe", "person"]
"""`compare` is self-play that only writes questions for a comparison, and is no part of the tournament.
A game of a `probe` is one match, since its answerer does not ask.
A game in which a `person` plays is never rated."""
Foul = Literal["repeat", "unreadable", "misquote", "one_passage", "program"]
"""Why a round is self-harm with no judge called. A `program` has its reason in its run."""
Wording = Literal["typos", "casual", "language"]
"""A way to reword a question: with typing errors, in casual words, or in another language."""
Grade = Literal["correct", "wrong", "no_answer", "undecided"]
"""`no_answer` is a miss. `undecided` is a panel's or a server's fault, and says nothing of the answerer."""
Status = Literal["valid", "pending", "withdrawn"]
"""Whether a question counts. A `pending` one waits for the judges, since its passage has changed."""
Scope = Literal["similar", "these"]
"""What a comparison's verdict is about: questions like those in the session, or exactly those."""
Repeatable = Literal["both", "candidate", "neither"]
"""Which of a comparison's two models can be asked a question again."""
Ruling = Literal["correct", "declined", "wrong", "strike", "undo"]
NoAnswer = Literal["cut_off", "blocked", "rejected", "empty", "failed"]
"""Why a working server ended the answerer's turn with nothing to grade."""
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
    # It ended its turn with no text outside its thinking.
    "empty",
    # The server dropped part of the prompt to fit its context, so the reply is to another prompt.
    "prompt_cut",
    # The server refused this request, and would again until something is mended.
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
    """Why a run ended early. Each interface goes by the cause to say how to go on."""

    cause: StopCause
    reason: str

    def __str__(self) -> str:
        return self.reason


class MatchKey(NamedTuple):
    game: int
    """From 1, in schedule order."""
    match: int
    """1 or 2."""


class RoundKey(NamedTuple):
    """A round's place. An imported question has a place too, such as 0.12.3, though no game is behind it."""

    game: int
    match: int
    round: int
    """From 1."""


class QuestionId(NamedTuple):
    """What a question, and every answer to it, is saved under."""

    key: RoundKey
    attempt: int


class Place(NamedTuple):
    """Where a call stands in the game. A reply saved under a place is never asked for again."""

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
