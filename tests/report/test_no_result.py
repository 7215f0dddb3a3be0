"""A comparison that stops before it has a result does not pass for the one before it."""

from xml.etree import ElementTree

import pytest

import livingarena
from tests.compare.lab import DOWN, Lab, knows


def written(lab, name, **options):
    results, path = livingarena.open_session(lab.path), lab.folder / name
    (results.export if name.endswith(".xml") else results.report)(path, **options)
    return path.read_text("utf-8")


def totals(lab, **options):
    root = ElementTree.fromstring(written(lab, "junit.xml", **options))
    return root.get("tests"), root.get("errors")


@pytest.mark.parametrize("failing", ["judge", "new"], ids=["in the first check", "after the plan"])
def test_the_last_verdict_does_not_stand_in_for_it(tmp_path, failing):
    lab = Lab(tmp_path, 120, knows(100))
    assert lab.compare().verdict == "held"
    reply = lab.reply
    lab.models["old"] = lambda n: f"I say: G{n}"
    lab.reply = lambda name, request: (
        DOWN if name == failing and request.purpose != "check" else reply(name, request)
    )
    assert lab.compare().sentence.startswith("Unfinished") and lab.stopped

    assert written(lab, "summary.md").startswith("## No verdict for new")
    assert "The newest comparison, of new, has no question" in written(lab, "report.html")
    assert totals(lab) == ("1", "1")
    assert written(lab, "summary.md", comparison=1).startswith("## new against old: held")
    assert totals(lab, comparison=1)[1] == "0"

    lab.reply = reply
    assert lab.compare().verdict == "held"
    assert written(lab, "summary.md").startswith("## new against old: held") and totals(lab)[1] == "0"


def test_a_later_run_is_newer_than_the_attempt(tmp_path):
    lab = Lab(tmp_path, 10, knows(100), lambda n: DOWN)
    lab.compare()
    assert totals(lab) == ("1", "1")
    lab.run(range(11))
    assert totals(lab) == ("11", "0") and written(lab, "summary.md").startswith("## LivingArena")
