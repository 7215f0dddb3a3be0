"""The report as a reader uses it. `make test-browser` runs these."""

from itertools import pairwise

import pytest

import livingarena
from livingarena.engine.providers.sim.fields import demo_arena, sim_arena
from tests.report.browsing import A4, BROKEN_WORDS, PHONE, WIDE_TABLES, lay_out, loaded, says
from tests.report.sessions import written
from tests.report.test_report import MARKUP

pytestmark = pytest.mark.browser
LONG = "qwen3_235b_a22b_instruct_2507_step_140000"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """800 rounds with self-play, a checkpoint that held, and then one that regressed."""
    demo, folder = demo_arena(games=4), tmp_path_factory.mktemp("browser")
    arena = demo.changed(
        players=["owl", "fox", "goldfish", LONG], models=demo.models | {LONG: demo.spec("parrot")}
    )
    results = livingarena.run(arena, folder / "s.db")
    for name, skill in (("good", 9), (f"{LONG}_b", -3)):
        results.compare(
            "owl", name, {name: {"provider": "sim", "model": name, "traits": {"skill": skill}}}, all=True
        )
    results.report(folder / "s.html")
    return results


def test_the_report_opens_with_the_newest_verdict_and_a_picture(visit, results):
    page = visit(results.path)
    assert "regressed against owl" in page.inner_text(".headline")
    assert page.locator("#answer svg").bounding_box()["y"] < 500 and "has held if" in page.inner_text(
        "#answer"
    )
    assert page.locator("nav a[href='#comparison-2'], nav a[href='#earlier']").count() == 2


def test_a_difference_opens_both_replies_and_every_lost_question_is_listed(visit, results):
    page, newest = visit(results.path), results.trend().checkpoints[-1].comparison
    assert page.locator("#lost details").count() == len(newest.lost) > 20
    page.click("#comparison-2 .links a")
    says(page, f"{len(newest.lost)} listed")
    page.locator("#comparison-2 table").first.locator("tbody tr").last.locator("a").last.click()
    says(page, "on which the two models differ")
    page.locator("#list summary").first.click()
    shown = page.locator("#list .texts").first.inner_text()
    assert all(words in shown for words in ("owl (sim): right", "_b (sim): wrong", "WRONG"))


def test_the_address_holds_a_round_a_search_and_a_list(visit, results):
    page = visit(results.path, "#38.1.7")
    assert page.locator("#list details[open] .key").all_inner_texts() == ["38.1.7"]
    page.fill("[name=text]", "12.1.7")
    assert page.evaluate("location.hash") == "#12.1.7"

    page.locator("#models .links a").first.click()
    says(page, "Missed by")
    assert page.input_value("[name=text]") == ""
    page.select_option("[name=dimension]", "D2")
    narrowed = page.inner_text("#count")
    page.reload()
    assert loaded(page).inner_text("#count") == narrowed and page.input_value("[name=dimension]") == "D2"
    page.fill("[name=text]", "python")
    says(page, "of 800 rounds")
    page.go_back()
    says(page, narrowed)
    assert page.input_value("[name=text]") == ""


def test_every_number_opens_as_many_rounds_or_says_what_it_counts(visit, results):
    page = visit(results.path)
    rows = page.evaluate(
        """() => [...document.querySelectorAll(":is(#players, #askers, #judges) td a[data-list]")]
            .map((link) => [link.title, link.dataset.title, lists[link.dataset.list].length])"""
    )
    assert len(rows) > 100
    for tip, title, listed in rows:
        assert f"/{listed:,}" in tip or f"n={listed:,}" in tip or "which lie in these rounds" in title
    own = next(record for record in results.rounds() if record["asker"] == record["answerer"])
    says(visit(results.path, f"#{own['game']}.1.1"), "1 of 800 rounds")
    assert "self-play" in page.inner_text("#list summary")


def test_show_more_puts_the_focus_on_the_first_new_round(visit, results):
    page = visit(results.path, "#rounds")
    page.click("#more")
    assert page.evaluate("[...byId('list').children].indexOf(document.activeElement.parentElement)") == 40


@pytest.mark.parametrize(("width", "media"), [PHONE, A4])
def test_long_names_fit_a_phone_and_a_sheet_of_a4(visit, results, width, media):
    page = visit(results.path)
    lay_out(page, width, media)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(WIDE_TABLES) == page.evaluate(BROKEN_WORDS) == []
    ticks = [box for tick in page.locator(".leaderboard .tick").all() if (box := tick.bounding_box())]
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(ticks))


def test_lost_questions_are_printed_whole(visit, results):
    page = visit(results.path)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#lost details[open]").count() == page.locator("#lost details").count() > 0
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not page.locator("#lost details[open]").count()


def test_latex_is_maths_and_markup_and_money_stay_text(visit, tmp_path):
    text = r"Is $\frac{x^2}{2} \le \sqrt{3}$, for $5 and then $6, or $\nosuch{1}$? " + MARKUP
    page = visit(
        written(tmp_path / "s.db", sim_arena({"a": {}, "b": {}}, {"j": {}}), [(text, "hit")]), "#1.1.1"
    )
    question = page.locator("#list dd").first
    assert [question.locator(tag).count() for tag in ("math", "mfrac msup", "msqrt", "img")] == [1, 1, 1, 0]
    assert r"for $5 and then $6, or $\nosuch{1}$? " + MARKUP in question.inner_text()
    assert page.title() == "s · LivingArena"


def test_one_game_says_who_won_and_draws_nothing_without_data(visit, tmp_path):
    page = visit(livingarena.run({"players": ["sim:a", "sim:b"], "games": 1}, tmp_path / "s.db").path)
    assert "in the one game played" in page.inner_text(".headline") and "needs 5 games" in page.inner_text(
        ".headline"
    )
    assert not page.locator(".map").count() and "Too little data" not in page.inner_text("main")
