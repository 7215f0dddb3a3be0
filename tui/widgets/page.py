"""The base class of full screens, and flows.

A flow is a page's async method that shows dialogs and does slow work, one step after another.
"""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets.base_screen import BaseScreen
from livingarena.tui.widgets.dialogs import Dialog

_T = TypeVar("_T")
_P = ParamSpec("_P")
_S = TypeVar("_S", bound="Page")


class Cancelled(Exception):
    """The user closed a dialog, which ends the flow."""


class Page(BaseScreen[None]):
    BINDINGS = [bind("app.back", "escape", "Back", "Go back to the screen before.", show=True)]

    busy = False
    """Whether a flow is under way."""

    async def ask(self, dialog: Dialog[_T]) -> _T:
        """Shows a dialog and returns its result. Raises `Cancelled` if the user closes the dialog."""
        if (answer := await self.shell.ask(dialog)) is None:
            raise Cancelled
        return answer

    def action_back(self) -> None:
        # Leaving would cancel the flow, which may have opened a session for writing.
        if not self.busy:
            self.dismiss()


def flow(steps: Callable[Concatenate[_S, _P], Awaitable[None]]) -> Callable[Concatenate[_S, _P], None]:
    """Runs a page's method as a worker that may await dialogs. Cancelling a dialog ends the flow.

    A page runs one flow at a time, so that a key pressed twice cannot pay twice.
    """

    @wraps(steps)
    def start(page: _S, /, *args: _P.args, **kwargs: _P.kwargs) -> None:
        async def follow() -> None:
            try:
                await steps(page, *args, **kwargs)
            except Cancelled:
                pass
            finally:
                page.busy = False

        if not page.busy:
            page.busy = True
            page.run_worker(follow, steps.__name__)

    return start
