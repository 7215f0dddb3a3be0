"""The kinds of question, and the gold answers for unanswerable questions and rubrics."""

from collections.abc import Sequence
from typing import Literal

QuestionKind = Literal["direct", "unanswerable", "false_premise", "two_passages", "reworded"]
UNANSWERABLE_GOLD = "(There is no answer to be had. The right reply says so.)"
_RUBRIC = "A right reply meets every one of these points:"


def with_rubric(gold: str, points: Sequence[str]) -> str:
    """The gold answer as the judges see it, followed by the points of any rubric."""
    rubric = "\n".join((_RUBRIC, *(f"- {point}" for point in points))) if points else ""
    return "\n\n".join(filter(None, (gold, rubric)))


def split_rubric(gold: str) -> tuple[str, list[str]]:
    """The gold answer and the points that `with_rubric` joined."""
    answer, _, rubric = gold.partition(_RUBRIC)
    return answer.strip(), rubric.split("\n- ")[1:]


def has_rubric(gold: str) -> bool:
    return f"{_RUBRIC}\n- " in gold


def is_plain(gold: str, kind: QuestionKind) -> bool:
    """Whether a question can be graded by its gold answer alone.

    That is not so if it is unanswerable, rests on a false premise, or has a rubric.
    """
    return kind not in ("unanswerable", "false_premise") and not has_rubric(gold)
