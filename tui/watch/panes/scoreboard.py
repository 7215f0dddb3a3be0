"""One game's score, and a strip of each match's rounds."""

from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.renderables.digits import DIGITS, DIGITS3X3_BOLD

from livingarena.engine.rules.ledger import Game, Match
from livingarena.engine.rules.types import MatchKey, RoundKey
from livingarena.engine.text import counted
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane

_BIG = 5
"""The height that the scoreboard needs to show the score in large digits."""


class Scoreboard(LinePane):
    @dataclass
    class Picked(Message):
        match: MatchKey

    def __init__(self) -> None:
        super().__init__("scoreboard", classes="")
        self._game: Game | None = None

    def show(self, scene: Scene, key: RoundKey | None) -> None:
        game = self._game = scene.ledger.games.get(key.game) if key else None
        playing = game and [scene.in_play(match) for match in game.matches]
        if self.changed(scene.stamp, key, playing):
            self.lines = []
            if game and key:
                self.lines = [
                    *self._score(scene, game),
                    *(self._strip(scene, match, key) for match in game.matches),
                ]
            self.redraw()

    def _score(self, scene: Scene, game: Game) -> list[Content]:
        big = self.size.height >= _BIG
        side, halves = (self.room - 3) // 2, []
        for at, name in enumerate((game.first, game.second)):
            figure = _big_digits(marks.points(game.tenths[at])) if big else [marks.points(game.tenths[at])]
            room = side - len(figure[0]) - 2
            words = [
                safe.name(scene.label(name), room - 1) if y == len(figure) // 2 else Content()
                for y in range(3)
            ]
            rows = [
                (safe.fit(word, room, right=not at), Content(row))
                for word, row in zip(words, figure, strict=False)
            ]
            halves.append(
                [
                    Content("  ").join(row[::-1] if at else row).stylize(f"bold {marks.SIDES[at]}")
                    for row in rows
                ]
            )
        colon = ("   ", " : ", "   ") if big else (" : ",)
        return [Content.assemble(*parts) for parts in zip(halves[0], colon, halves[1], strict=True)]

    def _strip(self, scene: Scene, match: Match, key: RoundKey) -> Content:
        """Returns a match's line: who asks, a sign for each round, and the count of each outcome."""
        here = match.key == key.match_key
        signs = min(2 * match.length - 1, self.room // 4)
        side = min((self.room - signs) // 2, self.room - signs - 34) - 2
        asker = safe.name(scene.label(match.asker), side - 8).stylize(marks.side_colour(match, asking=True))
        asks = f" {marks.verb_for(asker.plain, 'ask'):4}"
        vetoed = len(match.rounds) - match.hits - match.correct
        counts = Content.assemble(
            marks.sign("hit"),
            f" {counted(match.hits, 'hit'):7}",
            marks.sign("correct"),
            f" {match.correct} correct  ",
            marks.sign("self_harm"),
            f" {vetoed} vetoed",
        )
        return Content("  ").join(
            (
                safe.fit(Content.assemble(("▶ " if here else "", "$primary"), asker, asks), side, right=True),
                safe.fit(
                    marks.strip(match, scene.in_play(match), signs, marked=key.round if here else 0), signs
                ),
                counts.stylize_before("$muted") if match.rounds else Content(),
            )
        )

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if self._game and offset and (number := offset.y - len(self.lines) + 3) in (1, 2):
            self.post_message(self.Picked(MatchKey(self._game.number, number)))


def _big_digits(number: str) -> list[str]:
    rows = ["", "", ""]
    for digit in number:
        at = DIGITS.find(digit) * 3
        for y, part in enumerate("  ." if at < 0 else (row.ljust(3) for row in DIGITS3X3_BOLD[at : at + 3])):
            rows[y] += part
    return rows
