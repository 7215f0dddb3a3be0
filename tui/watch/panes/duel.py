"""The duel view of a round: the asker's and the answerer's cards side by side, and the result below."""

from collections.abc import Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from livingarena.engine.rules.ledger import Game
from livingarena.engine.rules.types import RoundKey
from livingarena.tui.shell.keys import SCROLL_KEYS
from livingarena.tui.watch import marks
from livingarena.tui.watch.panes.round_view import passage_lines
from livingarena.tui.watch.state import duel_text
from livingarena.tui.watch.state.duel_text import Banner
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import Passage, RoundOptions, RoundText
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import PAGE_KEYS, LinePane

_ROOMY = 16
"""The height from which a card shows the judges' reasons, and more lines of a long answer."""
_UNLABELLED = ("Question", "Answer", "")
_PINNED = ("Gold", "Output")


class Working(LinePane, can_focus=True):
    """The scrolling text in one player's panel of the duel view."""

    BINDINGS = [*SCROLL_KEYS, *PAGE_KEYS]

    def __init__(self, id: str) -> None:
        super().__init__(id, classes="")
        self._of: object = None
        self._tail = 0
        self._wrapped: dict[tuple[Passage, int], list[Content]] = {}

    def show(self, of: object, passages: Sequence[Passage], follow: bool) -> None:
        """Shows passages. With `follow`, the newest line stays in view until the user scrolls up.

        `of` identifies what is shown, and the scrolling starts again when it changes.
        """
        if not self.changed(of, passages):
            return
        fresh, self._of = of != self._of, of
        following = follow and (fresh or self.scroll_offset.y >= min(self._tail, self.max_scroll_y))
        wrapped, self._wrapped, self.lines = self._wrapped, {}, []
        for passage in passages:
            key = passage, max(self.room, 10)
            self._wrapped[key] = wrapped[key] if key in wrapped else _lines(*key)
            self.lines += [Content()] if self.lines and (passage.label or not passage.head) else []
            self.lines += self._wrapped[key]
        self.redraw()
        if fresh or following:
            self.scroll_to(y=len(self.lines) if following else 0, animate=False, force=True)
            self._tail = self.scroll_offset.y


def _lines(passage: Passage, width: int) -> list[Content]:
    label = [] if passage.label in _UNLABELLED else [Content.styled(passage.label, "$muted bold")]
    return [*label, *passage_lines(passage, width)]


class Card(Vertical):
    """One player's side of the duel: text that scrolls, above a few lines that stay in view."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.working, self._foot = Working(f"{id}-working"), LinePane(f"{id}-foot", classes="foot")
        self._titles: object = None

    def compose(self) -> ComposeResult:
        yield self.working
        yield self._foot

    def pin(self, title: Content, subtitle: Content, foot: list[Content]) -> None:
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = title, subtitle
        if len(foot) + 1 != len(self._foot.lines):
            self._foot.styles.height = len(foot) + 1
        self._foot.measure()
        self._foot.lines = [Content.styled("─" * self.size.width, "$line"), *foot]
        self._foot.redraw()


class Duel(Vertical):
    def __init__(self) -> None:
        super().__init__(id="duel")
        self.cards = Card("left"), Card("right")
        self._banner = LinePane("banner", classes="")

    def compose(self) -> ComposeResult:
        yield Horizontal(*self.cards)
        yield self._banner

    def show_round(self, scene: Scene, key: RoundKey, options: RoundOptions) -> None:
        width, roomy = self.cards[0].size.width, self.cards[0].size.height >= _ROOMY
        text = RoundText(scene, key, replace(options, roomy=roomy, votes_pinned=True))
        match = text.match
        asker, answerer = self.cards[::-1] if match and key.match == 2 else self.cards

        passages = [passage for passage in text.askers_part() if passage.label not in _PINNED]
        passages.sort(key=lambda passage: passage.label != "Question")
        # The card follows the text while the question is written, and then goes back to the question's start.
        begun = bool(text.question)
        writing = not begun or any(passage.arriving for passage in passages[:1])
        asker.working.show((key, "ask", begun, writing), passages, follow=writing)
        answerer.working.show((key, "answer"), list(text.answerers_part()), follow=text.step == "answering")

        entry = text.scored or text.imported
        if match is None or (entry and entry.dimension):
            place = safe.line(duel_text.dimension_name(scene, entry and entry.dimension), limit=40)
        elif not scene.arena.kind.has_points:
            place = Content(f"Round {key.round} of {match.length}")
        else:
            place = duel_text.worth(scene, match, key.round)
        modes = [word for word, on in (("raw", options.raw), ("playing along", options.play_along)) if on]
        titles = [
            safe.name(scene.label(name), width - 13) + f" {marks.verb_for(scene.label(name), role)}"
            for name, role in ((text.asker, "ask"), (text.answerer, "answer"))
        ]
        titles = [Content("Your question"), Content("The answers")] if text.imported else titles
        feet = duel_text.feet(scene, text, width, most=3 if roomy else 2)
        asker.pin(titles[0], place, feet.asker())
        answerer.pin(titles[1], Content(" · ".join(modes)), feet.answerer())
        self._announce(duel_text.round_banner(scene, text, self._banner.size.width))

    def show_summary(self, scene: Scene, game: Game, rematch_key: str) -> None:
        for card, asked, faced in zip(self.cards, game.matches, game.matches[::-1], strict=True):
            width = card.size.width
            card.working.show(asked.key, list(duel_text.hits_of(scene, asked)), follow=False)
            title = safe.name(scene.label(asked.asker), width - 4)
            card.pin(title, Content(), duel_text.summary_foot(scene, asked, faced, width))
        self._announce(duel_text.game_banner(scene, game, self._banner.size.width, rematch_key))

    def _announce(self, banner: Banner) -> None:
        self._banner.measure()
        self._banner.lines = [safe.centred(line, self._banner.room) for line in banner]
        self._banner.redraw()
