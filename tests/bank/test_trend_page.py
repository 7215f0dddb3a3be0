"""The app's page of a bank's nightly comparisons."""

import livingarena
from tests.bank.conftest import adder, write_sums
from tests.tui.test_insights import drawn


def test_the_latest_nights_and_their_failures_come_before_the_earlier_nights(bank, monkeypatch):
    monkeypatch.setattr("livingarena.tui.insights.trend._LATEST", 2)
    write_sums(30)
    results = livingarena.run(bank(old=adder()), "bank.db")
    for candidate in (adder(), adder(), adder(lambda n: n < 20)):
        results.compare("old", "new", config=bank(old=adder(), new=candidate)["models"], margin=20)
    sheet = drawn(results.path)["trend"]
    links = [target.target for target in sheet.targets]
    nights = [link for link in links if isinstance(link, str)]
    assert nights == ["page:comparison-3", "page:comparison-2", "page:comparison-1"]
    assert links[:2] == nights[:2] and links[-1] == nights[-1]
    assert any("Newly failing in new" in line.plain for line in sheet.lines)
    assert max(line.cell_length for line in sheet.lines) <= sheet.width
