"""The size of the report of 36,000 simulated rounds, and how long Chromium takes to open it.

It needs Chromium on the path, and the extra `browser`. Times are medians of five new pages.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import livingarena
from benchmarks.samples import sample
from harness.browser import chromium


def opening(browser, report):
    """Returns the seconds until the page has loaded, and until every round can be searched."""
    with browser.new_page() as page:
        began = time.perf_counter()
        page.goto(report.as_uri())
        loaded = time.perf_counter() - began
        while "36,000 of 36,000" not in page.text_content("#count"):
            time.sleep(0.02)
        return loaded, time.perf_counter() - began


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        livingarena.open_session(sample("r36000")).report(report := Path(folder, "report.html"))
        browser = chromium(playwright)
        loaded, whole = map(
            statistics.median, zip(*(opening(browser, report) for _ in range(5)), strict=True)
        )
        print(f"{report.stat().st_size / 1e6:.1f} MB, loaded in {loaded:.1f} s, every round in {whole:.1f} s")


if __name__ == "__main__":
    main()
