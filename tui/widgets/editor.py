"""A text field with undo, for questions and answers."""

from textual import events
from textual.message import Message
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

from livingarena.engine.text import printable, storable

LONGEST_TEXT = 10_000
_INDENT = "    "


class Editor(TextArea):
    DEFAULT_CSS = """
    Editor, Editor:focus {
        padding: 0 1;
        background-tint: transparent;

        & > .text-area--placeholder {
            color: $muted;
            text-style: italic;
        }
    }
    """

    class Entered(Message):
        """Enter was pressed in a field that takes no line breaks from the keyboard."""

        def __init__(self, editor: "Editor") -> None:
            super().__init__()
            self.editor = editor

    def __init__(self, id: str, title: str, hint: str, lines: bool = False, code: bool = False) -> None:
        """Makes an empty field.

        With `lines`, Enter starts a new line. With `code` too, that line is indented like Python.
        """
        super().__init__(id=id, classes="pane", placeholder=hint, highlight_cursor_line=False)
        self.border_title = title
        self.cursor_blink = False
        self._takes_lines = lines
        self._is_code = code

    def put(self, text: str) -> None:
        """Replaces the text, and leaves the cursor at its end."""
        self.load_text(_typeable(text[:LONGEST_TEXT]))
        self.move_cursor(self.document.end)

    def edit(self, edit: Edit) -> EditResult:
        """Applies any change, including a paste, without control codes and within the length limit."""
        replaced = self.get_text_range(edit.from_location, edit.to_location)
        if len(self.text) - len(replaced) + len(edit.text) > LONGEST_TEXT:
            self.notify(f"A field holds up to {LONGEST_TEXT:,} characters.", severity="warning")
            edit.text = replaced
        edit.text = _typeable(edit.text)
        return super().edit(edit)

    def on_key(self, event: events.Key) -> None:
        if event.key != "enter":
            return
        event.stop()
        event.prevent_default()
        if not self._takes_lines:
            self.post_message(self.Entered(self))
            return
        row, column = self.cursor_location
        before = self.document[row][:column] if self._is_code else ""
        indent = before.removesuffix(before.lstrip()) + (_INDENT if before.rstrip().endswith(":") else "")
        self.replace(f"\n{indent}", *self.selection, maintain_selection_offset=False)


def _typeable(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return printable(storable(text), len(text) + 1)
