import json
import shutil

import pytest

from livingarena.engine.compare.fixes import fix_state
from livingarena.engine.sessions.reader import Session
from livingarena.engine.stats.gaps import Misses


@pytest.fixture
def compare(command):
    def run(baseline, candidate, session="s.db"):
        models = ("--baseline", baseline, "--candidate", candidate, "--config", "arena.toml")
        return json.loads(command("compare", session, *models, "--json").out)

    return run


def states(comparison):
    return {weakness["name"]: weakness["state"] for weakness in comparison["weaknesses"]}


def test_comparisons_say_whether_a_weakness_is_fixed_and_whether_it_has_come_back(probe, hunt, compare):
    probe("no_html")
    hunt("no_html")
    fixed = compare("no_html", "sound")
    assert states(fixed) == {"questions on HTML files": "fixed"}
    assert fixed["notes"][0].startswith("Fixed: questions on HTML files.")
    assert states(compare("sound", "no_html_either")) == {"questions on HTML files": "not fixed"}


def test_a_weakness_of_an_unrelated_model_is_not_asked_about(probe, hunt, compare):
    probe("no_html")
    hunt("no_html")
    assert states(compare("one_file", "sound")) == {}


def test_a_hunt_does_not_change_a_verdict(probe, hunt, compare, tmp_path):
    shutil.copy(probe("no_html"), tmp_path / "unhunted.db")
    hunt("no_html")
    with_hunt, without = compare("no_html", "one_file"), compare("no_html", "one_file", "unhunted.db")
    for key in ("verdict", "difference", "baseline_accuracy", "candidate_accuracy", "available"):
        assert with_hunt[key] == without[key]


@pytest.mark.parametrize(
    ("now", "gaps", "state"),
    [
        ((2, 20), 0, "fixed"),
        ((10, 20), 0, "improved"),
        ((18, 20), 0, "not fixed"),
        ((0, 2), 18, "unclear"),
        ((0, 0), 0, "unclear"),
    ],
)
def test_states_of_a_fix(now, gaps, state):
    assert fix_state(Misses(19, 20), Misses(*now), control_rate=0.1, gaps=gaps) == state


def test_a_bot_that_declines_what_it_never_indexed_is_a_baseline_for_its_fix(probe, compare, tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text(bot.read_text().replace("Something else.", "I don't know."))
    probe("first_pages")
    assert "same reply" not in compare("first_pages", "sound")["sentence"]


def test_a_candidates_answers_on_a_weakness_count_in_no_later_comparison(probe, hunt, compare):
    path = probe("no_html")
    hunt("no_html")
    compare("no_html", "sound")
    with Session(path) as session:
        bank = session.ledger(with_comparisons=True).bank
        answered = bank.answered("sound", bank.latest_sample("sound"))
        assert answered and not any(bank.is_hunted(bank.questions[id]) for id in answered)
