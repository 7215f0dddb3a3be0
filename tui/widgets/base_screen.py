"""The base class of every page and dialog, which handles closing and failed workers."""

from typing import Any, TypeVar

from textual import events
from textual.await_complete import AwaitComplete
from textual.screen import Screen
from textual.worker import Worker, WorkerState

from livingarena.tui.shell.interface import Shell, shell_of

_T = TypeVar("_T")


class BaseScreen(Screen[_T]):
    closed = False
    """Whether the screen has been dismissed, after which its widgets may no longer exist."""
    _result: _T | None = None

    @property
    def shell(self) -> Shell:
        return shell_of(self)

    def dismiss(self, result: _T | None = None) -> AwaitComplete:
        """Closes this screen. If another screen covers it, it closes when it is next on top.

        Later calls do nothing. Textual's own method removes whichever screen is on top, on every call.
        """
        if self.closed:
            return AwaitComplete()
        self.closed, self._result = True, result
        # Textual would cancel them only after removing the widgets that they write to.
        self.workers.cancel_node(self)
        return self._go()

    def _go(self) -> AwaitComplete:
        if not self.is_active:
            return AwaitComplete()
        gone = super().dismiss(self._result)
        if isinstance(below := self.app.screen, BaseScreen) and below.closed:
            below._go()
        return gone

    async def on_event(self, event: events.Event) -> None:
        # Textual mounts no widgets once the app is ending, so a screen that was opening has none to fill.
        fills = isinstance(event, events.Mount | events.ScreenResume | events.Resize)
        if not (fills and self.app.return_code is not None):
            await super().on_event(event)

    def run_worker(self, *args: Any, **options: Any) -> Worker[Any]:
        """Starts a worker whose failure is shown in a dialog, so that the app and its runs continue."""
        options["exit_on_error"] = False
        worker: Worker[Any] = super().run_worker(*args, **options)
        if self.closed:
            worker.cancel()
        return worker

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state is WorkerState.ERROR and event.worker.error:
            self.shell.report(event.worker.error)
