"""A probe's open match: a strip of its rounds, and how each answerer did on the open question."""

from textual.content import Content

from livingarena.engine.rules.probe import turns
from livingarena.engine.rules.types import RoundKey
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane


class ProbeBoard(LinePane):
    def __init__(self) -> None:
        super().__init__("probe-board")

    def show(self, scene: Scene, key: RoundKey | None) -> None:
        match = scene.ledger.match(key) if key else None
        if not self.changed(scene.stamp, key, match and scene.in_play(match)):
            return None
        if not (key and match):
            self.lines = [safe.centred(Content.styled("No round has been scored.", "$muted"), self.room)]
            self.set_titles("Match")
            return self.redraw()
        if key.game == 0:
            asked = scene.transcript(key).attempts[1].question
            lines = (safe.line(asked.source if asked else "", "$muted"), self._answers(scene, key))
            self.lines = [safe.centred(each, self.room) for each in lines]
            self.set_titles("Your questions")
            return self.redraw()
        strip = marks.strip(match, scene.in_play(match), self.room - 20, marked=key.round)
        right = Content.styled(f"   {match.correct} of {match.correct + match.hits} right", "$muted")
        self.lines = [safe.centred(each, self.room) for each in (strip + right, self._answers(scene, key))]
        room = (self.room - 22) // 2
        asker, answerer = (safe.name(scene.label(each), room) for each in (match.asker, match.answerer))
        self.set_titles(
            Content(f"Match {key.game} · ") + (asker + " asks " + answerer).stylize("$foreground")
        )
        return self.redraw()

    def _answers(self, scene: Scene, key: RoundKey) -> Content:
        scored, names = scene.ledger.round(key), scene.ledger.answerers
        if not scored or scored.outcome == "self_harm":
            return Content.styled("Each valid question is put to every answerer.", "$muted")
        outcomes = {each.answerer: each.outcome for each in turns(scene.ledger, scored)}
        if (room := self.room // len(names) - 5) < 8:
            right = list(outcomes.values()).count("correct")
            return Content(f"{right} of the {len(outcomes)} that have answered got this one right.")
        signs = (marks.sign(outcomes.get(name)) + " " + safe.name(scene.label(name), room) for name in names)
        return Content("   ").join(signs)
