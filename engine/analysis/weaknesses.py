"""Named weaknesses, as every interface gets them. It does not import numpy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from livingarena.engine.rules.features import Feature
from livingarena.engine.rules.types import QuestionId

WEAKNESSES = "weaknesses"
"""The id of the figure of named weaknesses, to which their findings lead."""
FixState = Literal["fixed", "improved", "not fixed", "unclear"]


@dataclass(frozen=True, slots=True)
class Example:
    """A question that the model missed."""

    id: str
    question: str
    gold: str
    reply: str
    source: str


@dataclass(frozen=True, slots=True)
class NamedWeakness:
    """A group of questions that a model misses more often than others. All its text is plain."""

    name: str
    model: str
    confirmed: bool
    """Whether a hunt has confirmed it on fresh questions. If not, it is only a suspect."""
    model_labelled: bool
    """Whether the name is a model's description of the failures."""
    miss_rate: float | None
    control_miss_rate: float | None
    """The miss rate on the controls: the questions with which the group is compared.

    For a suspect that no hunt has tested, the controls are the model's other questions.
    """
    missed: int
    controls_missed: int
    controls: int
    questions: tuple[str, ...]
    """The ids of the questions behind `miss_rate`, as exports and `review` give them."""
    causes: Mapping[str, int]
    """How many of the misses have each known cause."""
    examples: tuple[Example, ...]
    earlier_version: bool
    """Whether the model has changed since the weakness was found."""
    sentence: str
    feature: Feature = field(metadata={"json": False})
    question_ids: tuple[QuestionId, ...] = field(metadata={"json": False})


@dataclass(frozen=True, slots=True)
class WeaknessChecked:
    """How a comparison's candidate does on the questions of a confirmed weakness."""

    name: str
    model: str
    """The model in which the weakness was confirmed."""
    state: FixState
    miss_rate: float | None
    control_miss_rate: float | None
    """The miss rate on the control questions, which lack the weakness's feature.

    Both this and `miss_rate` are as they were when the weakness was confirmed.
    """
    candidate_miss_rate: float | None
    asked: int
    """How many of the weakness's questions the candidate has a result on."""
    sentence: str
