"""How the Python API waits for a run: progress, interrupts and cancellation."""

import asyncio
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from livingarena.engine.play.run import Run
from livingarena.engine.play.tracker import RunProgress, Tracker
from livingarena.engine.providers.custom.function import FunctionModel
from livingarena.engine.providers.registry import open_model
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import one_line

OnProgress = bool | Callable[[RunProgress], object]
"""How to show progress: True for a bar, or a function to call on the caller's thread at each change."""
_POLL = 0.05


def play(run: Run[Any], progress: OnProgress) -> Path:
    """Starts a run, waits for it to end, and returns the session's path."""
    with _started(run, progress) as report:
        try:
            # In steps, since on Windows a plain wait cannot be interrupted.
            while not run.wait(_POLL):
                report()
        except BaseException:
            try:
                run.stop()
                run.wait()
            finally:
                run.abort()
                run.wait()
            raise
    return _ended(run)


async def play_async(run: Run[Any], progress: OnProgress) -> Path:
    # An async callable may use a client that is tied to the caller's loop.
    loop = asyncio.get_running_loop()
    run.supply(lambda spec: FunctionModel(spec, loop) if spec.function else open_model(spec))
    with _started(run, progress) as report:
        try:
            while not run.done:
                report()
                await asyncio.sleep(_POLL)
        except BaseException:
            run.stop()
            await asyncio.to_thread(run.wait)
            raise
    return _ended(run)


@contextmanager
def _started(run: Run[Any], progress: OnProgress) -> Iterator[Callable[[], None]]:
    """Starts a run, and yields a function that reports its progress. A last report is made on leaving."""
    with Session(run.path) as session:
        if note := session.subject.left_out_note:
            logging.getLogger("livingarena").warning(f"{note} `livingarena passages` says why.")
    for line in run.outlook:
        logging.getLogger("livingarena").warning(line)
    if run.limit_notice:
        logging.getLogger("livingarena").warning(run.limit_notice)
    if not progress:
        run.start()
        yield lambda: None
        return
    tracker, last = Tracker(run), None
    with ExitStack() as stack:
        show = progress if callable(progress) else stack.enter_context(_bar())

        def report() -> None:
            nonlocal last
            list(tracker.take())
            if (now := tracker.progress()) != last:
                show(last := now)

        run.start(tracker.facts.extend)
        yield report
        report()


@contextmanager
def _bar() -> Iterator[Callable[[RunProgress], None]]:
    from tqdm.auto import tqdm

    with tqdm(bar_format="{bar:20} {desc}", miniters=0) as bar:

        def show(now: RunProgress) -> None:
            bar.total, bar.desc = now.total or None, one_line(now.status)
            bar.update(now.done - bar.n)

        yield show


def _ended(run: Run[Any]) -> Path:
    run.result()
    if run.stopped:
        warnings.warn(f"{run.path} stopped early: {run.stopped}", RuntimeWarning, stacklevel=4)
    return run.path.absolute()
