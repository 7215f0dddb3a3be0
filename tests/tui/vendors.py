"""A provider whose replies wait, so that a test can act while a call is in flight."""

import asyncio
import threading
from contextlib import contextmanager

from harness.servers import MockVendor
from harness.simulated import purpose_of, reply_text
from livingarena.engine.config.arena import parse_arena


@contextmanager
def held_vendor():
    """Gives the server, an arena whose first asker is on it, and the event that lets it reply."""
    release = threading.Event()

    async def respond(seen):
        while purpose_of(seen.system, seen.user) != "check" and not release.is_set():
            await asyncio.sleep(0.02)
        return reply_text("held", None, purpose_of(seen.system, seen.user), seen.user, len(vendor.seen))

    with MockVendor(respond) as vendor:
        settings = {
            "players": ["held", "sim:other"],
            "judges": ["sim:judge"],
            "games": 1,
            "rounds": 2,
            "matches_at_once": 1,
            "models": {"held": vendor.settings("openai-compatible", "mock")},
        }
        try:
            yield vendor, parse_arena(settings), release
        finally:
            release.set()
