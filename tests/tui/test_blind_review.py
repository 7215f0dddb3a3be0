import pytest

import livingarena
from livingarena.tui.sessions.blind_review import BlindReviewScreen
from livingarena.tui.widgets.dialogs import Ask
from tests.tui.conftest import LARGE, SMALL, screen_text
from tests.tui.driving import at_home, browser, fill, screen, sees


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_answers_are_labelled_without_their_grades_and_a_slip_can_be_changed(played, size):
    results = livingarena.open_session(played)
    async with at_home(size=size) as pilot:
        await browser(pilot)
        await pilot.press("B")
        await screen(pilot, Ask)
        await fill(pilot, "many")
        await sees(pilot, "That is not a number of answers.")
        await fill(pilot, 5)
        await screen(pilot, BlindReviewScreen)
        await sees(pilot, "Answer 1 of 5")
        assert not any(f"{name} (sim)" in screen_text(pilot.app) for name in results.arena.names)
        await pilot.press("n", "u", "y", "s", "y")
        await sees(pilot, "Answer 4 of 5")
        await pilot.press("f")
        await sees(pilot, "of 2 blind labels")
        await pilot.press("u", "n")
        await sees(pilot, "Blind labels change no figure.")
    assert (results.agreement().labelled, results.agreement().too_lenient) == (2, 0)
