"""What a screen may ask of the app. Screens import this, and neither the app nor each other."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from textual.dom import DOMNode
from textual.screen import Screen

from livingarena.engine.errors import ArenaError

if TYPE_CHECKING:
    from livingarena.engine.operations.passages import WhatWasRead
    from livingarena.engine.operations.stumping import Stumping
    from livingarena.engine.play.run import Run
    from livingarena.engine.rules.ledger import Ledger
    from livingarena.engine.rules.types import RoundKey

_T = TypeVar("_T")


class Shell(Protocol):
    """The app as its screens see it. `ArenaApp` implements each method, and documents it."""

    runs: "list[Run[Any]]"

    @property
    def going(self) -> "list[Run[Any]]": ...

    async def end_run(self, run: "Run[Any]", question: Screen[Any] | None = ...) -> bool: ...

    async def ask(self, dialog: Screen[_T]) -> _T | None: ...

    def key_for(self, node: DOMNode, id: str) -> str: ...

    def copy(self, text: str, what: str) -> None: ...

    def use_theme(self, name: str) -> None: ...

    def refuse(self, error: ArenaError) -> None: ...

    def show_error(self, error: ArenaError, title: str = ...) -> None: ...

    def report(self, error: BaseException) -> None: ...

    def play(self, run: "Run[Any]") -> None: ...

    def stump(self, run: "Run[None]", sitting: "Stumping") -> None: ...

    def replay(self, path: Path) -> None: ...

    def open_rounds(self, path: Path, keys: "Sequence[RoundKey]", title: str) -> None: ...

    def open_insights(
        self, path: Path, moment: "Callable[[], Ledger] | None" = ..., page: str = ...
    ) -> None: ...

    def open_comparison(self, path: Path) -> None: ...

    def open_hunt(self, path: Path) -> None: ...

    def open_passages(self, title: str, read: "Callable[[], WhatWasRead]") -> None: ...


def shell_of(node: DOMNode) -> Shell:
    """Returns the app that a screen or a widget belongs to."""
    return cast(Shell, node.app)
