"""However the app ends, by a key, a signal or a crash, the calls in flight finish and are saved."""

import os
import signal
import threading
import time
from collections.abc import Callable

from livingarena.tui.app import ArenaApp
from livingarena.tui.shell.ui_priority import screen_loop

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE = 3.0


def run_to_the_end(app: ArenaApp, tell: Callable[[str], None], exit_code: Callable[[], int]) -> None:
    """`exit_code` is for when the terminal is gone, and the process must be ended from here."""
    loop = screen_loop()
    asked = False

    def on_signal(number: int, _: object) -> None:
        nonlocal asked
        # A closing terminal can send several hang-ups, and none of them means "drop the calls".
        hang_up = number == getattr(signal, "SIGHUP", None)
        for run in app.going:
            (run.abort if asked and not hang_up else run.stop)()
        asked = True
        if hang_up:
            threading.Thread(target=_exit_without_terminal, args=[app, exit_code], daemon=True).start()
        if loop.is_running():
            loop.call_soon_threadsafe(app.exit)

    for each in _SIGNALS:
        # Under nohup a hang-up stays ignored.
        if signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, on_signal)
    try:
        app.run(loop=loop)
    finally:
        asked = True
        _wait(app, tell)
    for fault in dict.fromkeys(app.faults):
        tell(f"The app met a bug and went on:\n{fault}")


def _wait(app: ArenaApp, tell: Callable[[str], None]) -> None:
    for run in app.going:
        run.stop()
    if app.going:
        tell("Letting the calls in flight finish. Press Ctrl-C to leave at once.")
    while app.going:
        time.sleep(0.05)


def _exit_without_terminal(app: ArenaApp, exit_code: Callable[[], int]) -> None:
    """With the terminal gone, Textual can wait for ever to write to it."""
    while app.going:
        time.sleep(0.05)
    time.sleep(_GRACE)
    os._exit(exit_code())
