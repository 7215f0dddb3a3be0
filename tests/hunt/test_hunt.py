import json
import shutil

import pytest

import livingarena
from harness.measures import calls_made_again, rows

PRICE = ", price = { input = 1.0, output = 4.0 }"


def names(found):
    return [weakness["name"] for weakness in found["weaknesses"]]


def calls(path):
    return rows(path, "SELECT count(*) FROM calls")[0][0]


@pytest.mark.parametrize(
    ("bot", "expected"),
    [
        ("no_html", ["questions on HTML files"]),
        ("one_file", ["questions on the file it/it-0.md"]),
        ("first_pages", ["questions on text after a file's opening passage"]),
        ("sound", []),
    ],
)
def test_a_hunt_names_the_fault_and_nothing_that_merely_overlaps_it(probe, hunt, bot, expected):
    probe(bot)
    assert names(hunt(bot, "--questions", 96)) == expected


@pytest.mark.parametrize(
    ("bot", "kind", "expected"),
    [
        ("sound", "unanswerable", ["unanswerable questions, which it should decline"]),
        ("needs_exact_words", "unanswerable", []),
        ("needs_exact_words", "reworded", ["questions reworded with typing errors"]),
    ],
)
def test_a_hunt_tries_the_kinds_of_question_that_the_arena_names(probe, hunt, bot, kind, expected):
    probe(bot, games=2, kinds=("direct", kind))
    assert names(hunt(bot, "--questions", 120)) == expected


def test_a_weakness_that_most_controls_have_does_not_hide_another(probe, hunt):
    probe("first_pages", games=2, kinds=("direct", "unanswerable"))
    found = hunt("first_pages", "--questions", 144)
    assert sorted(names(found)) == [
        "questions on text after a file's opening passage",
        "unanswerable questions, which it should decline",
    ]
    assert all(weakness["control_miss_rate"] < 0.2 for weakness in found["weaknesses"])


def test_a_kind_that_is_added_later_reopens_a_hunt(probe, hunt):
    probe("sound", games=2)
    assert names(hunt("sound", "--questions", 24)) == []
    probe("sound", games=2, kinds=("direct", "unanswerable"))
    assert names(hunt("sound", "--questions", 96)) == ["unanswerable questions, which it should decline"]


def test_a_hunt_refuses_passages_that_have_changed_and_keeps_its_weakness(probe, hunt, command, tmp_path):
    results = livingarena.open_session(probe("no_html"))
    [before] = hunt("no_html")["weaknesses"]
    (tmp_path / "docs/it/it-1.html").unlink()
    ran = command("hunt", "s.db", "--model", "no_html", "--config", "arena.toml")
    assert ran.code == 2 and "The documents have changed" in ran.err
    assert command("run", "arena.toml", "--session", "s.db").code == 0
    assert list(results.insights().weaknesses[0].questions) == before["questions"]
    [again] = hunt("no_html")["weaknesses"]
    assert again["name"] == before["name"] and set(again["questions"]).isdisjoint(before["questions"])


def test_a_weakness_has_its_rates_its_examples_and_fresh_questions_that_exports_hold(probe, hunt):
    results = livingarena.open_session(probe("no_html"))
    before = {answer["question"] for answer in results.answers()}
    [weakness] = hunt("no_html")["weaknesses"]
    assert weakness["miss_rate"] > 0.9 and weakness["control_miss_rate"] < 0.2
    answers = {answer["id"]: answer for answer in results.answers()}
    for answer in (answers[id] for id in weakness["questions"]):
        assert ".html" in answer["source"] and answer["origin"] == "hunt"
        assert answer["question"] not in before
    assert weakness["examples"][0]["reply"] == "Something else."


def test_aimed_questions_leave_the_standings_and_the_bank_of_questions_alone(probe, hunt, command):
    path = probe("no_html")

    def counted():
        standings = json.loads(command("standings", "s.db", "--json").out)
        return standings["players"], command("export", "s.db", "--format", "questions").out

    before = counted()
    hunt("no_html")
    assert counted() == before
    assert livingarena.open_session(path).finished
    made = calls(path)
    assert command("run", "arena.toml", "--session", "s.db").code == 0
    assert calls(path) == made


