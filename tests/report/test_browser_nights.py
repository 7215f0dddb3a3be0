"""The report of a probe with many comparisons, as a reader who has only the file uses it."""

import shutil

import pytest

import livingarena
from tests.report.browsing import A4, BROKEN_WORDS, DESKTOP, PHONE, WIDE_TABLES, lay_out, says
from tests.report.nights import LAST_MISSES, compare, nightly

pytestmark = pytest.mark.browser

CUT_OFF = """(root) => [...root.querySelectorAll("dd, math, code")].filter((element) => {
    const box = element.getBoundingClientRect(), room = element.closest("dd").getBoundingClientRect();
    return box.right > room.right + 1 || element.closest("dd").scrollWidth > room.width + 1;
}).map((element) => element.textContent.slice(0, 40))"""


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    return nightly(tmp_path_factory.mktemp("nights") / "nights.db").path


@pytest.fixture
def copied(nights, tmp_path):
    return livingarena.open_session(shutil.copy(nights, tmp_path / "copy.db"))


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    skills = {"asker": 2, "fresh": 3, "stale": -1}
    models = {name: {"provider": "sim", "model": name, "traits": {"skill": n}} for name, n in skills.items()}
    arena = {"askers": ["asker"], "answerers": ["fresh", "stale"], "games": 2, "models": models}
    return livingarena.run(arena, tmp_path_factory.mktemp("probe") / "probe.db")


def address(page):
    return page.evaluate("location.hash")


def open_entries(page):
    return page.locator("details[data-entry][open]").evaluate_all(
        "all => all.map((one) => one.dataset.entry)"
    )


def test_overruled_losses_are_shown_with_their_effect(visit, copied):
    for number in LAST_MISSES[:10]:
        copied.review(f"q{number}", "correct", "Fine by me", "night_10")
    copied.review("q10", "declined", "", "night_10")
    page = visit(copied.path)
    opening = page.inner_text("#answer")
    assert 'reviews undid the verdict "regressed"' in opening and "ran out" not in opening
    assert "overruled 10 grades" in opening and "from -23.3 to -6.7 points" in opening
    assert page.locator("#reviews tbody tr").count() == 11 and "ruled declined" in page.inner_text("#reviews")
    page.get_by_role("link", name="q3", exact=True).click()
    page.locator("#list dd", has_text="ruling: correct. Fine by me").wait_for()


def test_the_address_of_an_opened_round_reopens_it(visit, nights):
    page = visit(nights, "#rounds")
    page.locator("#list summary").nth(3).click()
    opened, saved = open_entries(page), address(page)
    page.locator("#list summary").nth(3).click()
    assert address(page) == "#rounds"
    assert len(opened) == 1 and open_entries(visit(nights, saved)) == opened


def test_an_opened_round_far_down_a_list_is_reopened_in_that_list(visit, nights):
    page = visit(nights, "#rounds?answerer=live")
    page.click("#more")
    page.locator("#list summary").nth(70).press("Enter")
    opened = open_entries(page)
    page = visit(nights, address(page))
    assert open_entries(page) == opened and page.input_value("[name=answerer]") == "live"
    assert 0 <= page.locator("#list details[open]").bounding_box()["y"] < 400


def test_saved_addresses_mean_the_same_in_a_later_report(visit, nights, copied):
    page = visit(nights)
    page.locator("#lost summary").nth(2).click()
    loss, opened = address(page), open_entries(page)
    assert visit(nights, loss).locator("#lost details[open]").count() == 1
    lists = {}
    for link in ("#comparison-10 .links a", "#model-cheap .links a", "#dimension_accuracy td a >> nth=4"):
        page = visit(nights)
        page.click(link)
        says(page, "listed")
        lists[address(page)] = page.inner_text("#count"), page.locator("#list .key").all_inner_texts()

    compare(copied, "night_11", (30, 31, 32))
    assert open_entries(visit(copied.path, loss)) == opened
    for saved, shown in lists.items():
        page = visit(copied.path, saved)
        assert (page.inner_text("#count"), page.locator("#list .key").all_inner_texts()) == shown


@pytest.mark.parametrize("saved", ["#rounds?link=146", "#rounds?list=missed/nobody", "#comparison-99/0.1.1"])
def test_an_address_of_an_unknown_list_or_question_says_so(visit, nights, saved):
    page = visit(nights, saved)
    assert "does not have the" in page.inner_text("#count") and not page.locator("#list details").count()


