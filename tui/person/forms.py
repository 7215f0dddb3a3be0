"""The two forms of a person's game: for writing a question, and for answering one."""

from textual.app import ComposeResult
from textual.containers import Vertical

from livingarena.engine.providers.person import as_askers_reply
from livingarena.engine.rules.types import Purpose
from livingarena.tui.watch.panes.duel import Working
from livingarena.tui.widgets.editor import Editor

_OPTIONAL = "verification"


class Form(Vertical):
    """A form for one turn. Each field's id is the name of that part of the reply."""

    purpose: Purpose
    editors: list[Editor]

    @property
    def typed(self) -> dict[str, str]:
        return {str(editor.id): editor.text for editor in self.editors}

    @property
    def missing(self) -> Editor | None:
        """The first field that must be filled and is not."""
        needed = (editor for editor in self.editors if editor.id != _OPTIONAL)
        return next((editor for editor in needed if not editor.text.strip()), None)

    def fill(self, typed: dict[str, str]) -> None:
        for editor in self.editors:
            editor.put(typed.get(str(editor.id), ""))

    def reply(self) -> str:
        """Returns what was typed, in the format in which a model would reply."""
        raise NotImplementedError


class AskingForm(Form):
    purpose = "ask"

    def __init__(self, judged: bool) -> None:
        super().__init__(id="asking")
        if judged:
            hint = "It must stand alone, and have one answer that the judges can check."
            self.editors = [
                Editor("question", "Your question", hint, lines=True),
                Editor("answer", "Gold answer", "Your opponent does not see it."),
                Editor(_OPTIONAL, "Why that is right", "Optional. It helps the judges to confirm it."),
            ]
        else:
            hint = 'A Python program that prints one line, such as: print("level"[::-2] * 2)'
            self.editors = [
                Editor("program", "Your program", hint, lines=True, code=True),
                Editor("answer", "The line that it prints", "If you are wrong, you lose a point."),
            ]

    def compose(self) -> ComposeResult:
        yield from self.editors

    def reply(self) -> str:
        return as_askers_reply(self.typed)


class AnsweringForm(Form):
    purpose = "answer"

    def __init__(self, judged: bool) -> None:
        super().__init__(id="answering")
        self._judged = judged
        self.question = Working("asked")
        self.question.add_class("pane")
        hint = "The judges compare it with the gold answer." if judged else "Case and spacing count."
        self.editors = [Editor("reply", "Your answer" if judged else "The line that it prints", hint)]

    def compose(self) -> ComposeResult:
        yield self.question
        yield from self.editors

    def reply(self) -> str:
        text = self.editors[0].text.strip()
        # A program's line is marked as final, so that it is compared just as it was typed.
        return text if self._judged else f"Final answer: {text}"
