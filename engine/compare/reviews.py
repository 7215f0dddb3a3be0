"""What a person's reviews did to a comparison."""

from collections.abc import Callable
from typing import NamedTuple

from livingarena.engine.analysis.wording import listed, points
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.text import counted


class Reviews(NamedTuple):
    """The reviews that changed a comparison's grades, and the evidence as the judges left it."""

    overruled: int
    """The number of answers whose grade a review changed."""
    struck: int
    """The number of questions that both models answered, and that a review took out."""
    unreviewed: PairedResults

    @classmethod
    def of(cls, evidence: PairedResults, unreviewed: Callable[[], PairedResults]) -> "Reviews | None":
        """Returns None if no review changed anything. Only otherwise is `unreviewed` called."""
        sides = evidence.results.values()
        if not (reviewed := [r for side in sides for r in side.values() if r.review or r.struck]):
            return None
        compared = {key for key, _ in evidence.design.keyed if all(key in side for side in sides)}
        reviewed = [result for result in reviewed if result.question.id in compared]
        struck = {result.question.id for result in reviewed if result.struck}
        overruled = [r for r in reviewed if not r.struck and r.correct != (r.graded.result == "correct")]
        return cls(len(overruled), len(struck), unreviewed()) if overruled or struck else None

    def undid_verdict(self, evidence: PairedResults) -> bool:
        """Whether the judges' grades gave a verdict, and the reviewed ones give none."""
        return evidence.verdict == "inconclusive" and self.unreviewed.verdict != "inconclusive"

    def note(self, evidence: PairedResults) -> str:
        """A sentence or two on what was reviewed, and how that moved the difference and the verdict."""
        acts = [
            *([f"overruled {counted(self.overruled, 'grade')}"] if self.overruled else ()),
            *([f"struck {counted(self.struck, 'question')}"] if self.struck else ()),
        ]
        done, before = f"Reviews {listed(acts)} in this comparison.", self.unreviewed
        if not (before.looks and evidence.looks):
            return done
        old, new = points(before.looks[-1].value), points(evidence.looks[-1].value)
        moved = f"The difference stays at {new}" if old == new else f"The difference went from {old} to {new}"
        verdict = f"from {before.verdict} to {evidence.verdict}"
        if before.verdict == evidence.verdict:
            return f"{done} {moved} points, and the verdict is the same."
        return f"{done} {moved} points, and the verdict changed {verdict}."
