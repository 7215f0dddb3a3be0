"""Aims: what each question of a hunt is written to test."""

import json
from typing import Literal, NamedTuple

from livingarena.engine.rules.features import Feature
from livingarena.engine.rules.types import QuestionId, RoundKey, Wording
from livingarena.engine.subjects.question_kinds import QuestionKind

Role = Literal["control", "inside", "outside", "clear", "narrowing"]
"""The part that a hunt's question plays in testing a suspected weakness.

A `control` is aimed at nothing, and serves every suspect. An `inside` question should have the suspect's
feature, and an `outside` one is a control that should lack it. A `clear` one is a control that is also clear
of the confirmed weaknesses, so it counts only in a test that leaves one out. A `narrowing` question tells a
confirmed weakness from a rival that overlaps it, and counts in no test.
"""


class Aim(NamedTuple):
    """The purpose of one question of a hunt. It is saved before the question is written."""

    hunt: int
    wave: int
    """The number of the question's wave, from 1.

    A wave is a few questions that a hunt plans together, and counts once all of them have been played.
    """
    role: Role = "control"
    suspect: Feature | None = None
    """The suspected weakness that the question tests. None for a `control`, which serves all suspects."""
    risk: float = 0.0
    """The allowed chance of falsely confirming the suspected weakness."""
    original: QuestionId | None = None
    """The earlier question that is to be reworded, if any. `wording` says in what way."""
    wording: Wording | None = None
    instruction: str = ""
    """What sort of question the asker is told to write, if its passage does not settle that."""
    avoid: str = ""
    """Earlier questions that the asker is told not to repeat, fenced as data."""

    @property
    def target(self) -> Feature | None:
        """The feature that the question should have, if any."""
        return self.suspect if self.role == "inside" else None

    @property
    def kind(self) -> QuestionKind:
        return self.target.kind if self.target else "direct"

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def from_json(cls, text: str) -> "Aim":
        saved = json.loads(text)
        if suspect := saved["suspect"]:
            saved["suspect"] = Feature(*suspect)
        if original := saved["original"]:
            key, attempt = original
            saved["original"] = QuestionId(RoundKey(*key), attempt)
        return cls(**saved)
