"""The pane that shows the open round in full."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from textual.content import Content

from livingarena.engine.rules.points import bonus_rounds
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reviews import question_name, round_name
from livingarena.engine.text import one_line
from livingarena.tui.shell.keys import SCROLL_KEYS
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import Passage, RoundOptions, RoundText
from livingarena.tui.widgets import prose, safe
from livingarena.tui.widgets.lines import PAGE_KEYS, LinePane

_GUTTER = 11
_WIDEST = 120
_ROOMY = 28
_MAIN = ("Question", "Gold", "Answer", "Result", "Review", "Also")
_BLANK_LINE_BEFORE = ("Question", "Judges", "Answer", "Grades", "Result", "Also")


class RoundView(LinePane, can_focus=True):
    BINDINGS = [*SCROLL_KEYS, *PAGE_KEYS]

    def __init__(self) -> None:
        super().__init__("round")
        self._shown: tuple[RoundKey | None, str] = (None, "")
        self._tail: int | None = None
        """The line that the pane last scrolled to by itself, while it keeps the end of a round in view."""
        self._wrapped: dict[tuple[Passage, int, str], list[Content]] = {}

    @property
    def _roomy(self) -> bool:
        return self.size.height >= _ROOMY or self.screen.has_class("-enlarged")

    def show(self, scene: Scene, key: RoundKey | None, options: RoundOptions) -> None:
        round_text = key and RoundText(scene, key, replace(options, roomy=self._roomy))
        passages = list(round_text.passages()) if round_text else []
        if not self.changed(key, passages, round_text and (round_text.step, round_text.scored), options):
            return None
        fresh, self._shown = (key, options.search_text) != self._shown, (key, options.search_text)
        # A round in play keeps its newest line in view, for as long as the user does not scroll up.
        if fresh:
            self._tail = 0 if round_text and not round_text.scored else None
        tailing = self._tail is not None and self.scroll_offset.y >= min(self._tail, self.max_scroll_y)
        self._lay_out(passages, options.search_text)
        self.redraw()
        if fresh or tailing:
            top = len(self.lines) if tailing else self._first_found(options.search_text)
            self.scroll_to(y=top, animate=False, force=True)
        if tailing:
            self._tail = self.scroll_offset.y
        if not (key and round_text):
            return self.set_titles("Round")
        match, scored = round_text.match, round_text.scored
        if match is None:
            question = round_text.imported
            about = f"{question and question.dimension}{' · struck' if round_text.strike else ''}"
            name = question_name(question) if question else round_name(key)
            return self.set_titles(safe.line(f"Question {name}", limit=60), safe.line(about, limit=60))
        title = Content(f"Round {key.round} of {match.length}")
        if key.round in bonus_rounds(match.length) and scene.arena.kind.has_points:
            title += Content.styled(" BONUS", "$bonus bold")
        room = (self.room - title.cell_length - 13) // 2
        asker, answerer = (safe.name(scene.label(player), room) for player in (match.asker, match.answerer))
        title += " · " + asker + " asks " + answerer
        modes = [word for word, on in (("raw", options.raw), ("playing along", options.play_along)) if on]
        if scored and scored.dimension:
            modes.append(one_line(scene.ledger.subject[scored.dimension].heading, 40))
        if scored and scored.review:
            modes.append(f"{marks.REVIEWED} reviewed")
        state = marks.outcome(scored, scene.ledger) if scored else Content.styled(round_text.step, "$primary")
        return self.set_titles(title, Content("".join(f"{mode} · " for mode in modes)) + state)

    def _first_found(self, search_text: str) -> int:
        """Returns the scroll position at which the first line that holds the text is in view."""
        wanted = search_text.casefold()
        at = next((at for at, line in enumerate(self.lines) if wanted in line.plain[_GUTTER:].casefold()), 0)
        return 0 if at < self.size.height else at - self.size.height // 2

    def _lay_out(self, passages: list[Passage], search_text: str) -> None:
        width = min(self.room - _GUTTER - 1, _WIDEST)
        wrapped, self._wrapped, self.lines = self._wrapped, {}, []
        for passage in passages:
            key = (passage, max(width, 10), search_text)
            self._wrapped[key] = wrapped[key] if key in wrapped else list(_lines(*key))
            if passage.label in _BLANK_LINE_BEFORE and self.lines and self.size.height >= _ROOMY:
                self.lines.append(Content())
            self.lines += self._wrapped[key]


def _lines(passage: Passage, width: int, search_text: str) -> Iterator[Content]:
    label = Content.styled(f" {passage.label}", "bold $primary" if passage.label in _MAIN else "$muted")
    for line in passage_lines(passage, width):
        if search_text:
            line = line.highlight_regex(re.compile(re.escape(search_text), re.IGNORECASE), style="reverse")
        yield safe.fit(label, _GUTTER) + line
        label = Content()


def _head(head: Content, width: int) -> Iterator[Content]:
    """Wraps a passage's heading, at a double space if possible, so that a vote stays with its judge."""
    while head.cell_length > width and (at := head.truncate(width + 2).plain.rfind("  ")) > 0:
        yield head[:at]
        head = head[at + 2 :]
    yield from head.wrap(width)


def passage_lines(passage: Passage, width: int) -> Iterator[Content]:
    """Yields a passage's heading and text, wrapped to a width and cut to the passage's `max_lines`."""
    if passage.head:
        yield from _head(passage.head, width)
    indent = "  " if passage.head and passage.style else ""
    width -= len(indent)
    text, most = passage.text, passage.max_lines
    if most:
        enough = 2 * most * width
        text = text.strip()[-enough:] if passage.arriving else text.strip()[:enough]
    lines = prose.lines(text, passage.kind, width - 1)
    if most is None:
        shown = list(lines)
    elif passage.arriving:
        shown = [line for line in lines if line][-most:]
    else:
        shown = list(islice(filter(None, lines), most + 1))
        if len(shown) > most or len(text) < len(passage.text.strip()):
            shown = shown[:most]
            shown[-1:] = [line.rstrip() + "…" for line in shown[-1:]]
    if passage.arriving and shown:
        shown[-1] += Content.styled("▌", "$primary")
    for line in shown:
        yield indent + (line.stylize_before(passage.style) if passage.style else line)
