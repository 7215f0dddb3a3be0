"""One game's score, a strip of each match's rounds, and what a hit is now worth."""

from collections import Counter
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.renderables.digits import DIGITS, DIGITS3X3_BOLD

from livingarena.engine.ratings.elo import elo_change
from livingarena.engine.rules.ledger import Game, Match
from livingarena.engine.rules.points import POINT, bonus_rounds, hit_worth
from livingarena.engine.rules.types import MatchKey, RoundKey
from livingarena.engine.subjects.paper import PAPER
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane

_BIG = 6
"""Lines that the score in large figures needs."""


class Scoreboard(LinePane):
    @dataclass
    class Picked(Message):
        match: MatchKey

    def __init__(self) -> None:
        super().__init__("scoreboard")
        self._game: Game | None = None

    def show(self, scene: Scene, key: RoundKey | None) -> None:
        game = self._game = scene.ledger.games.get(key.game) if key else None
        playing = game and [scene.in_play(match) for match in game.matches]
        if not self.changed(scene.stamp, key, playing):
            return None
        if not (game and key):
            empty = Content.styled("No round has been scored.", "$muted")
            self.lines = [Content(), safe.centred(empty, self.room)]
            self.set_titles("Game")
            return self.redraw()
        match = scene.ledger.match(key)
        big = self.size.height >= _BIG
        strips = [self._strip(scene, each, key, named=not big) for each in game.matches]
        last = _result(scene, game) if game.finished else self._worth(scene, game, match)
        self.lines = [*(self._score(scene, game) if big else ()), *strips, safe.centred(last, self.room)]
        title = Content(f"Game {game.number}" + (" · self-play" if game.self_play else ""))
        if not big:
            first, second = (
                safe.name(scene.label(name), (self.room - 34) // 2) for name in (game.first, game.second)
            )
            score = Content.styled(" {} : {} ".format(*map(marks.points, game.tenths)), "bold")
            title += " · " + (first + score + second).stylize("$foreground")
        self.set_titles(title)
        return self.redraw()

    def _score(self, scene: Scene, game: Game) -> list[Content]:
        figures = [_big_digits(marks.points(each)) for each in game.tenths]
        side = (self.room - 3) // 2
        halves = []
        for at, name in enumerate((game.first, game.second)):
            room = side - len(figures[at][0]) - 3
            words = (Content(), safe.name(scene.label(name), room).stylize("bold"), Content())
            colour = "$primary" if game.tenths[at] > game.tenths[1 - at] else "$foreground"
            rows = [
                (safe.fit(each, room + 1, right=at == 0), Content.styled(row, colour))
                for each, row in zip(words, figures[at], strict=True)
            ]
            halves.append([Content("  ").join(reversed(row) if at else row) for row in rows])
        colon = ("   ", " : ", "   ")
        return [Content.assemble(*each) for each in zip(halves[0], colon, halves[1], strict=True)]

    def _strip(self, scene: Scene, match: Match, key: RoundKey, named: bool) -> Content:
        """Each player's points are on its own side, under the game's score."""
        here, first = match.key == key[:2], match.key.match == 1
        signs = min(2 * match.length - 1, self.room // 2)
        side = (self.room - signs) // 2 - 7
        asks = safe.name(scene.label(match.asker), side - 7) + " asks" if named else Content("asks")
        if here:
            arrow = Content.styled("▶ " if first else " ◀", "$primary")
            asks = arrow + asks if first else asks + arrow
        tenths = (match.asker_tenths, match.answerer_tenths)
        left, right = map(marks.points, tenths if first else reversed(tenths))
        style = "" if here else "$muted"
        return Content.assemble(
            (safe.fit(asks if first else Content(), side, right=True) + f"{left:>5}  ").stylize_before(style),
            safe.fit(marks.strip(match, scene.in_play(match), signs, marked=key.round if here else 0), signs),
            (f"  {right:<5}" + (Content() if first else asks)).stylize_before(style),
        )

    def _worth(self, scene: Scene, game: Game, match: Match) -> Content:
        if match.finished:
            other = game.matches[2 - match.key.match]
            return safe.line(f"⇄ The sides swap: {scene.label(other.asker)} asks", "$accent bold")
        if match.unfinished and not scene.in_play(match):
            return Content.styled("This match was left unfinished, so the game is not rated.", "$warning")
        if len(match.rounds) + 1 in bonus_rounds(match.length):
            return Content.assemble(("BONUS", "$bonus bold"), "  a hit in any dimension is worth 1")
        hits = Counter(each.dimension for each in match.rounds if each.outcome == "hit")
        line = Content.styled("A hit is worth", "$muted")
        subject = scene.ledger.subject
        if subject.names != PAPER.names:
            less = (
                f", or {hit_worth(n, False) / POINT:g} in {name}" for name, n in hits.most_common() if n > 1
            )
            return line + safe.line(f"1{''.join(less)}", "bold").pad_left(1)
        for each in subject.dimensions:
            worth = hit_worth(hits[each.name], bonus=False)
            name = f"{each.name} {each.short_title}" if self.room >= 108 else each.name
            style = "$warning bold" if worth < POINT else "bold"
            line += Content.assemble((f"  {name} ", "$muted"), (f"{worth / POINT:.1f}", style))
        return line

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if self._game and offset and (number := offset.y - len(self.lines) + 4) in (1, 2):
            self.post_message(self.Picked(MatchKey(self._game.number, number)))


def _big_digits(number: str) -> list[str]:
    rows = ["", "", ""]
    for each in number:
        at = DIGITS.find(each) * 3
        for y, part in enumerate("  ." if at < 0 else (row.ljust(3) for row in DIGITS3X3_BOLD[at : at + 3])):
            rows[y] += part
    return rows


def _result(scene: Scene, game: Game) -> Content:
    winner = game.second if game.score == 0 else game.first
    if (change := elo_change(scene.ledger, game.number)) is None:
        return Content.styled("Self-play is not rated.", "$muted")
    if game.score == 0.5:
        words = Content.styled("A draw", "bold")
    else:
        words = (safe.name(scene.label(winner), 34) + " wins").stylize("bold $success")
    return words + Content.assemble(("  Elo ", "$muted"), f"{change:+z.1f} : {-change:+z.1f}")
