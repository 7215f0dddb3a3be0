import asyncio
import threading

import pytest

from livingarena.engine import ui_priority
from livingarena.tui.shell.ui_priority import screen_loop


@pytest.fixture
def loop():
    yield (loop := screen_loop())
    loop.close()
    ui_priority.release()


def giving_way():
    (thread := threading.Thread(target=ui_priority.give_way, daemon=True)).start()
    return thread


def test_other_threads_wait_while_the_screen_works_and_go_on_when_it_rests(loop, monkeypatch):
    monkeypatch.setattr(ui_priority, "LONGEST_CLAIM", 600)

    async def screen():
        other = giving_way()
        other.join(0.05)
        assert other.is_alive()
        await asyncio.to_thread(other.join, 60)
        assert not other.is_alive()

    loop.run_until_complete(screen())


def test_a_screen_that_is_stuck_holds_nobody_up(loop):
    async def screen():
        other = giving_way()
        other.join(60)
        assert not other.is_alive()

    loop.run_until_complete(screen())
