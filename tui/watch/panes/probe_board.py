"""A probe's open match: a strip of its rounds, and how each answerer did on the open question."""

from textual.content import Content

from livingarena.engine.rules.listing import turns
from livingarena.engine.rules.types import RoundKey
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane


class ProbeBoard(LinePane):
    def __init__(self) -> None:
        super().__init__("probe-board", classes="")

    def show(self, scene: Scene, key: RoundKey | None) -> None:
        match = scene.ledger.match(key) if key and key.game in scene.ledger.games else None
        if not self.changed(scene.stamp, key, match and scene.in_play(match)):
            return None
        lines = []
        if key and not match:
            asked = scene.transcript(key).attempts[1].question
            lines = [safe.line(asked.source if asked else "", "$muted"), self._answers(scene, key)]
        elif key and match:
            strip = marks.strip(match, scene.in_play(match), self.room - 20, marked=key.round, bonuses=False)
            right = Content.styled(f"   {match.correct} of {match.correct + match.hits} right", "$muted")
            lines = [strip + right, self._answers(scene, key)]
        self.lines = [safe.centred(line, self.room) for line in lines]
        return self.redraw()

    def _answers(self, scene: Scene, key: RoundKey) -> Content:
        question, names = scene.ledger.question(key), scene.ledger.answerers
        if not question or scene.ledger.bank.strike(question):
            return Content.styled("Each valid question is put to every answerer.", "$muted")
        answers = turns(scene.ledger, key)
        outcomes = {turn.answerer: turn.outcome for turn in answers}
        if (room := self.room // len(names) - 15) < 8:
            right = list(outcomes.values()).count("correct")
            return Content(f"{right} of the {len(outcomes)} that have answered got this one right.")
        words = {
            turn.answerer: f" {marks.word(turn, scene.ledger).lower()}"
            for turn in answers
            if turn.outcome != "self_harm"
        }
        signs = (
            marks.sign(outcomes.get(name)) + " " + safe.name(scene.label(name), room) + words.get(name, "")
            for name in names
        )
        return Content("   ").join(signs)
