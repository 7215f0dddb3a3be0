"""A question that passed validation, apart from the game in which it was asked."""

from collections.abc import Hashable
from dataclasses import dataclass

from livingarena.engine.rules.types import Dimension, QuestionId


@dataclass(frozen=True, slots=True)
class Question:
    id: QuestionId
    text: str
    gold: str
    dimension: Dimension | None
    author: str
    source: str
    """Where it came from, as a reader would look it up."""
    cluster: Hashable
    """Equal for questions that may stand or fall together, as those of one match do."""
    fingerprint: int
    """Equal for questions that repeat one another."""
    aimed: bool
    """Whether earlier failures of the model to which it was first put led to it."""
