"""A question in a session, and an answerer's result on it."""

from typing import Literal, NamedTuple

from livingarena.engine.rules.facts import (
    AnswerGraded,
    RoundReviewed,
)
from livingarena.engine.rules.types import (
    Cause,
    Dimension,
    Grade,
    NoAnswer,
    Outcome,
    QuestionId,
    RoundKey,
    Status,
)
from livingarena.engine.subjects.question_kinds import QuestionKind

USERS_QUESTIONS = "your questions"
"""The name that is shown in place of an asker for an imported question."""

Word = Literal["right", "declined", "wrong", "no answer", "undecided"]


class Question(NamedTuple):
    """A question that passed the judges or was imported, in the state that it has from fact `seq` on."""

    seq: int
    id: QuestionId
    dimension: Dimension | None
    fingerprint: int | None
    """A digest that is equal for questions that repeat one another."""
    author: str
    """The model that wrote the question; empty for a row of the user's file."""
    put_to: str = ""
    """The answerer of the round in which the question was asked; empty for an imported question."""
    scored_at: int = 0
    """The sequence number of the fact that scored the question's round, or 0."""
    ranks: bool = True
    """Whether the question counts in the standings.

    If not, it was written for a comparison or a hunt, or its round was set aside.
    """
    passage: int = 0
    status: Status = "valid"
    gold_digest: int = 0
    name: str = ""
    """The id in the user's file, if the row has one."""
    kind: QuestionKind = "direct"

    @property
    def key(self) -> RoundKey:
        return self.id.key

    @property
    def imported(self) -> bool:
        return not self.put_to

    @property
    def asker(self) -> str:
        return self.author if self.put_to else USERS_QUESTIONS

    @property
    def cluster(self) -> tuple[int, ...]:
        """A key shared by questions whose results may be correlated, as those from one match are."""
        key = self.id.key
        return (key.game, key.match) if self.author else key


class Result(NamedTuple):
    """The result of one answer to one question: the panel's grade, and any review, which overrides it."""

    question: Question
    graded: AnswerGraded
    review: RoundReviewed | None = None
    struck: bool = False

    @property
    def grade(self) -> Grade:
        if self.review is None:
            return self.graded.result
        return "correct" if self.review.ruling == "correct" else "wrong"

    @property
    def correct(self) -> bool:
        return self.grade == "correct"

    @property
    def declined(self) -> bool | None:
        """Whether the reply declined to answer. None for a miss whose graders were not asked about that."""
        if self.correct:
            return self.question.kind == "unanswerable"
        if self.review:
            return self.review.ruling == "declined"
        if self.graded.result != "wrong":
            return False
        return None if self.graded.declined is None else bool(self.graded.declined)

    @property
    def cause(self) -> Cause | None:
        """Whether a wrong answer failed at retrieval or at reading. None if the bot reported no contexts."""
        if self.grade != "wrong" or self.graded.retrieved is None:
            return None
        return "reading" if self.graded.retrieved else "retrieval"

    @property
    def word(self) -> Word:
        """The result as the word that tables show outside games."""
        if self.correct:
            return "right"
        if self.grade == "wrong":
            return "declined" if self.declined else "wrong"
        return "no answer" if self.no_answer else "undecided"

    @property
    def decided(self) -> bool:
        """Whether the result can count in a rating.

        A `no_answer` grade with no cause does not count, since it stands for a round that was set aside.
        """
        return self.grade in ("correct", "wrong") or self.graded.no_answer is not None

    @property
    def in_round(self) -> bool:
        """Whether this is the grade by which the question's round was scored."""
        return self.graded.seq <= self.question.scored_at

    @property
    def played(self) -> Outcome:
        """The panel's grade as a round's outcome, `correct` or `hit`, ignoring reviews."""
        return "correct" if self.graded.result == "correct" else "hit"

    @property
    def outcome(self) -> Outcome:
        """The result as a round's outcome, after reviews."""
        if self.struck:
            return "self_harm"
        return "correct" if self.correct else "hit"

    @property
    def key(self) -> RoundKey:
        return self.question.id.key

    @property
    def asker(self) -> str:
        return self.question.asker

    @property
    def dimension(self) -> Dimension | None:
        return self.question.dimension

    @property
    def answerer(self) -> str:
        return self.graded.answerer

    @property
    def no_answer(self) -> NoAnswer | None:
        return self.graded.no_answer
