"""How a simulated model behaves.

It is right with probability sigmoid(skill - weak spot - difficulty - noise). Difficulty is
the question's level, from -3 to 3. The noise is normal, in three parts: `spread`, `quirks` and `rivalry`.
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
    """A trait left as None is drawn at random, seeded by the model's name.

    With `adaptation`, `targeting` and `pressing` at 0, an asker takes no notice of earlier rounds.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    twin: str | None = None
    """Draw from this model's name instead, so as to share its quirks and rivalries, as a checkpoint would."""

    skill: Logits | None = None
    """An answer is right with probability sigmoid(skill - weak spot - difficulty - noise)."""
    weak_spots: dict[str, Logits] | None = None
    """Skill lost in a dimension."""
    weak_kinds: dict[QuestionKind, Logits] = Field(default_factory=dict)
    """Skill lost on a kind of question about documents."""
    closed_book: Logits = 2.0
    """Skill lost on a question about documents if it is not given the passage."""
    spread: Deviation = 1.0
    """The weight of a question's hidden difficulty, which is the same for every answerer."""
    quirks: Deviation = 0.0
    """Difficulty of a question for this model and its twins alone."""
    rivalry: Deviation = 0.0
    """Difficulty of all of one asker's questions for this model and its twins alone."""
    verbatim: Rate = 0.6
    """The share of its right replies that end on the gold answer to the letter. The rest reword it.

    It changes only how many answers need a judge. Of 12,979 right replies by nine chat models to MathCAMPS,
    63% ended so, and from 51% to 84% by model.
    """
    refusal: Rate = 0.0
    """The share of questions whose answer is blocked."""
    runaway: Rate = 0.0
    """The share of questions on which it thinks until it is cut off."""

    asking: Annotated[float, Field(ge=-3, le=3)] | None = None
    """The mean difficulty of its questions."""
    self_harm: Rate | None = None
    """The share of its questions that are flawed."""
    harm_modes: Annotated[dict[HarmMode, Weight], AfterValidator(_some_weight)] | None = None
    """The weights of each kind of flaw."""
    habits: Annotated[dict[str, Weight], AfterValidator(_some_weight)] | None = None
    """How often it picks each dimension. One that is left out is never picked."""
    adaptation: Rate | None = None
    """Outside bonus rounds, the chance that it stays in a dimension after a hit, or leaves after a miss."""
    targeting: Rate | None = None
    """In a bonus round, the chance that it goes back to a dimension in which it has hit."""
    pressing: Annotated[float, Field(ge=0, le=6)] = 0.0
    """Difficulty added in a dimension in which it has hit in this match."""

    false_veto: Rate = 0.01
    """As a judge, the chance that it vetoes a sound question."""
    missed_flaw: Rate = 0.12
    """The chance that it passes a flawed one."""
    misgrade: Rate = 0.007
    misfile: Rate = 0.03
    """The chance that it names another dimension."""
    self_bias: Rate = 0.0
    """The chance that it spares a question or an answer in its own style that it would have voted against."""

    latency: Annotated[float, Field(ge=0, le=600)] = 0.0
    """Median seconds to write a question. Validating and answering take 3/4 of that, and grading 1/5."""