@pytest.mark.parametrize("layout", [DESKTOP, PHONE, A4])
def test_long_formulas_are_shown_whole_and_no_word_is_broken(visit, nights, layout):
    page = visit(nights)
    lay_out(page, *layout)
    page.locator("#lost summary").first.click()
    reply = page.locator("#lost details[open] dd:has(math)").first
    reply.wait_for()
    assert (
        "ω" in reply.text_content() and "Ω" in reply.text_content() and "\\frac" not in reply.text_content()
    )
    assert "from $100 to 200$, or $5-10$ a day" in reply.inner_text() and "$x^2$" not in reply.inner_text()
    assert page.locator("#lost details[open]").evaluate(CUT_OFF) == []
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate(WIDE_TABLES) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= layout[0]


def test_a_list_of_one_answerer_shows_and_filters_that_answerers_results(visit, probe):
    page = visit(probe.path)
    page.click("#model-stale .links a")
    says(page, "Missed by stale")
    rows = page.locator("#list summary")
    assert rows.count() == len(probe.insights().pages["stale"].missed) > 5
    assert set(page.locator("#list .outcome").all_inner_texts()) == {"Missed"}
    assert all(who.endswith("stale (sim)") for who in page.locator("#list .who").all_inner_texts())
    page.select_option("[name=outcome]", "correct")
    assert rows.count() == 0
    page.select_option("[name=answerer]", "fresh (sim)")
    assert set(page.locator("#list .outcome").all_inner_texts()) == {"Correct"}


def test_opening_a_number_moves_the_focus_every_time(visit, nights):
    page = visit(nights)
    link = page.locator("#dimension_accuracy td a").first
    for _ in range(2):
        link.press("Enter")
        page.locator("#count:focus").wait_for()
        assert 0 <= page.locator("#count").bounding_box()["y"] < 800
    page.click("#back")
    assert link.evaluate("(element) => element === document.activeElement")


@pytest.mark.parametrize("layout", [DESKTOP, PHONE])
def test_the_navigation_fits_and_every_comparison_can_be_reached(visit, nights, layout):
    page = visit(nights)
    lay_out(page, *layout)
    boxes = [link.bounding_box() for link in page.locator("nav a").all()]
    assert all(box["x"] + box["width"] <= layout[0] for box in boxes)
    page.click(".checkpoints a[href='#comparison-3']")
    page.locator("#comparison-3 table").wait_for()


def test_in_print_the_leaderboard_is_near_the_start_and_the_losses_follow_whole(visit, nights):
    import pypdfium2

    with pypdfium2.PdfDocument(visit(nights).pdf(format="A4")) as printed:
        pages = [page.get_textpage().get_text_range() for page in printed]
    first = next(number for number, text in enumerate(pages, 1) if "Leaderboard" in text)
    assert first <= 4 and "".join(pages[first:]).count("night_10 says zebra") == len(LAST_MISSES)


def test_the_trend_shows_the_margin_and_each_verdict(visit, nights):
    chart = visit(nights).locator("#trend .series").first
    states = [point.comparison.state for point in livingarena.open_session(nights).trend().checkpoints]
    drawn = chart.locator(".verdict").evaluate_all("all => all.map((mark) => mark.classList[1])")
    assert drawn == states and chart.locator(".margin").count() == 1


@pytest.mark.parametrize("failures", ["#lost", "#newly-failing", "#still-failing"])
def test_a_failure_shows_the_reply_and_what_the_bot_retrieved(visit, nights, failures):
    page = visit(nights)
    page.locator(f"{failures} summary").first.click()
    page.locator(f"{failures} dd", has_text="Retrieved passage about").first.wait_for()
    assert "night_10 says zebra" in page.inner_text(f"{failures} details[open]")


def test_a_search_finds_replies_in_old_and_new_comparisons_and_the_id_of_a_row(visit, nights):
    page = visit(nights)
    for text, count in (("night_3 zebrax", "0 of 60 rounds, and 1 from"), ("q45", "1 of 60 rounds")):
        page.fill("[name=text]", text)
        says(page, count)
    page.fill("[name=text]", "night_10 says")
    says(page, f"and {len(LAST_MISSES) + 2} from comparisons")
