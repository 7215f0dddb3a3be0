import shutil

import pytest

import livingarena
from livingarena.engine.paths import sessions_dir
from livingarena.tui.roster.screen import RosterScreen
from livingarena.tui.widgets.dialogs import Ask
from tests.tui.conftest import LARGE, SMALL, screen_text
from tests.tui.driving import at_home, browser, fill, pick, screen, sees


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "help").mkdir()
    (folder / "[b]fees.md").write_text("# Bikes\n\nA bike costs [b]four euros.\n\n# Dogs\n\nA dog costs two.")
    (folder / "old.doc").touch()
    (folder / "times.txt").write_text("The last ferry leaves at nine.")
    return folder


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_the_passages_of_chosen_documents_can_be_stepped_through_and_searched(folder, size):
    async with at_home(size=size) as pilot:
        await pick(pilot, "Test on my documents")
        await screen(pilot, Ask)
        await fill(pilot, folder)
        await screen(pilot, RosterScreen)
        for keys, words in (
            ("p", "A bike costs [b]four euros."),
            ("n", "A dog costs two."),
            ("n", "Files that end in .doc cannot be read."),
            ("p", "A dog costs two."),
            ("slash f e r r y", "The last ferry leaves at nine."),
            ("x", "Nothing matches."),
            ("escape s", "0 passages, 1 skipped"),
        ):
            await pilot.press(*keys.split())
            await sees(pilot, words)
        assert "times.txt" not in screen_text(pilot.app)
        await pilot.press("escape")
        await screen(pilot, RosterScreen)


async def test_a_session_shows_its_passages_without_the_files(folder):
    arena = {"askers": ["sim:a"], "answerers": ["sim:b"], "rounds": 1, "subject": {"documents": str(folder)}}
    livingarena.run(livingarena.load_arena(arena | {"games": 1}), sessions_dir() / "probe.db")
    shutil.rmtree(folder)
    async with at_home() as pilot:
        await browser(pilot)
        await pilot.press("p")
        await sees(pilot, "A bike costs [b]four euros.")
        await sees(pilot, "3 passages, 1 skipped")


async def test_a_session_with_no_documents_says_so(played):
    async with at_home() as pilot:
        await browser(pilot)
        await pilot.press("p")
        await sees(pilot, "The session friday has no documents.")
