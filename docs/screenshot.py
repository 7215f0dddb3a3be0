"""Draws docs/screenshot.svg, the demo in mid-play. Run it with `python docs/screenshot.py`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.tui.app import ArenaApp
from livingarena.tui.watch.screen import WatchScreen


def is_telling(watch: WatchScreen) -> bool:
    """A hit that is wholly in view, late in a match, beside a table that has its intervals."""
    scored, rows = watch.scored, watch.standings.rows
    return bool(
        scored
        and scored.outcome == "hit"
        and scored.key.round >= 4
        and not watch.session_feed.ledger.match(scored.key).finished
        and not watch.round.max_scroll_y
        and all(row.elo_low for row in rows)
        and watch.chart.lines
    )


async def picture(folder: Path) -> str:
    run = Run(folder / "demo.db", tournament, demo_arena(0.3, matches_at_once=16, games=10, self_play=False))
    app = ArenaApp()
    async with app.run_test(size=(120, 40)) as pilot:
        app.play(run)
        try:
            while not (isinstance(app.screen, WatchScreen) and is_telling(app.screen)):
                if run.done:
                    raise SystemExit("The demo ended before a telling moment came. Try again.")
                await pilot.pause(0.1)
            return app.export_screenshot(title="livingarena-tui demo", simplify=True)
        finally:
            run.abort()
            run.wait()


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIVINGARENA_HOME"] = home
        svg = asyncio.run(picture(Path(home)))
    # Rich links its font from the web, and a picture should fetch nothing.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "Fira Code, DejaVu Sans Mono, Menlo, Consolas,")
    Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")
