"""The screen on which a person grades random answers without seeing their grades."""

import asyncio
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from livingarena.engine.analysis.agreement import Agreement
from livingarena.engine.analysis.wording import listed
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.blind_review import (
    UNCHANGED,
    BlindAnswer,
    draw_answers,
    read_agreement,
    save_label,
)
from livingarena.tui.shell.keys import SCROLL_KEYS, bind
from livingarena.tui.widgets import prose, safe
from livingarena.tui.widgets.dialogs import Ask
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.lines import PAGE_KEYS, LinePane
from livingarena.tui.widgets.page import Page, flow

_USUAL_COUNT = "30"
_WIDEST = 110
_MOST_NAMED = 20
_ABOUT = (
    "You grade random answers without seeing their grades, or who gave them. Then you see how often the "
    "judges agree with you. How many answers? With 0, you only see the result so far."
)


async def start_blind_review(page: Page, path: Path) -> None:
    """Asks how many answers to review, and opens the screen."""
    count = _count(await page.ask(Ask("Blind review", _ABOUT, _USUAL_COUNT, "Start", check=_count)))
    page.app.push_screen(BlindReviewScreen(path, await asyncio.to_thread(draw_answers, path, count)))


def _count(typed: str) -> int:
    if not (typed.isdecimal() and len(typed) < 10):
        raise ArenaError("That is not a number of answers.", f"Type one such as {_USUAL_COUNT}.")
    return int(typed)


class BlindText(LinePane, can_focus=True):
    """A scrolling pane of texts, each under its heading."""

    BINDINGS = [*SCROLL_KEYS, *PAGE_KEYS]

    def __init__(self) -> None:
        super().__init__("blind-text")
        self._sections: dict[str, str] = {}

    def show(self, title: str, sections: dict[str, str]) -> None:
        self._sections = sections
        self.set_titles(title)
        self.on_resize()
        self.scroll_to(y=0, animate=False, force=True)

    def on_resize(self) -> None:
        self.measure()
        self.lines, width = [], max(20, min(self.room - 2, _WIDEST))
        for heading, text in self._sections.items():
            self.lines.append(" " + safe.line(heading, "bold $primary"))
            self.lines += [*(" " + line for line in prose.lines(text, "prose", width)), Content()]
        self.redraw()


class BlindReviewScreen(Page):
    AUTO_FOCUS = "BlindText"
    BINDING_GROUP_TITLE = "Blind review"
    BINDINGS = [
        bind("blind.right", "y", "Right", "Label the answer as right.", "label(True)", show=True),
        bind("blind.wrong", "n", "Wrong", "Label the answer as wrong.", "label(False)", show=True),
        bind("blind.skip", "s", "Skip", "Go on without a label.", show=True),
        bind("blind.previous", "u", "Previous", "Go back one answer, to change its label.", show=True),
        bind("blind.finish", "f", "Finish", "Stop here, and see how the judges agree.", show=True),
    ]
    HELP = f"Each label is saved at once, and a later review goes on with other answers. {UNCHANGED}"

    def __init__(self, path: Path, answers: list[BlindAnswer]) -> None:
        super().__init__()
        self._path, self._answers, self._at = path, answers, 0
        self._text = BlindText()

    def compose(self) -> ComposeResult:
        yield TitleBar("Blind review", self._path.stem)
        yield self._text
        yield KeyBar()

    def on_mount(self) -> None:
        self._go_to(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Once the result is shown, a changed label would no longer be blind.
        is_open = self._at < len(self._answers)
        if action == "previous":
            return is_open and self._at > 0
        return is_open or action not in ("label", "skip", "finish")

    def action_label(self, correct: bool) -> None:
        try:
            save_label(self._path, self._answers[self._at], correct)
        except ArenaError as error:
            self.shell.show_error(error)
        else:
            self._go_to(self._at + 1)

    def action_skip(self) -> None:
        self._go_to(self._at + 1)

    def action_previous(self) -> None:
        self._go_to(self._at - 1)

    def action_finish(self) -> None:
        self._go_to(len(self._answers))

    def _go_to(self, at: int) -> None:
        self._at = at
        self.refresh_bindings()
        if at < len(self._answers):
            answer = self._answers[at]
            texts = {"Question": answer.question, "Gold answer": answer.gold, "Answer": answer.response}
            self._text.show(f"Answer {at + 1} of {len(self._answers)}: is it right?", texts)
        else:
            self._text.show("Working it out…", {})
            self._show_agreement()

    @flow
    async def _show_agreement(self) -> None:
        self._text.show("Result", _sections(await asyncio.to_thread(read_agreement, self._path)))


def _sections(found: Agreement) -> dict[str, str]:
    sections = {"Do the judges agree with you?": "\n\n".join(found.sentences)}
    if found.disagreements:
        sections["Questions on which you differ"] = listed(found.disagreements, _MOST_NAMED)
    return sections | ({"Your labels": UNCHANGED} if found.labelled else {})
