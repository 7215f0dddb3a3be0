"""The round list, which has one line for each round. A line is made only when it comes into view."""

from collections.abc import Hashable

from textual import events
from textual.content import Content

from livingarena.engine.rules.listing import entry_at, review_of, turns
from livingarena.engine.rules.points import bonus_rounds
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reviews import round_name
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.duel_text import dimension_name
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import RoundOptions, RoundText
from livingarena.tui.widgets import prose, safe
from livingarena.tui.widgets.lines import ListPane, footnotes

_MOST_SIGNS = 8
"""The most answerers for which a probe's list shows a sign for each one's result."""


class RoundList(ListPane):
    BINDING_GROUP_TITLE = "The list"
    BINDINGS = [bind("feed.open", "enter", "Open", "Read this question in full.", show=True)]

    def __init__(self) -> None:
        super().__init__("feed")
        self.always_marked = True
        self.keys: list[RoundKey] = []
        self.picked: RoundKey | None = None
        """The round that the user has picked."""
        self._scene: Scene | None = None
        self._shape: tuple[tuple[str, int], ...] = ()
        self.heading = Content()

    @property
    def key(self) -> RoundKey | None:
        return self.keys[self.cursor] if self.keys else None

    def show(self, scene: Scene, keys: list[RoundKey], at: RoundKey | None, reveal: bool, empty: str) -> None:
        """Lists the rounds. `keys` must be a new list object whenever its content changes."""
        self._scene = scene
        moved = at != self.key
        if keys is not self.keys or moved:
            self.keys, self.count = keys, len(keys)
            self.always_marked = at in keys
            if at and self.always_marked:
                self.cursor = keys.index(at)
        resized = self.changed()
        if (widths := self._widths(scene)) != self._shape:
            self._shape = widths
            headings = {} if scene.ledger.games else {"Round": "#"}
            self.heading = Content.styled(
                " " + " ".join(f"{headings.get(title, title):{n}}" for title, n in widths) + " Question",
                "$muted",
            )
        self.lines = [] if keys else footnotes([safe.line(empty, "$muted")], self.room)
        if self.size.height < 4:
            del self.lines[:1]
        self.redraw()
        if reveal or resized or moved:
            self.reveal()

    def _widths(self, scene: Scene) -> tuple[tuple[str, int], ...]:
        """Returns the title and width of each column that fits before the question."""
        ledger, seats = scene.ledger, len(scene.arena.judges)
        longest = max((len(scene.label(name)) for name in ledger.players), default=0)
        names = min(longest, max(14, self.room // 7))
        named = [dimension_name(scene, name) for name in ledger.subject.names[:100]]
        widths = {
            "Round": max(
                5, len(f"{len(ledger.games)}.{self.keys[-1].match if self.keys else 0}.{ledger.length}")
            ),
            "Asker": max(5, names) if ledger.games and self.room >= 110 else 0,
            "Dimension": max(9, min(self.room // 7, max(map(len, named), default=0))),
            **dict.fromkeys(
                ("Valid", "Grade"), max(5, seats) if seats and ledger.games and self.room >= 76 else 0
            ),
            "Result": 18 + names if ledger.games else 0,
            "Answers": max(7, len(ledger.answerers)) if 0 < len(ledger.answerers) <= _MOST_SIGNS else 0,
        }
        return tuple((title, width) for title, width in widths.items() if width)

    def row_stamp(self, index: int) -> Hashable | None:
        key = self.keys[index]
        if not (self._scene and (entry := entry_at(ledger := self._scene.ledger, key))):
            return None
        outcomes = tuple((turn.outcome, not turn.review) for turn in turns(ledger, key))
        scored, review = ledger.round(key), review_of(ledger, entry)
        return key, scored and scored.asker_tenths, review and review.ruling, outcomes, self._shape

    def row(self, index: int) -> Content:
        scene, key = self._scene, self.keys[index]
        assert scene
        widths = dict(self._shape)
        round_text = RoundText(scene, key, RoundOptions())
        scored, attempt, step = round_text.scored, round_text.attempt, round_text.step
        seats, probe = len(scene.arena.judges), scene.arena.is_probe
        entry, match = scored or round_text.imported, round_text.match
        result = Content() if entry else Content.styled(f"▸ {step}", "$primary")
        if round_text.strike:
            result = marks.sign("self_harm") + Content.styled(" struck", "$muted")
        elif scored:
            outcome = safe.fit(marks.outcome(scored, scene.ledger), 12 if probe else 10)
            result = outcome + marks.award(scored, scene.label, probe, widths.get("Result", 0) - len(outcome))
        every = turns(scene.ledger, key) if entry else []
        outcomes = {turn.answerer: turn.outcome for turn in every if turn.outcome != "self_harm"}
        by_title = {
            "Round": Content.styled(round_name(key), "$muted"),
            "Asker": safe.name(scene.label(round_text.asker), widths.get("Asker", 0)),
            "Dimension": safe.line(dimension_name(scene, entry.dimension if entry else None), "$muted"),
            "Valid": marks.panel(attempt.panel("validate"), seats, step == "validating"),
            "Grade": marks.panel(attempt.panel("grade", round_text.answerer), seats, step == "grading"),
            "Result": result,
            "Answers": Content().join(marks.sign(outcomes.get(name)) for name in scene.ledger.answerers),
        }
        cells = [safe.fit(by_title[title], width) for title, width in self._shape]
        if match and key.round in bonus_rounds(match.length) and not probe:
            cells.append(Content.styled("BONUS", "$bonus bold"))
        if scored and scored.no_answer:
            cells.append(Content.styled(f"no answer ({scored.no_answer.replace('_', ' ')})", "$warning"))
        if round_text.strike or (scored and scored.review) or any(turn.review for turn in every):
            cells.append(Content.styled(marks.REVIEWED, "$accent bold"))
        if round_text.set_aside:
            cells.append(Content.styled("↻", "$warning"))
        return Content(" ").join((*cells, prose.first_line(round_text.question)))

    def action_move(self, by: int) -> None:
        super().action_move(by)
        self.picked = self.key

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.picked = self.key
