import pytest

from livingarena.engine.compare.history import comparisons
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import RoundLabelled
from livingarena.engine.sessions.reader import Session
from livingarena.tui.compare.screen import CompareScreen
from livingarena.tui.insights import screen as insights
from livingarena.tui.insights.insight_pages import insight_pages, read_insights
from livingarena.tui.insights.picture_page import LossDialog
from livingarena.tui.insights.scale import Scale
from livingarena.tui.insights.screen import InsightsScreen
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.watch.rounds import RoundsScreen
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm, ErrorDialog
from tests.tui.conftest import LARGE, SMALL, running, until
from tests.tui.driving import fill, pick, screen, sees


async def opened(pilot, path, moment=None):
    pilot.app.push_screen(page := InsightsScreen(path, moment))
    await until(pilot, lambda: page.report)
    return page


def drawn(path, ledger=None, width=75):
    sheets = {}
    for page in insight_pages(read_insights(path, ledger, None), {}):
        page.draw(sheets.setdefault(page.id, Sheet(width, 18)))
    return sheets


def test_a_bar_ends_at_its_value_with_whiskers_at_its_interval():
    scale = Scale(0, 1, 11)
    assert scale.line(scale.bar(0.5, 0.3, 0.8, "")).plain == "━━━┿━●──┤  "
    assert scale.line(scale.interval(0.5, None, None, "")).plain == "     ●     "
    assert scale.bar(None, None, None, "") == {}


@pytest.mark.parametrize(("width", "share"), [(75, 0), (83, 0.1), (75, 1), (200, 1)])
def test_every_page_fits_its_width_and_has_its_sentence_however_little_is_played(played, width, share):
    with Session(played) as session:
        ledger = session.ledger(int(session.last_seq() * share))
    sheets = drawn(played, ledger, width)
    for sheet in sheets.values():
        assert max(line.cell_length for line in sheet.lines) <= width
    for figure in read_insights(played, ledger, None).insights.figures:
        assert (figure.id in sheets) == figure.has_data
        if not (sheet := sheets.get(figure.id)):
            continue
        assert figure.sentence in " ".join(" ".join(line.plain for line in sheet.lines).split())
        cells = sum(1 if figure.kind == "scatter" else len(row.cells) for row in figure.rows)
        assert sum(not isinstance(target.target, str) for target in sheet.targets) == cells


def test_long_wide_and_marked_up_names_stay_text_and_within_the_page(tmp_path):
    names = ["[b]x[/", "模型" * 40, "a" * 200]
    models = {name: {"provider": "sim", "model": str(at)} for at, name in enumerate(names)}
    path = tmp_path / "odd.db"
    Run(path, tournament, parse_arena({"players": names, "models": models, "games": 3})).start().result()
    sheets = drawn(path)
    assert all(line.cell_length <= 75 for sheet in sheets.values() for line in sheet.lines)
    assert drawn(path, width=40).keys() == sheets.keys()
    assert any("[b]x[/" in line.plain for line in sheets["leaderboard"].lines)


async def test_enter_on_a_cell_opens_the_rounds_behind_it(played):
    async with running(size=SMALL) as pilot:
        page = await opened(pilot, played)
        await pilot.press("tab", *["down"] * 2, "enter")
        assert page.page == "dimension_accuracy"
        await pilot.press("j", "l", "l", "enter")
        rounds = await screen(pilot, RoundsScreen)
    second, ledger = page.report.standings.players[1].name, page.report.ledger
    faced = {
        r.key
        for r in ledger.rounds
        if (r.answerer, r.dimension) == (second, "D3") and r.outcome != "self_harm"
    }
    assert set(rounds.keys) == faced != set()


