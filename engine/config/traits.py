"""The settings that say how a simulated model behaves.

It answers correctly with probability sigmoid(skill - weak spot - difficulty - noise). Difficulty is the
question's level, from -3 to 3. The noise is normal, in three parts: `spread`, `quirks` and `rivalry`.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from livingarena.engine.subjects.question_kinds import QuestionKind

HarmMode = Literal["contradiction", "calculation", "version", "ambiguity", "other"]


def _some_weight(weights: dict[str, float]) -> dict[str, float]:
    if not any(weights.values()):
        raise ValueError("should have a weight above 0")
    return weights


Rate = Annotated[float, Field(ge=0, le=1)]
Logits = Annotated[float, Field(ge=-50, le=50)]
Deviation = Annotated[float, Field(ge=0, le=10)]
Weight = Annotated[float, Field(ge=0, le=1e6)]


class Traits(BaseModel):
    """The traits of a simulated model. One left as None is drawn at random, seeded by the model's name.

    With `adaptation`, `targeting` and `pressing` at 0, an asker ignores earlier rounds.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    twin: str | None = None
    """Another model's name to seed the draws with, so that the two behave alike, as two checkpoints would."""

    skill: Logits | None = None
    """The ability to answer, in logits: P(right) = sigmoid(skill - weak spot - difficulty - noise)."""
    weak_spots: dict[str, Logits] | None = None
    """The skill that the model loses in each named dimension."""
    weak_kinds: dict[QuestionKind, Logits] = Field(default_factory=dict)
    """The skill that the model loses on each named kind of question about documents."""
    closed_book: Logits = 2.0
    """The skill that the model loses on a question about documents if it is not given the passage."""
    spread: Deviation = 1.0
    """The standard deviation of a question's hidden difficulty, which is the same for every answerer."""
    quirks: Deviation = 0.0
    """The standard deviation of a question's extra difficulty for this model alone.

    Models that share a seed through `twin` have the same extra difficulty.
    """
    rivalry: Deviation = 0.0
    """The standard deviation of the extra difficulty that one asker's questions have for this model alone.

    Models that share a seed through `twin` have the same extra difficulty.
    """
    verbatim: Rate = 0.6
    """The share of the model's right replies that end with the exact gold answer. The rest reword it.

    This changes only how many answers need a judge. Of 12,979 right replies by nine chat models to MathCAMPS,
    63% ended so, and from 51% to 84% by model.
    """
    refusal: Rate = 0.0
    """The share of questions on which the model's answer is blocked by a filter."""
    runaway: Rate = 0.0
    """The share of questions on which the model thinks until it is cut off."""

    asking: Annotated[float, Field(ge=-3, le=3)] | None = None
    """The mean difficulty of the questions that the model asks."""
    self_harm: Rate | None = None
    """The share of the model's questions that are flawed."""
    harm_modes: Annotated[dict[HarmMode, Weight], AfterValidator(_some_weight)] | None = None
    """The relative frequency of each kind of flaw in the model's questions."""
    habits: Annotated[dict[str, Weight], AfterValidator(_some_weight)] | None = None
    """The relative frequency with which the model asks in each dimension. An unlisted one is never picked."""
    adaptation: Rate | None = None
    """Outside bonus rounds, the chance that the asker keeps a dimension after a hit, or else leaves it."""
    targeting: Rate | None = None
    """In a bonus round, the chance that the asker goes back to a dimension in which it has hit."""
    pressing: Annotated[float, Field(ge=0, le=6)] = 0.0
    """The difficulty that the asker adds in a dimension in which it has already hit in this match."""

    false_veto: Rate = 0.01
    """As a judge, the chance that the model vetoes a sound question."""
    missed_flaw: Rate = 0.12
    """As a judge, the chance that the model passes a flawed question."""
    misgrade: Rate = 0.007
    """As a judge, the chance that the model grades an answer wrongly."""
    misfile: Rate = 0.03
    """As a judge, the chance that the model names the wrong dimension."""
    self_bias: Rate = 0.0
    """As a judge, the chance that the model lets off a faulty question or answer in its own style."""

    latency: Annotated[float, Field(ge=0, le=600)] = 0.0
    """The median seconds to write a question. Validating and answering take 3/4 of that, and grading 1/5."""
