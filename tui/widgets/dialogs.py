"""Small dialogs: confirm, ask for text, choose, and show an error. All their text is shown as plain text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.text import one_line
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.base_screen import BaseScreen
from livingarena.tui.widgets.menu import Menu

_T = TypeVar("_T")


class Dialog(ModalScreen[_T | None], BaseScreen[_T | None]):
    """A titled box with buttons. Its result is None if the user cancels it."""

    CANCEL = "Cancel (esc)"
    BINDINGS = [
        bind("dialog.cancel", "escape,ctrl+c", "Cancel", "Close this and change nothing."),
        bind("dialog.previous", "left,up", "Previous", "Go to the field before.", "app.focus_previous"),
        bind("dialog.next", "right,down", "Next", "Go to the next field.", "app.focus_next"),
        bind("move.page-up", "pageup", "Page up", "Move a page up.", "page(-1)"),
        bind("move.page-down", "pagedown", "Page down", "Move a page down.", "page(1)"),
    ]

    def __init__(self, title: str, text: str | Content = "") -> None:
        super().__init__()
        self.heading = title
        self.text = safe.content(text) if isinstance(text, str) else text

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = safe.line(self.heading)
            if self.text:
                with VerticalScroll(classes="text", can_focus=False):
                    yield Static(self.text)
            yield from self.body()
            with Horizontal(classes="buttons"):
                yield from self.buttons()

    def body(self) -> Iterable[Widget]:
        return ()

    def buttons(self) -> Iterable[Button]:
        return (button(self.CANCEL, "cancel"),)

    def keyed(self, label: str, id: str) -> str:
        """Returns a button's label with the key of binding `id` in brackets, as in "Delete (y)"."""
        return f"{label} ({self.shell.key_for(self, id)})"

    def action_page(self, by: int) -> None:
        for text in self.query(".text"):
            text.scroll_relative(y=by * text.size.height, animate=False)

    @on(Button.Pressed, "#cancel")
    def action_cancel(self) -> None:
        self.dismiss(None)


def button(label: str, id: str, main: bool = False) -> Button:
    return Button(safe.line(label), id=id, compact=True, classes="main" if main else "")


class Confirm(Dialog[bool]):
    """Asks a yes-or-no question, and returns True for yes. With `danger`, Enter cancels."""

    BINDINGS = [
        bind("dialog.yes", "y", "Yes", "Go ahead."),
        bind("dialog.no", "n", "No", "Close this and change nothing.", "cancel"),
    ]

    def __init__(self, title: str, text: str | Content, yes: str = "Yes", danger: bool = False) -> None:
        super().__init__(title, text)
        self._yes = yes
        self._danger = danger

    def buttons(self) -> Iterable[Button]:
        yes = self.keyed(self._yes, "dialog.yes") if self._danger else f"{self._yes} (enter)"
        return button(yes, "yes", main=True), *super().buttons()

    def on_mount(self) -> None:
        self.set_class(self._danger, "danger")
        self.query_one("#cancel" if self._danger else "#yes").focus()

    @on(Button.Pressed, "#yes")
    def action_yes(self) -> None:
        self.dismiss(True)


class Ask(Dialog[str]):
    """Asks for a line of text. If `check` raises `ArenaError`, the dialog stays open and shows it."""

    def __init__(
        self,
        title: str,
        text: str | Content = "",
        value: str = "",
        ok: str = "OK",
        placeholder: str = "",
        check: Callable[[str], object] = str,
        secret: bool = False,
        suggester: Suggester | None = None,
    ) -> None:
        super().__init__(title, text)
        self._input = Input(
            safe.plain(value), placeholder, password=secret, suggester=suggester, compact=True
        )
        self._ok = ok
        self._check = check

    def body(self) -> Iterable[Widget]:
        return self._input, FormError()

    def buttons(self) -> Iterable[Button]:
        return button(f"{self._ok} (enter)", "ok", main=True), *super().buttons()

    @on(Input.Submitted)
    @on(Button.Pressed, "#ok")
    def _submit(self) -> None:
        value = self._input.value.strip()
        try:
            self._check(value)
        except ArenaError as error:
            self.query_one(FormError).show(error)
        except OSError as error:
            self.query_one(FormError).show(file_error("use", one_line(value, 80), error))
        else:
            self.dismiss(value)


class Choose(Dialog[_T], Generic[_T]):
    """A list of choices. It returns the value of the choice that is picked."""

    def __init__(
        self, title: str, choices: Sequence[tuple[str | Content, _T]], text: str | Content = "", at: int = 0
    ) -> None:
        super().__init__(title, text)
        self._values = [value for _, value in choices]
        self._menu = Menu(*(safe.line(line) if isinstance(line, str) else line for line, _ in choices))
        self._menu.highlighted = at

    def body(self) -> Iterable[Widget]:
        return (self._menu,)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._values[event.option_index])


class Search(Choose[_T]):
    """A list of choices that typing narrows. It returns the value of the choice that is picked."""

    BINDINGS = [
        bind("catalogue.up", "up", "Up", "Move up the list.", "move(-1)"),
        bind("catalogue.down", "down", "Down", "Move down the list.", "move(1)"),
    ]

    def __init__(self, title: str) -> None:
        super().__init__(title, ())
        self._input = Input(placeholder="Type to narrow the list", compact=True)
        self._menu.can_focus = False

    def matches(self, typed: str) -> Sequence[tuple[Content, _T]]:
        raise NotImplementedError

    def body(self) -> Iterable[Widget]:
        return self._input, self._menu

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        choices = self.matches(self._input.value.strip())
        self._values = [value for _, value in choices]
        self._menu.set_options([line for line, _ in choices] or [Option(" Nothing matches.", disabled=True)])
        self._menu.action_first()

    def action_move(self, by: int) -> None:
        (self._menu.action_cursor_down if by > 0 else self._menu.action_cursor_up)()

    def action_page(self, by: int) -> None:
        (self._menu.action_page_down if by > 0 else self._menu.action_page_up)()

    def on_input_submitted(self) -> None:
        self._menu.action_select()


_HOW = {
    "resume": "You will find the session under Saved sessions.",
    "set_price": "To set a price, edit the model on the roster.",
}


def remedy(error: ArenaError) -> str:
    """Returns an error's remedy, followed by where to do that in the app if it is not obvious."""
    return f"{error.remedy} {_HOW.get(error.action.kind, '') if error.action else ''}".rstrip()


class ErrorDialog(Dialog[None]):
    CANCEL = "OK"
    BINDINGS = [bind("error.copy", "y", "Copy", "Copy this message.")]

    def __init__(self, error: ArenaError, title: str = "That did not work") -> None:
        super().__init__(title, safe.content(error.cause, "bold") + "\n\n" + safe.content(remedy(error)))
        self.error = error
        self.add_class("danger")

    def action_copy(self) -> None:
        self.shell.copy(str(self.error), "the message")


class FormError(Static):
    """Shows a form's error inside the form. It is hidden while there is no error."""

    error: ArenaError | None = None

    def show(self, error: ArenaError | None) -> None:
        self.error = error
        self.display = error is not None
        if error:
            self.update(safe.content(f"✗ {error.cause} ", "$error") + safe.content(remedy(error)))
