"""The kinds of subject: the prompts of each, what its asker replies with, and how its questions are shown."""

from dataclasses import dataclass
from typing import Literal

SubjectKind = Literal["paper", "subject", "documents", "code"]


@dataclass(frozen=True)
class KindOfSubject:
    """What differs between the paper's subject, the user's own, documents and code."""

    own_prompts: tuple[str, ...] = ()
    """The prompts that the kind has in its own folder of `prompts/`."""
    asker_fields: tuple[str, ...] = ("plan", "category", "question", "answer", "verification")
    """The fields of the asker's reply, in order. On documents, each kind of question has its own."""
    judged: bool = True
    """Whether judges validate the questions and grade the answers."""
    gold_label: str = "Gold answer"
    gold_form: Literal["prose", "plain"] = "prose"
    """Whether an answer is shown as Markdown, or character for character."""


_VALIDATED = ("questioner", "judge_validate")
KINDS: dict[SubjectKind, KindOfSubject] = {
    "paper": KindOfSubject(),
    "subject": KindOfSubject(_VALIDATED),
    "documents": KindOfSubject(_VALIDATED),
    "code": KindOfSubject(
        ("questioner", "answerer"),
        # The plan comes after the program, so that a model that cannot think first can trace it there.
        ("program", "plan", "answer"),
        judged=False,
        gold_label="Stated output",
        gold_form="plain",
    ),
}
