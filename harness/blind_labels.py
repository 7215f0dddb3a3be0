"""Simulated blind reviews of two systems, whose judges err at known rates."""

import random

from livingarena.engine.analysis.agreement import Claim, ReplyKey, inflation
from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.rules.results import Question, Result
from livingarena.engine.rules.types import QuestionId, RoundKey

QUESTIONS, LABELS = 200, 30


def graded(number, reply, correct):
    """Returns a result on the question with this number. `reply` stands for the digest of the reply."""
    question = Question(0, QuestionId(RoundKey(0, 1, number), 1), None, None, "")
    grade = "correct" if correct else "wrong"
    return Result(question, AnswerGraded(0, 1, number, 1, "", grade, reply=reply))


def reviews(lenient, strict, runs):
    """Yields what the errors are worth in each simulated review, and the upper bound that the labels give."""
    rng = random.Random(1)
    first, second = ([graded(number, reply, number % 5) for number in range(QUESTIONS)] for reply in (1, 2))
    for _ in range(runs):
        right_first = [result.correct and rng.random() >= lenient for result in first]
        right_second = [result.correct or rng.random() < strict for result in second]
        truth = dict(zip(map(ReplyKey.of, first + second), right_first + right_second, strict=True))
        labels = {key: truth[key] for key in rng.sample(list(truth), LABELS)}
        _, _, upper = inflation(Claim("", [first], [second], 0), labels)
        yield (right_second.count(True) - right_first.count(True)) / QUESTIONS, upper