async def test_a_finding_leads_to_its_figure_and_a_player_to_its_page_and_escape_leads_back(played):
    async with running() as pilot:
        page = await opened(pilot, played)
        await pilot.press("enter")
        assert page.page == "leaderboard"
        await pilot.press("down", "enter")
        player = page.report.standings.players[1].name
        assert page.page == f"model:{player}"
        with Session(played) as session:
            missed = session.transcript(page.report.insights.pages[player].missed[0]).attempts[1].question
        await sees(pilot, " ".join(missed.question.split())[:30])
        await pilot.press("y")
        assert "Its vetoed questions" in pilot.app.clipboard
        await pilot.press("escape", "escape")
        assert page.page == "findings"
        await pilot.press("left_square_bracket")
        assert page.page == "judge_self_bias"
        await pilot.press("escape")
        assert pilot.app.screen is not page


async def test_the_figures_follow_the_replayed_moment(played, monkeypatch):
    monkeypatch.setattr(insights, "REFRESH", 0.01)
    with Session(played) as session:
        ledger = session.ledger()
    seq = ledger.rounds[0].seq
    async with running() as pilot:
        await opened(pilot, played, lambda: ledger.as_of(seq))
        await sees(pilot, "0 rated games, 1 round")
        seq = ledger.seq
        await sees(pilot, "15 rated games, 300 rounds")


async def test_labelling_shows_its_cost_first_and_fills_its_figure(played):
    def labels():
        with Session(played) as session:
            return session.facts(RoundLabelled)

    async with running() as pilot:
        page = await opened(pilot, played)
        await pilot.press("m")
        await screen(pilot, Choose)
        await pick(pilot, "heron")
        assert "for about $0.00" in (await screen(pilot, Confirm)).text.plain
        assert not labels()
        await pilot.press("y")
        await until(pilot, lambda: not page.busy)
        await sees(pilot, "labelled by heron (sim)")
    found = page.report.insights
    assert {label.model for label in labels()} == {"heron"}
    assert len(labels()) == found.self_harm_modes.eligible + found.bonus_intent.eligible


async def test_an_outside_ranking_asks_which_column_and_lists_what_it_cannot_match(played, tmp_path):
    async with running() as pilot:
        page = await opened(pilot, played)
        rows = (f"{row.name};{-row.rank};{row.rank}\n" for row in page.report.standings.players)
        (tmp_path / "board.csv").write_text("model;maths;code\nzebra;1;1\n" + "".join(rows), encoding="utf-8")
        await pilot.press("o")
        await screen(pilot, Ask)
        await fill(pilot, tmp_path / "missing.csv")
        await screen(pilot, ErrorDialog)
        await pilot.press("enter", "o")
        await screen(pilot, Ask)
        await fill(pilot, f"'{tmp_path / 'board.csv'}'")
        await sees(pilot, "Which column?")
        await fill(pilot, "maths")
        await sees(pilot, "not matched: zebra")
        assert page.report.outside.spearman_rho.value == pytest.approx(1)


async def test_a_comparison_says_what_it_can_detect_then_gives_its_verdict_and_the_lost_questions(played):
    async with running(size=LARGE) as pilot:
        pilot.app.push_screen(page := CompareScreen(played))
        await until(pilot, lambda: page.is_mounted and not page.busy)
        for name in ("owl", "goldfish"):
            await pilot.press("enter")
            await screen(pilot, Choose)
            await pick(pilot, name)
            await screen(pilot, CompareScreen)
        await sees(pilot, "Too few questions: a margin of 3 points")
        await sees(pilot, "Let them write more")
        await pilot.press("down", "right", "down", "down", "enter")
        await until(pilot, lambda: page.plan)
        assert (page.plan.terms, page.plan.write_more) == (("owl", "goldfish", 0.04, "similar"), True)
        await pilot.press("s")
        assert "can write about" in (await screen(pilot, Confirm)).text.plain
        await pilot.press("y")
        await sees(pilot, "✗ REGRESSED")
        await sees(pilot, "By dimension")
        await pilot.press("G", "enter")
        await screen(pilot, LossDialog)
        await pilot.press("y", "escape", "escape")
        with Session(played) as session:
            [saved] = comparisons(session)
        assert saved.lost[-1].candidate_reply in pilot.app.clipboard
        pilot.app.push_screen(CompareScreen(played))
        await sees(pilot, "✗ REGRESSED")
