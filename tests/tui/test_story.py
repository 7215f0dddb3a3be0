"""A saved session opens on its final table and its highlights."""

import pytest

from livingarena.tui.watch.screen import WatchScreen
from tests.tui.conftest import LARGE, SMALL, until
from tests.tui.driving import sees
from tests.tui.watching import Held, keys, one_game, text, watching


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "120x40"])
async def test_how_the_story_looks(played, snapshot, size):
    async with watching(played, size=size, story=True) as (pilot, _):
        await sees(pilot, "The weak spot")
        await sees(pilot, "$0.00")
        await keys(pilot)
        assert "\n".join(line.rstrip() for line in text(pilot).splitlines()) == snapshot


async def test_enter_plays_one_highlight_and_comes_back(played):
    async with watching(played, story=True) as (pilot, watch):
        await sees(pilot, "The deciding hit")
        at = [highlight.title for highlight in watch.highlights.found].index("The deciding hit")
        highlight = watch.highlights.found[at]
        # The playhead all but stands still, and the test turns its clock.
        watch.head.speed = crawl = 1e-9
        await keys(pilot, *["j"] * at, "enter")
        assert (watch.tab, watch.open) == ("game", highlight.rounds[0])
        await sees(pilot, highlight.text)
        while not watch.scene().ledger.round(highlight.rounds[0]):
            watch.head.tick(0.01 / crawl)
        await sees(pilot, "● HIT")
        watch.head.speed = 1
        await until(pilot, lambda: watch.tab == "story")
        assert watch.head.at_end and watch.highlights.cursor == at


async def test_one_key_plays_every_highlight_with_no_later_score(played):
    async with watching(played, story=True) as (pilot, watch):
        await sees(pilot, "a Watch all")
        wanted = [(one.title, key) for one in watch.highlights.found for key in one.rounds]
        head, seen = watch.head, []
        watch.action_play_all()
        while head.highlight:
            seen.append((head.highlight.title, head.key))
            rounds = [scored.key for scored in head.scene().ledger.rounds if scored.key.game == head.key.game]
            assert max(rounds, default=head.key) <= head.key
            head.tick(0.02)
        assert list(dict.fromkeys(seen)) == wanted and len(wanted) > 2


async def test_space_plays_from_the_start_and_escape_leads_back_out(played):
    async with watching(played, story=True) as (pilot, watch):
        await sees(pilot, "Standings by")
        await keys(pilot, "minus", "space")
        assert watch.tab == "game" and watch.open[:2] == (1, 1) and watch.head.playing
        await keys(pilot, "escape")
        assert watch.tab == "story" and watch.head.at_end
        await keys(pilot, "escape")
        assert not isinstance(pilot.app.screen, WatchScreen)


async def test_a_session_with_no_hit_says_so(tmp_path):
    Held(alpha=["D1 easy"]).play(tmp_path / "s.db", one_game(rounds=1))
    async with watching(tmp_path / "s.db", story=True) as (pilot, watch):
        await sees(pilot, "No round stands out")
        await keys(pilot, "enter", "a")
        assert watch.tab == "story"
