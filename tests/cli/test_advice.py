"""What the commands say about a session whose documents, bots and judges change."""

import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

import livingarena

EXAMPLE = Path(__file__).parents[2] / "examples/support"
RUN = ("run", "support/arena.toml", "--session", "s.db")


@pytest.fixture
def probed(command):
    shutil.copytree(EXAMPLE, "support")
    arena = Path("support/arena.toml")
    arena.write_text("rounds = 5\n" + arena.read_text())
    assert command(*RUN).code == 0
    return livingarena.open_session("s.db")


def test_edited_documents_remind_of_a_bots_version_and_renamed_ones_do_not(command, probed):
    Path("support/policies/billing.md").rename("support/policies/paying.md")
    assert "set a new version" not in command(*RUN, "--dry-run").out
    Path("support/policies/paying.md").unlink()
    assert "current keeps its answers to the other questions" in command(*RUN, "--dry-run").out


def test_review_says_that_a_question_no_longer_counts(command, probed):
    name = next(row["id"] for row in probed.answers() if row["source"].startswith("warranty.md"))
    assert "no longer counts" not in command("review", "s.db", name).out
    Path("support/policies/warranty.md").unlink()
    assert command(*RUN).code == 0
    assert "no longer counts" in command("review", "s.db", name).out


def test_junit_has_a_case_for_each_question_in_the_standings(command, probed):
    suites = ET.fromstring(command("export", "s.db", "--format", "junit").out)
    faced = {row.name: row.faced for row in probed.standings().players}
    assert {suite.get("name"): len(suite) for suite in suites} == faced


def test_a_comparison_says_that_its_estimate_leaves_out_the_bots(command, probed):
    sides = ("--baseline", "current", "--candidate", "stale", "--config", "support/arena.toml")
    ran = command("compare", "s.db", *sides, "--dry-run")
    assert "The cost of current, stale is counted only if" in ran.out + ran.err


def test_retiring_a_judge_names_the_option_for_its_replacement(command, probed):
    ran = command("retire", "s.db", probed.arena.judges[0])
    assert ran.code == 2 and "--replace-with" in ran.err


def test_a_column_that_gives_kinds_is_not_listed_as_unused(command):
    Path("q.csv").write_text(
        "question,answer,kind,note\nWhat is 2 + 2?,4,,a\nWho is Zorblat?,,unanswerable,b\n"
    )
    Path("arena.toml").write_text('questions = "q.csv"\nanswerers = ["sim:a"]\n')
    assert 'Not sent: "note". Kinds: 1 unanswerable.' in command("doctor", "arena.toml").out
