"""However the app ends, by a key, a signal or a crash, the calls in flight finish and are saved."""

import os
import shlex
import signal
import threading
import time

from livingarena.cli.output import STOPPED_EARLY, tell
from livingarena.tui.app import ArenaApp
from livingarena.tui.shell.loop import screen_loop

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE = 3.0


def run_to_the_end(app: ArenaApp) -> int:
    """Gives the exit code. Raises what ended the last run, if an error did."""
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
            threading.Thread(target=_leave_unseen, args=[app], daemon=True).start()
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
        _wait(app)
    for fault in dict.fromkeys(app.faults):
        tell(f"The app met a bug and went on:\n{fault}")
    return app.return_code or _outcome(app)


def _wait(app: ArenaApp) -> None:
    for run in app.going:
        run.stop()
    if app.going:
        tell("Letting the calls in flight finish. Press Ctrl-C to leave at once.")
    while app.going:
        time.sleep(0.05)


def _leave_unseen(app: ArenaApp) -> None:
    """With the terminal gone, Textual can wait for ever to write to it."""
    while app.going:
        time.sleep(0.05)
    time.sleep(_GRACE)
    os._exit(STOPPED_EARLY if any(run.stopped for run in app.runs) else 0)


def _outcome(app: ArenaApp) -> int:
    if app.refusal:
        raise app.refusal
    runs = [run for run in app.runs if run.started]
    latest = {run.path: run for run in runs if run.path.exists()}
    stopped = [run for run in latest.values() if run.stopped]
    for run in latest.values():
        tell(f"Session: {run.path}" + " (simulated players)" * run.arena.simulated)
        if run.stopped:
            resume = f"livingarena resume {shlex.quote(str(run.path))}"
            tell(f"Stopped early: {run.stopped}\nGo on from Saved sessions in the app, or with: {resume}")
    if runs:
        runs[-1].result()
    return STOPPED_EARLY if stopped else 0
