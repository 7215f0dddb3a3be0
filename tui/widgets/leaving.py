"""The dialog that waits for calls in flight, so that no paid reply is lost."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from textual import on
from textual.widget import Widget
from textual.widgets import Button, Static

from livingarena.engine.text import counted
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Dialog, button

if TYPE_CHECKING:
    from livingarena.engine.play.run import Run


class StoppingDialog(Dialog[bool]):
    """Shows how many calls are in flight, and returns True once the runs have ended.

    The runs must already have been told to stop.
    """

    AUTO_FOCUS = "#cancel"
    BINDINGS = [
        bind("finishing.drop", "x,ctrl+c", "Leave at once", "Drop the calls in flight, which may be billed."),
    ]

    def __init__(self, runs: Sequence["Run[Any]"]) -> None:
        super().__init__("Stopping")
        self._runs = runs
        self._status = Static()

    def body(self) -> Iterable[Widget]:
        return (self._status,)

    def buttons(self) -> Iterable[Button]:
        yield button(self.keyed("Leave at once", "finishing.drop"), "drop")
        yield button("Go back and watch", "cancel")

    def on_mount(self) -> None:
        self._update()
        self.set_interval(0.1, self._update)

    def _update(self) -> None:
        in_flight = sum(health.in_flight for run in self._runs for health in run.health())
        self._status.update(
            safe.content(f"Letting {counted(in_flight, 'call')} in flight finish and be saved.\n\n", "bold")
            + "If you leave at once, they may still be billed, and are made again when you resume."
        )
        if all(run.done for run in self._runs):
            self.dismiss(True)

    @on(Button.Pressed, "#drop")
    def action_drop(self) -> None:
        for run in self._runs:
            run.abort()
