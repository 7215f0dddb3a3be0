from pathlib import Path

import livingarena
from livingarena.engine.paths import sessions_dir
from livingarena.tui.hunt.screen import HuntScreen
from livingarena.tui.widgets.dialogs import Ask, Confirm
from tests.tui.conftest import SMALL
from tests.tui.driving import at_home, browser, fill, screen, sees

ARENA = Path(__file__).parents[2] / "examples/hunt/arena.toml"


async def test_a_hunt_gives_its_cost_and_then_confirms_a_weakness():
    livingarena.run(ARENA, sessions_dir() / "shop.db")
    async with at_home(size=SMALL) as pilot:
        await browser(pilot)
        await pilot.press("w")
        await screen(pilot, HuntScreen)
        await sees(pilot, "up to 200 fresh questions")
        await pilot.press("down", "left", "left")
        await sees(pilot, "up to 50 fresh questions")
        await pilot.press("s")
        await screen(pilot, Ask)
        await fill(pilot, ARENA)
        await screen(pilot, Confirm)
        await pilot.press("enter")
        await sees(pilot, "The hunt confirmed 1 weakness")
        await sees(pilot, "questions on text after a file's opening passage")


async def test_a_session_that_cannot_be_hunted_says_why(tmp_path):
    (tmp_path / "rows.csv").write_text("question,answer\nWhat is 2+2?,4\n")
    arena = {"questions": [tmp_path / "rows.csv"], "answerers": ["sim:bot"], "judges": ["sim:judge-1"]}
    livingarena.run(arena, sessions_dir() / "rows.db")
    async with at_home() as pilot:
        await browser(pilot)
        await pilot.press("w")
        await sees(pilot, "A hunt needs askers")
