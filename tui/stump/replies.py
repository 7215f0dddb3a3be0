"""The pane that shows one system's reply to a typed question, with the keys by which a person grades it."""

from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from livingarena.engine.operations.stumping import Mark
from livingarena.engine.rules.facts import AnswerGiven
from livingarena.engine.rules.results import Word
from livingarena.engine.rules.types import NO_ANSWER_CAUSES
from livingarena.tui.shell.keys import bind, move_keys
from livingarena.tui.watch.panes.duel import Working
from livingarena.tui.watch.state.round_text import Passage
from livingarena.tui.widgets import safe

WORDS: dict[Word, tuple[str, str]] = {
    "right": ("✓ right", "$correct bold"),
    "declined": ("– declined", "$warning bold"),
    "wrong": ("✗ wrong", "$hit bold"),
    "no answer": ("✗ no answer", "$hit bold"),
    "undecided": ("? undecided", "$warning bold"),
}


class ReplyPane(Working):
    """A pane with one system's reply. Its bottom border shows the person's grade, or the final result."""

    BINDING_GROUP_TITLE = "A reply"
    BINDINGS = [
        bind("stump.right", "r", "Right", "Mark this reply right.", "mark('right')", show=True),
        bind("stump.declined", "d", "Declined", "Mark it as a refusal.", "mark('declined')", show=True),
        bind("stump.wrong", "w", "Wrong", "Mark this reply wrong.", "mark('wrong')", show=True),
        bind("stump.unmark", "u", "Unmark", "Take back the mark on this reply.", "mark(None)"),
        bind("stump.done", "enter", "Keep", "Put the question in the bank.", "screen.keep"),
        *move_keys(left="app.focus_previous", right="app.focus_next"),
    ]

    @dataclass
    class Marked(Message):
        pane: "ReplyPane"
        mark: Mark | None

    def __init__(self, number: int, system: str, label: str) -> None:
        super().__init__(f"reply-{number}")
        self.add_class("pane")
        self.system = system
        self.given: AnswerGiven | None = None
        self.note = "Its reply will show here."
        """What is shown while there is no reply."""
        self.word: Word | None = None
        """The person's grade of the reply, such as "right", or its result once the question is saved."""
        self.is_being_graded = False
        self._label = label

    @property
    def can_be_marked(self) -> bool:
        return bool(self.given and not self.given.no_answer)

    def draw(self) -> None:
        passage = Passage("", self.note, style="$muted italic", kind="plain")
        if self.given and self.given.no_answer:
            cause = f"No answer: it was {NO_ANSWER_CAUSES[self.given.no_answer]}. That is a miss."
            passage = Passage("", cause, style="$warning", kind="plain")
        elif self.given:
            passage = Passage("", self.given.text)
        result = Content.styled(*WORDS[self.word]) if self.word else Content()
        self.set_titles(
            safe.name(self._label, self.size.width - 2), "grading…" if self.is_being_graded else result
        )
        self.show(passage.text, [passage], follow=False)

    def on_resize(self) -> None:
        self.draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.can_be_marked if action == "mark" else True

    def action_mark(self, mark: Mark | None) -> None:
        self.post_message(self.Marked(self, mark))
