"""A progress line for a run that plays no games, such as labelling or a comparison."""

import asyncio
from collections import Counter, deque
from typing import TYPE_CHECKING, Any, TypeVar

from textual.content import Content
from textual.widgets import Static

from livingarena.engine.rules.facts import Fact, RoundScored
from livingarena.engine.rules.spend import Spend
from livingarena.engine.text import counted, megabytes
from livingarena.tui.shell.interface import shell_of
from livingarena.tui.widgets import safe

if TYPE_CHECKING:
    from livingarena.engine.play.run import Run

_T = TypeVar("_T")
_BAR = 16


class JobProgress(Static):
    DEFAULT_CSS = (
        "JobProgress { display: none; height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"
    )

    run: "Run[Any] | None" = None
    """The run that is being followed, or None if there is none."""

    async def follow(self, run: "Run[_T]", step: type[Fact], noun: str, total: int) -> _T | None:
        """Starts the run, shows its progress, and returns its result.

        Progress is the number of saved facts of the type `step`, out of at most `total`.
        """
        facts: deque[Fact] = deque()
        spend, seen = Spend(), Counter[type[Fact]]()
        shell_of(self).runs.append(run)
        self.run, self.display = run.start(facts.extend), True
        while not run.done:
            while facts:
                spend.apply(fact := facts.popleft())
                seen[type(fact)] += 1
            done, rounds = seen[step], 0 if step is RoundScored else seen[RoundScored]
            status = counted(done, noun) + (f", {counted(rounds, 'round')} played" if rounds else "")
            share = done / max(total, done, 1)
            if preparing := run.preparing:
                status = preparing.what + (f": {megabytes(preparing.done)}" if preparing.total else "")
                share = preparing.done / max(preparing.total, 1)
            self.update(
                Content.assemble(
                    ("━" * round(share * _BAR), "$primary"),
                    ("─" * (_BAR - round(share * _BAR)), "$line"),
                    " ",
                    safe.line(f"{status}, {spend.total}"),
                    "  ",
                    safe.line(" ".join(wait.text for wait in run.waiting()), "$warning"),
                )
            )
            await asyncio.sleep(0.1)
        self.run, self.display = None, False
        return run.result()
