"""Measures what the screen gains from going before other threads.

A stand-in for a frame does 10 ms of work in ten pieces, with a system call after each, like the app's loop.
Meanwhile another thread rates a simulated field of 50 players again and again. The wall time runs from the
moment at which the frame was due. The CPU time is that of all threads, which a busy machine changes less.
"""

import asyncio
import statistics
import sys
import threading
import time

from harness.fields import sampled_ledger
from harness.paper_like import paper_like_arena
from livingarena.engine import ui_priority
from livingarena.engine.ratings.standings import standings
from livingarena.tui.shell.ui_priority import screen_loop

FRAMES = 60
PAUSE = 0.02


async def frames():
    """Returns the wall and CPU milliseconds of the frames, each in ascending order."""
    wall, cpu = [], []
    for _ in range(FRAMES):
        due = time.monotonic() + PAUSE
        await asyncio.sleep(PAUSE)
        began = time.process_time()
        for _ in range(10):
            until = time.thread_time() + 0.001
            while time.thread_time() < until:
                sum(range(500))
            await asyncio.sleep(0)
        wall.append(1000 * (time.monotonic() - due))
        cpu.append(1000 * (time.process_time() - began))
    return sorted(wall), sorted(cpu)


def main():
    ledger = sampled_ledger(paper_like_arena(7, players=50, games=1), 0)
    usual_interval = sys.getswitchinterval()
    standings(ledger)

    def rate():
        while True:
            standings(ledger)

    threading.Thread(target=rate, daemon=True).start()
    print(f"{'Others wait':<14}{'Switch interval':<18}{'wall ms':>10}{'p95':>6}{'CPU ms':>10}{'p95':>6}")
    for waiting in (False, True):
        for short_interval in (False, True):
            loop = screen_loop()
            if not waiting:
                loop.close()
                loop = asyncio.new_event_loop()
            if not short_interval:
                sys.setswitchinterval(usual_interval)
            taken = loop.run_until_complete(frames())
            loop.close()
            ui_priority.release()
            figures = "".join(f"{statistics.median(ms):>10.0f}{ms[int(0.95 * FRAMES)]:>6.0f}" for ms in taken)
            print(f"{'yes' if waiting else 'no':<14}{f'{1000 * sys.getswitchinterval():g} ms':<18}{figures}")


if __name__ == "__main__":
    main()
