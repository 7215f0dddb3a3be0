"""The Matches tab, which lists every match with those in play first. Any of them can be followed."""

from collections.abc import Hashable

from textual.content import Content

from livingarena.engine.rules.ledger import Match
from livingarena.engine.rules.types import RoundKey
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import ListPane


class Matches(ListPane):
    BINDING_GROUP_TITLE = "Matches"
    BINDINGS = [bind("matches.follow", "enter", "Follow", "Watch this match.", "open", show=True)]

    def __init__(self) -> None:
        super().__init__("matches")
        self.matches: list[Match] = []
        self._scene: Scene | None = None
        self._open: RoundKey | None = None
        self._names = 0
        self._shape: Hashable = None

    def show(self, scene: Scene, open: RoundKey | None) -> None:
        stamp = (scene.stamp, open and open.match_key, len(scene.session_feed.begun), scene.live)
        if not self.changed(stamp, throttle=scene.self_updating):
            return
        self._scene, self._open = scene, open
        picked = self.matches[self.cursor].key if self.matches and self.has_focus else None
        groups: dict[str, list[Match]] = {"in play": [], "unfinished": [], "done": [], "to come": []}
        for match in scene.ledger.matches():
            groups[_group(match, scene.in_play(match))].append(match)
        groups["done"].sort(key=lambda match: -match.rounds[-1].seq)
        self.matches = [match for group in groups.values() for match in group]
        self.count = len(self.matches)
        if picked:
            # The cursor stays with its match, but does not follow one out of play when it finishes.
            near = groups["in play"] if self.cursor < len(groups["in play"]) else self.matches
            self.cursor = next((at for at, match in enumerate(near) if match.key == picked), self.cursor)
        labels = map(scene.label, scene.ledger.players)
        self._names = max((safe.line(label).cell_length for label in labels), default=0)
        self._shape = (self.room, len(scene.ledger.games), len(scene.ledger.reviews))
        self.set_titles(
            "Matches", " · ".join(f"{len(members):,} {word}" for word, members in groups.items() if members)
        )
        self.redraw()

    def row_stamp(self, index: int) -> Hashable | None:
        match = self.matches[index]
        state = (len(match.rounds), len(match.stalls), self._scene and self._scene.in_play(match))
        here = self._open is not None and self._open.match_key == match.key
        return match.key, state, here, self._shape

    def row(self, index: int) -> Content:
        scene, match = self._scene, self.matches[index]
        assert scene
        wide, playing = self.room >= 70, scene.in_play(match)
        digits = len(str(len(scene.ledger.games))) + 2
        signs = min(2 * match.length - 1, self.room // 3) if self.room >= 96 else min(match.length, 10)
        names = min(self._names, (self.room - signs - digits - (32 if wide else 7)) // 2)
        sides = marks.sides(match, scene.label, names)
        here = self._open is not None and self._open.match_key == match.key
        cells = [
            Content.styled("▶" if here else " ", "$primary")
            + safe.fit(Content.styled("{}.{}".format(*match.key), "$muted"), digits, right=True),
            sides if playing or match.rounds else sides.stylize("$muted"),
            safe.fit(marks.strip(match, playing, signs, bonuses=scene.arena.kind.has_points), signs),
        ]
        if wide:
            score = f"{marks.points(match.asker_tenths):>4} : {marks.points(match.answerer_tenths):<4}"
            if scene.arena.is_probe:
                score = f"{match.correct:>2}/{match.correct + match.hits:<2} right"
            cells += Content(score if match.rounds else " " * len(score)), _state(match, playing)
        return Content("  " if wide else " ").join(cells)

    def row_clicked(self, x: int, twice: bool) -> None:
        self.action_open()


def _group(match: Match, playing: bool) -> str:
    if match.finished:
        return "done"
    if playing:
        return "in play"
    return "unfinished" if match.rounds or match.stalls else "to come"


def _state(match: Match, playing: bool) -> Content:
    if playing:
        return Content.styled(f"round {len(match.rounds) + 1}", "$primary")
    if (group := _group(match, playing)) == "unfinished":
        return safe.line(f"unfinished {match.unfinished or ''}", "$warning")
    return Content.styled(group, "$muted")
