import shutil

import pytest

import livingarena
from harness.browser import chromium
from livingarena.engine.providers.sim.fields import demo_arena
from tests.report.browsing import loaded
from tests.report.sessions import played


@pytest.fixture(scope="package")
def _demo(tmp_path_factory):
    arena = demo_arena(games=3).changed(players=["owl", "fox", "goldfish"])
    return played(tmp_path_factory.mktemp("demo") / "demo.db", arena)


@pytest.fixture
def demo(_demo, tmp_path):
    """A finished session of 18 games, half of them self-play."""
    return shutil.copy(_demo, tmp_path / "demo.db")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield chromium(playwright)


@pytest.fixture
def visit(browser):
    """Opens a session's report afresh at an address, and fails the test if the page logs anything."""
    page, errors = browser.new_page(viewport={"width": 1150, "height": 800}), []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: errors.append(message.text))

    def opened(session, address=""):
        if not (report := session.with_suffix(".html")).exists():
            livingarena.open_session(session).report(report)
        page.goto("about:blank")
        page.goto(report.as_uri() + address)
        return loaded(page)

    yield opened
    page.close()
    assert not errors