def test_a_hunt_that_is_over_costs_nothing_again(probe, hunt):
    path = probe("no_html")
    first, made = hunt("no_html"), calls(path)
    assert hunt("no_html") == first
    assert calls(path) == made


def test_the_cost_comes_first_and_a_dry_run_calls_nothing(probe, command):
    path = probe("no_html", price=PRICE)
    made = calls(path)
    ran = command("hunt", "s.db", "--model", "no_html", "--config", "arena.toml", "--dry-run")
    assert "up to 200 fresh questions" in ran.out and "calls ($1." in ran.out
    assert calls(path) == made


def test_a_hunt_stops_at_its_budget_and_then_ends_as_an_unbroken_one_does(probe, hunt, tmp_path):
    path = probe("no_html", price=PRICE)
    shutil.copy(path, tmp_path / "whole.db")
    results = livingarena.open_session(path)
    budget = results.spend().total.usd + 0.1
    stopped = hunt("no_html", "--budget", budget, code=3)
    assert stopped["asked"] and "budget" in stopped["stopped"]
    assert results.spend().total.usd <= budget
    assert hunt("no_html", "--budget", "inf") == hunt("no_html", session="whole.db")
    assert calls_made_again(path) == 0


def test_a_higher_limit_goes_on_with_the_same_hunt(probe, hunt):
    probe("no_html")
    early = hunt("no_html", "--questions", 12)
    assert (early["asked"], early["weaknesses"]) == (12, [])
    assert [suspect["name"] for suspect in early["suspects"]] == ["questions on HTML files"]
    assert names(hunt("no_html")) == ["questions on HTML files"]


def test_a_changed_bot_gets_a_new_hunt_and_its_old_weakness_is_kept(probe, hunt, tmp_path):
    path = probe("no_html")
    hunt("no_html")
    bot = tmp_path / "bot.py"
    bot.write_text(bot.read_text().replace('not path.endswith(".html")', "True"))
    assert names(hunt("no_html", "--questions", 24)) == []
    [kept] = livingarena.open_session(path).insights().weaknesses
    assert kept.confirmed and kept.earlier_version


def test_overruling_the_misses_takes_a_weakness_back(probe, hunt):
    results = livingarena.open_session(probe("no_html"))
    [weakness] = hunt("no_html")["weaknesses"]
    for id in weakness["questions"]:
        results.review(id, "correct")
    assert weakness["name"] not in [kept.name for kept in results.insights().weaknesses if kept.confirmed]


def test_insights_and_reports_open_with_a_suspect_and_then_with_the_weakness(probe, hunt, command, tmp_path):
    results = livingarena.open_session(probe("no_html"))
    assert (
        results.insights().findings[0].text.startswith("Suspect in no_html, not confirmed: questions on HTML")
    )
    by_file = results.insights().accuracy_by_file["no_html"]
    assert {name.rpartition(".")[2] for name, rate in by_file.items() if rate.count == 0} == {"html"}
    hunt("no_html")
    confirmed = "Confirmed weakness of no_html: questions on HTML files."
    assert command("insights", "s.db").out.splitlines()[2].startswith(f"- {confirmed}")
    for name in ("report.html", "report.md"):
        results.report(tmp_path / name)
        text = (tmp_path / name).read_text().replace("\\", "")
        assert confirmed in text and "Suspect in" not in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--model", "no_htm"), 'Did you mean "no_html"?'),
        (("--model", "asker"), "not one of the models that answer"),
        (("--model", "no_html", "--questions", 0), "Give a number from 12"),
    ],
)
def test_mistakes_are_named(probe, command, arguments, said):
    probe("no_html", games=1)
    ran = command("hunt", "s.db", "--config", "arena.toml", *arguments)
    assert ran.code == 2 and said in ran.err


def test_a_probe_without_askers_cannot_hunt(tmp_path):
    (tmp_path / "rows.csv").write_text("question,answer\nWhat is 2+2?,4\n")
    arena = {"questions": [tmp_path / "rows.csv"], "answerers": ["sim:bot"], "judges": ["sim:judge-1"]}
    with pytest.raises(livingarena.ArenaError, match="needs askers"):
        livingarena.run(arena, tmp_path / "s.db").hunt("sim:bot")
