import pytest

from livingarena.engine.paths import sessions_dir
from livingarena.tui.insights.screen import InsightsScreen
from tests.report.test_costs import FIELD, probe
from tests.tui.conftest import LARGE, SMALL
from tests.tui.driving import at_home, sees


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_the_chart_marks_the_systems_that_no_other_beats(size):
    path = probe(sessions_dir() / "field.db", FIELD).path
    async with at_home(size=size) as pilot:
        await pilot.app.push_screen(InsightsScreen(path, page="tradeoffs"))
        for words in ("no other system beats free, small or large", "● small", "○ wasteful", "log scale"):
            await sees(pilot, words)
