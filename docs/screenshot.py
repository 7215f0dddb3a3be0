"""Draws docs/screenshot.svg, a hit in a simulated duel. Run it with `python docs/screenshot.py`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

import livingarena
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.tui.app import ArenaApp
from livingarena.tui.watch.screen import WatchScreen


async def picture(folder: Path) -> str:
    results = livingarena.run(demo_arena(games=2, self_play=False, matches_at_once=1), folder / "demo.db")
    telling = [
        number
        for number, each in enumerate(results.rounds(), 1)
        if each["outcome"] == "hit"
        and each["match"] == 2
        and each["round"] in (6, 7)
        and "```" in each["question"]
    ]
    app = ArenaApp()
    async with app.run_test(size=(120, 40)) as pilot:
        await app.push_screen(watch := WatchScreen(results.path))
        while not watch.open:
            await pilot.pause(0.1)
        watch.head.seek(telling[-1])
        await pilot.pause(2)
        return app.export_screenshot(title="livingarena-tui", simplify=True)


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIVINGARENA_HOME"] = home
        svg = asyncio.run(picture(Path(home)))
    # Rich links its font from the web, and a picture should fetch nothing.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "Fira Code, DejaVu Sans Mono, Menlo, Consolas,")
    Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")
