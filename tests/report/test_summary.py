"""The Markdown summary, and how rates and bounds are written in every table."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livingarena.engine.analysis.records import Estimate
from livingarena.engine.analysis.wording import bounds, brief, cell
from tests.report.sessions import command, written
from tests.report.test_costs import bot, probe, questions
from tests.report.test_exports import PAIR


def summary(results):
    results.report(path := results.path.with_suffix(".md"))
    text = path.read_text("utf-8")
    opened = text.partition("<details>")[0]
    assert len(opened.splitlines()) <= 30 and len(text) < 65_536
    assert text.count("<details>") == text.count("</details>")
    return opened, text


def test_a_regression_leads_with_its_verdict_and_what_was_lost(tmp_path):
    rows = questions(400)
    for number, row in enumerate(rows[200:]):
        row["topic"] = f"Topic {number // 4}"
    results = probe(tmp_path / "s.db", {"old": bot(range(390, 400), 0.01)}, rows)
    for name in ("first", "second"):
        models = {"old": bot(range(390, 400), 0.01), name: bot(range(0, 400, 3), 0.002)}
        found = results.compare("old", name, models, all=True)
    results.review_blind(5, lambda _: True)
    opened, text = summary(results)
    assert opened.startswith("## second against old: regressed\n\nRegressed")
    assert f"lost {len(found.lost)} questions" in opened and "67 in Billing" in opened
    assert len(re.findall(r"\| q(\d+) \| Billing \| wrong \| What follows \1\? \|", opened)) >= 5
    assert r"| \$0.0020 |" in opened and "blind labels" in opened
    assert "No idea" not in text and "-100.0 to +100.0" not in text
    assert "50 topics with fewer than 10 questions" in text
    # Each topic's accuracy is given once, with its count.
    assert re.findall(r"(?m)^\| Billing \|.*?%", text) == ["| Billing | 67 | 100.0%"]


def test_a_large_field_is_folded_and_nobody_is_left_out(tmp_path):
    models = {f"bot{n}": bot(range(n), 0.001 * (n + 1)) for n in range(25)}
    opened, text = summary(probe(tmp_path / "s.db", models, questions(30)))
    assert "| bot0 |" in opened and "| bot24 |" not in opened
    leaderboard = text.partition("Accuracy by dimension")[0]
    assert all(leaderboard.count(f"\n| {name} |") == 1 for name in models)


def test_no_table_gives_a_rate_from_two_questions_without_its_count(tmp_path):
    path = written(
        tmp_path / "s.db", PAIR, [(f"q{n}", outcome) for n, outcome in enumerate(["hit", "correct"] * 2)]
    )
    assert command("report", path, "-o", tmp_path / "s.md")[0] == 0
    for text in (command("standings", path)[1], (tmp_path / "s.md").read_text("utf-8")):
        rows = [line for line in text.splitlines() if re.match(r"[|\d ]+[ab] \(sim\) ", line)]
        assert len(rows) == 2 and all("/2" in row and "%" not in row for row in rows)


@pytest.mark.parametrize(
    ("figure", "unit", "shown"),
    [
        (Estimate(0.5, None, None, 2, 1), "rate", "1/2"),
        (Estimate(0.5, None, None, 2), "rate", "50% n=2"),
        (Estimate(-1.0, None, None, 2), "points", "-100 n=2"),
        (Estimate(0.5, None, None, 10, 5), "rate", "50.0%"),
    ],
)
def test_a_narrow_cell_shows_its_count_when_that_is_small(figure, unit, shown):
    assert brief(cell(figure, unit)) == shown


def test_a_bound_has_one_decimal_unless_that_would_contradict_the_verdict():
    assert bounds(Estimate(0, -0.0212, 0.0149, 9), 0.03) == ("-2.1", "+1.5")
    assert bounds(Estimate(0, -0.02996, -0.0004, 9), 0.03) == ("-2.996", "-0.04")
    assert bounds(Estimate(0, -0.03, 0.0, 9), 0.03) == ("-3.0", "+0.0")


@settings(derandomize=True, max_examples=200)
@given(st.sampled_from([0.5, 2.25, 3, 10]), st.integers(-2000, 2000), st.integers(-2000, 2000))
def test_the_verdict_read_from_the_written_bounds_is_the_verdict(margin, low, high):
    gap = Estimate(0, -margin / 100 + low / 1e6, high / 1e6, 100)
    written_low, written_high = map(float, bounds(gap, margin / 100))
    assert (written_low > -margin, written_high < 0) == (gap.low > -margin / 100, gap.high < 0)


def test_a_tie_is_not_called_a_lead(tmp_path):
    models = {"a": bot(range(3)), "b": bot(range(3, 6)), "c": bot(range(35))}
    opened, _ = summary(probe(tmp_path / "s.db", models))
    assert "- a and b tie for the highest accuracy.\n" in opened


def test_reviews_that_undo_a_verdict_are_named_with_their_effect(tmp_path):
    results = probe(tmp_path / "s.db", {"old": bot(())}, questions(60))
    assert (
        results.compare("old", "new", {"old": bot(()), "new": bot(range(12))}, all=True).state == "regressed"
    )
    for number in range(10):
        results.review(f"q{number}", "correct", answerer="new")
    results.review("q10", "strike")
    opened, _ = summary(results)
    assert 'reviews undid the verdict "regressed"' in opened and "ran out" not in opened
    assert "overruled 10 grades and struck 1 question" in opened and "from -20.0 to -1.7 points" in opened
    assert "Reviewed: 11 answers" in opened
