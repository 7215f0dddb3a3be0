import pytest

from livingarena.engine.paths import sessions_dir
from livingarena.tui.compare.screen import CompareScreen
from livingarena.tui.insights.screen import InsightsScreen
from tests.report.test_costs import FIELD, bot, probe, questions
from tests.tui.conftest import LARGE, SMALL
from tests.tui.driving import at_home, sees


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_the_chart_marks_the_systems_that_no_other_beats(size):
    path = probe(sessions_dir() / "field.db", FIELD).path
    async with at_home(size=size) as pilot:
        await pilot.app.push_screen(InsightsScreen(path, page="tradeoffs"))
        for words in ("no other system beats free, small or large", "● small", "○ wasteful", "log scale"):
            await sees(pilot, words)


async def test_a_comparison_shows_the_cost_of_both_models():
    results = probe(sessions_dir() / "field.db", {"old": bot((), 0.02)}, questions(12))
    results.compare("old", "new", {"old": bot((), 0.02), "new": bot((), 0.003)}, scope="these")
    async with at_home() as pilot:
        await pilot.app.push_screen(CompareScreen(results.path))
        await sees(pilot, "new against old")
        await pilot.press("tab", "G")
        await sees(pilot, "new 100.0% of 12 $0.0030")
