"""The round feed: one line a round, made only when it comes into view."""

from collections.abc import Hashable

from textual import events
from textual.content import Content

from livingarena.engine.rules.points import bonus_rounds
from livingarena.engine.rules.probe import turns
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reviews import round_name
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch import marks, prose
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import RoundOptions, RoundText
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import ListPane, footnotes

_MOST_SIGNS = 8
"""A probe with no more answerers shows how each did."""


class RoundList(ListPane):
    BINDING_GROUP_TITLE = "Rounds"
    BINDINGS = [bind("feed.open", "enter", "Open", "Give this round the whole screen.", show=True)]

    def __init__(self) -> None:
        super().__init__("feed")
        self.always_marked = True
        self.keys: list[RoundKey] = []
        self.picked: RoundKey | None = None
        """The round that the user has picked."""
        self._scene: Scene | None = None
        self._shape = (0, 0, 0)

    @property
    def key(self) -> RoundKey | None:
        return self.keys[self.cursor] if self.keys else None

    def show(self, scene: Scene, keys: list[RoundKey], at: RoundKey | None, reveal: bool, empty: str) -> None:
        """`keys` must be a new list whenever they change."""
        self._scene = scene
        moved = at != self.key
        if keys is not self.keys or moved:
            self.keys, self.count = keys, len(keys)
            self.always_marked = at in keys
            if at and self.always_marked:
                self.cursor = keys.index(at)
        resized = self.changed()
        names = max((len(scene.label(name)) for name in scene.ledger.players), default=0)
        names = min(names, (self.room - 44) // 4) if self.room >= 100 else 0
        dimensions = max(5, min(self.room // 6, max(map(len, scene.ledger.subject.names), default=0)))
        self._shape = (
            names,
            len(f"{len(scene.ledger.games)}.{len(scene.ledger.brought)}.{scene.ledger.length}"),
            dimensions,
        )
        self.lines = [] if keys else footnotes([safe.line(empty, "$muted")], self.room)
        if self.size.height < 3:
            del self.lines[:1]
        self.redraw()
        if reveal or resized or moved:
            self.reveal()

    def row_stamp(self, index: int) -> Hashable | None:
        scored = self._scene and self._scene.ledger.round(self.keys[index])
        if not (self._scene and scored):
            return None
        outcomes = tuple((each.outcome, not each.review) for each in turns(self._scene.ledger, scored))
        return scored.key, scored.outcome, outcomes, scored.asker_tenths, self._shape

    def row(self, index: int) -> Content:
        scene, key = self._scene, self.keys[index]
        assert scene
        names, digits, dimensions = self._shape
        round_text, match = RoundText(scene, key, RoundOptions()), scene.ledger.match(key)
        scored, attempt, step = round_text.scored, round_text.attempt, round_text.step
        seats, probe = len(scene.arena.judges), scene.arena.is_probe
        cells = [safe.fit(Content.styled(round_name(key), "$muted"), digits)]
        if names and scene.ledger.games:
            cells.append(marks.sides(match, scene.label, names) + " ")
        bonus = key.round in bonus_rounds(match.length) and not probe
        kind = ("BONUS", "$bonus bold") if bonus else ((scored and scored.dimension) or "", "$muted")
        state = Content.styled(f"▸ {step}", "$primary")
        if scored:
            state = Content() if scored.brought and not scored.review else marks.outcome(scored, probe)
        every = turns(scene.ledger, scored) if scored else []
        cells += (
            safe.fit(safe.line(*kind), dimensions),
            marks.panel(attempt.panel("validate"), seats, step == "validating"),
            marks.panel(attempt.panel("grade", match.answerer), seats, step == "grading"),
            safe.fit(state, 0 if not scene.ledger.games else 12 if probe else 15),
        )
        if 0 < len(probe_names := scene.ledger.answerers) <= _MOST_SIGNS:
            outcomes = {each.answerer: each.outcome for each in every if each.outcome != "self_harm"}
            cells.append(Content().join(marks.sign(outcomes.get(name)) for name in probe_names))
        if scored and scored.no_answer:
            cells.append(Content.styled(f"no answer ({scored.no_answer.replace('_', ' ')})", "$warning"))
        if any(each and each.review for each in (scored, *every)):
            cells.append(Content.styled(marks.REVIEWED, "$accent bold"))
        if round_text.set_aside:
            cells.append(Content.styled("↻", "$warning"))
        return Content(" ").join((*cells, prose.first_line(round_text.question)))

    def action_move(self, by: int) -> None:
        super().action_move(by)
        self.picked = self.key

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.picked = self.key
