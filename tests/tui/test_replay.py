"""Replaying a session, and following one that another writer has."""

import sqlite3

import pytest

from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import split_turns
from livingarena.engine.sessions.searching import search
from livingarena.tui.insights.screen import InsightsScreen
from livingarena.tui.watch.rounds import RoundsScreen
from livingarena.tui.widgets.dialogs import Ask, Choose
from tests.tui.conftest import LARGE, SMALL, running, until
from tests.tui.driving import fill, pick, screen, sees
from tests.tui.watching import Held, keys, one_game, text, watching


def ledger_of(path):
    with Session(path) as session:
        return session.ledger()


async def answer(pilot, key, words):
    await keys(pilot, key)
    await screen(pilot, Ask)
    await fill(pilot, words)


async def choose(pilot, *choices):
    await keys(pilot, "f")
    for words in choices:
        await screen(pilot, Choose)
        await pick(pilot, words)
    await until(pilot, lambda: not pilot.app.screen.is_modal)


async def test_seeking_shows_the_table_as_it_stood(played):
    whole = ledger_of(played)
    async with watching(played) as (pilot, watch):
        steps = [
            ("0", 0),
            ("L", 20),
            ("L", 40),
            ("right", 41),
            ("H", 40),
            ("h", 39),
            ("greater_than_sign", 69),
            ("dollar_sign", 300),
            ("less_than_sign", 270),
        ]
        for key, rounds in steps:
            await keys(pilot, key)
            assert f"round {rounds}/300" in text(pilot)
            then = whole.as_of(whole.rounds[rounds - 1].seq if rounds else 0)
            expected = {row.name: (row.elo, row.asked) for row in standings(then, intervals=False).players}
            assert {row.name: (row.elo, row.asked) for row in watch.standings.rows} == expected
            assert not rounds or watch.open == whole.rounds[rounds - 1].key
        await until(pilot, lambda: watch.standings.rows[0].strength)
        assert watch.standings.rows == list(standings(then).players)
        watch.action_step(-1)
        assert all(row.strength is None for row in watch.standings.rows)

        await keys(pilot, "i")
        await screen(pilot, InsightsScreen)
        await keys(pilot, "escape")
        await answer(pilot, "colon", "99")
        await sees(pilot, "99 has not been played.")
        await fill(pilot, "3.2.4")
        await sees(pilot, "round 54/300")
        await pilot.click("#timeline", offset=(15, 0))
        await sees(pilot, "round 0/300")


async def test_playing_changes_speed_pauses_and_stops_at_the_end(tmp_path):
    Held().play(tmp_path / "s.db", one_game())
    async with watching(tmp_path / "s.db") as (pilot, watch):
        await keys(pilot, "minus", "space")
        assert "▶ 0.5×" in text(pilot) and watch.open == (1, 1, 1)
        await keys(pilot, "space")
        assert "‖ 0.5×" in text(pilot) and not watch.head.playing
        await keys(pilot, *["plus"] * 7, "space")
        await sees(pilot, "■ End")
        assert "alpha-player (sim) wins" in text(pilot)


async def test_the_table_sorts_by_every_column_by_key_and_by_click(played):
    async with watching(played, size=SMALL) as (pilot, watch):
        table = watch.standings
        await keys(pilot, "s")
        await until(pilot, lambda: table.rows and table.rows[0].strength)
        for column in (*table.columns[2:], table.columns[1]):
            await keys(pilot, "s")
            values = [value for row in table.rows if (value := column.sort_key(row)) is not None]
            assert values == sorted(values, reverse=not column.ascending)
            assert column.title + "▼▲"[column.ascending] in text(pilot)
        await keys(pilot, "s")
        offset = (table.heading.plain.index("Player") + 2, 1)
        await pilot.click(table, offset=offset)
        assert [row.name for row in table.rows] == sorted(watch.session_feed.arena.players)
        await keys(pilot, "S")
        assert table.rows[0].name == "parrot"


