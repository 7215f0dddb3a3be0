"""Running the app so that calls in flight finish and are saved, even after a signal or a crash."""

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
    """Runs the app, and then waits for the calls in flight. `tell` prints a message for the user.

    `exit_code` is used only if the terminal has closed, and the process must be ended from here.
    """
    loop = screen_loop()
    told_to_stop = False

    def on_signal(number: int, _: object) -> None:
        nonlocal told_to_stop
        # A closing terminal can send several hang-ups, and none of them means "drop the calls".
        hang_up = number == getattr(signal, "SIGHUP", None)
        for run in app.going:
            (run.abort if told_to_stop and not hang_up else run.stop)()
        told_to_stop = True
        if hang_up:
            threading.Thread(target=_exit_without_terminal, args=[app, exit_code], daemon=True).start()
        if loop.is_running():
            loop.call_soon_threadsafe(app.exit)

    for signal_number in _SIGNALS:
        # Under nohup a hang-up stays ignored.
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, on_signal)
    try:
        app.run(loop=loop)
    finally:
        told_to_stop = True
        _wait(app, tell)
    for fault in dict.fromkeys(app.faults):
        tell(f"The app hit a bug and kept running:\n{fault}")


def _wait(app: ArenaApp, tell: Callable[[str], None]) -> None:
    for run in app.going:
        run.stop()
    if app.going:
        tell("Letting the calls in flight finish. Press Ctrl-C to leave at once.")
    while app.going:
        time.sleep(0.05)


def _exit_without_terminal(app: ArenaApp, exit_code: Callable[[], int]) -> None:
    """Ends the process once its runs are done, since Textual can wait for ever on a closed terminal."""
    while app.going:
        time.sleep(0.05)
    time.sleep(_GRACE)
    os._exit(exit_code())
