"""A short list of settings. The arrow keys step a value, and Enter asks for a new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.menu import Menu


class Field(NamedTuple):
    key: str
    label: str
    value: str


class FieldList(Menu):
    BINDING_GROUP_TITLE = "Settings"
    BINDINGS = [
        bind("field.edit", "enter,space", "Change", "Change this setting.", "select", show=True),
        bind("field.less", "left,h,minus", "Less", "Step this setting down.", "step(-1)", show=True),
        bind("field.more", "right,l,plus", "More", "Step this setting up.", "step(1)", show=True),
    ]
    DEFAULT_CSS = """
    FieldList {
        text-wrap: nowrap;
        text-overflow: ellipsis;

        & > .option-list--option-highlighted {
            background: transparent;
            text-style: none;
        }

        &:focus > .option-list--option-highlighted {
            background: $cursor;
        }
    }
    """

    @dataclass
    class Changing(Message):
        key: str
        step: int
        """1 or -1 to step the value up or down, or 0 to ask the user for a value."""

    def __init__(self, title: str) -> None:
        super().__init__(classes="pane")
        self.border_title = title
        self._fields: Sequence[Field] = ()

    @property
    def key(self) -> str:
        return self._fields[self.highlighted or 0].key

    def show(self, fields: Sequence[Field]) -> None:
        at, self._fields = self.highlighted or 0, fields
        width = max(len(field.label) for field in fields) + 2
        self.set_options(
            Content.assemble((f" {field.label:{width}}", "$muted"), safe.line(field.value))
            for field in fields
        )
        self.highlighted = min(at, len(fields) - 1)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.action_step(0)

    def action_step(self, step: int) -> None:
        if self._fields:
            self.post_message(self.Changing(self.key, step))