async def test_filters_and_search_add_up(played):
    whole = ledger_of(played)
    with Session(played) as session:
        split, found = (
            {each.key for each in split_turns(whole, session.split_votes())},
            search(session, "python"),
        )

    async def lists(wanted):
        expected = [each.key for each in whole.rounds if wanted(each)]
        assert expected
        await until(pilot, lambda: watch.round_list.keys == expected)

    async with watching(played) as (pilot, watch):
        await keys(pilot, "a")
        await lists(lambda each: True)
        await choose(pilot, "Player", "fox")
        await choose(pilot, "Outcome", "hit")
        await lists(lambda each: "fox" in (each.asker, each.answerer) and each.outcome == "hit")
        await keys(pilot, "escape")
        await choose(pilot, "Votes")
        await lists(lambda each: each.key in split)
        await choose(pilot, "Clear")
        await choose(pilot, "Dimension", "D2")
        await answer(pilot, "slash", "PYTHON")
        await lists(lambda each: each.dimension == "D2" and each.key in found)
        await answer(pilot, "slash", "[/nowhere")
        await sees(pilot, "No round matches.")
        assert '"[/nowhere"' in text(pilot) and watch.open is None


async def test_a_cell_of_the_grid_leads_to_its_rounds(played):
    async with watching(played) as (pilot, watch):
        await keys(pilot, *["right_square_bracket"] * 3)
        await keys(pilot, "l", "j")
        pair = set(watch.grid.pair)
        await keys(pilot, "enter")
        rounds = await screen(pilot, RoundsScreen)
        await sees(pilot, "20 rounds")
        assert rounds.round_list.keys == [
            r.key for r in ledger_of(played).rounds if {r.asker, r.answerer} == pair
        ]


async def test_given_rounds_open_raw_and_copied(played):
    given = [RoundKey(7, 2, 3), RoundKey(2, 1, 9)]
    with Session(played) as session:
        asked = session.transcript(given[1]).attempts[1].question
    async with running() as pilot:
        pilot.app.push_screen(RoundsScreen(played, given, "Two [/rounds]"))
        await sees(pilot, "Round 3 of 10")
        await keys(pilot, "j", "Y")
        await screen(pilot, Choose)
        await pick(pilot, "Question")
        assert pilot.app.clipboard == asked.question
        await keys(pilot, "r")
        assert (
            "Two [/rounds]" in text(pilot) and '{"plan": ' in text(pilot) and "9 of 10 BONUS" in text(pilot)
        )


async def test_a_session_that_another_run_writes_is_followed(tmp_path):
    script = Held()
    script.hold = lambda _, request: "This is round 3 " in request.user
    run = Run(tmp_path / "s.db", tournament, one_game()).supply(script.open_model).start()
    try:
        async with watching(run.path) as (pilot, watch):
            await sees(pilot, "● Live")
            await sees(pilot, "round 2/10")
            await keys(pilot, "g", "o")
            await screen(pilot, Ask)
            await keys(pilot, "enter")
            await sees(pilot, "That did not work")
            await keys(pilot, "escape", "space")
            script.hold = lambda *_: False
            await until(
                pilot, lambda: len(watch.session_feed.ledger.rounds) == 10 and not watch.session_feed.going
            )
            assert "round 2/10" in text(pilot)
            await keys(pilot, "dollar_sign")
            await sees(pilot, "alpha-player (sim) wins")
    finally:
        run.abort()
        run.wait()


async def test_a_damaged_session_says_so(played):
    db = sqlite3.connect(played)
    db.execute("DROP TABLE votes_texts")
    db.close()
    async with watching(played) as (pilot, _):
        await sees(pilot, "is damaged")


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "120x40"])
async def test_how_the_screens_look(played, snapshot, size):
    async def looks(name, words):
        await sees(pilot, words)
        # A scrollbar that has just appeared narrows the feed's lines one frame later.
        round_list = watch.query_one("#feed")
        await until(
            pilot,
            lambda: not round_list.shown or round_list.room == round_list.scrollable_content_region.width,
        )
        await keys(pilot)
        assert "\n".join(line.rstrip() for line in text(pilot).splitlines()) == snapshot(name=name)

    async with watching(played, size=size) as (pilot, watch):
        await answer(pilot, "colon", "12.2.6")
        await until(pilot, lambda: size == SMALL or watch.standings.rows[0].strength)
        await looks("game", "$0.00")
        await keys(pilot, "right_square_bracket")
        await until(pilot, lambda: watch.standings.rows[0].strength)
        await looks("standings", "Accuracy")
        await keys(pilot, "v")
        await looks("review", "reviewed")


async def test_lines_that_were_cut_grow_back_with_the_terminal(played):
    async with watching(played, size=(40, 24)) as (pilot, _):
        await keys(pilot)
        assert "Spend" not in text(pilot)
        await pilot.resize_terminal(*SMALL)
        await sees(pilot, "Elo Models Spend")
