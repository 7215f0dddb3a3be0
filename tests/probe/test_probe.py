import csv
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import livingarena
from harness.documents import TOPICS
from harness.probes import arena, failures_per_question, named_topics, play
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.reader import Session

EXAMPLE = Path(__file__).parents[2] / "examples" / "support"
TWO = {"strong": {"skill": 4}, "weak": {"skill": 0}}


def turns(results):
    return [(each, turn) for each in results.rounds() for turn in (each, *each["others"])]


def name_of(each):
    return "{game}.{match}.{round}".format(**each)


@pytest.fixture
def results(topics, tmp_path):
    return livingarena.run(arena(topics, TWO, 80), tmp_path / "probe.db")


def test_all_answer_the_same_questions_and_are_ranked_on_them(results):
    table = results.standings()
    valid = {each["question"] for each in results.rounds() if each["outcome"] != "self_harm"}
    for row in table.players:
        own = {
            each["question"]: turn["outcome"]
            for each, turn in turns(results)[::-1]
            if turn["answerer"] == row.name
        }
        assert valid <= own.keys() and row.faced == len(valid) and row.elo is None
        assert row.correct == sum(own[question] == "correct" for question in valid)
        assert row.accuracy_low < row.accuracy <= row.accuracy_high
    assert [(row.name, row.rank_low, row.rank_high) for row in table.players] == [
        ("strong", 1, 1),
        ("weak", 2, 2),
    ]
    weak = table["weak"]
    assert weak.difference_low < weak.accuracy - table["strong"].accuracy < weak.difference_high < 0
    assert results.insights().players["weak"].accuracy.low == weak.accuracy_low
    assert set(Counter((each["asker"], each["answerer"]) for each in results.rounds()).values()) == {20}


def test_a_probe_needs_no_subject():
    results = livingarena.run({"askers": ["sim:a"], "answerers": ["sim:b", "sim:c"], "games": 2})
    assert "D1" in results.insights().players["sim:b"].dimensions
    assert results.standings()["sim:b"].faced == results.standings()["sim:c"].faced > 10


def test_it_covers_every_topic_and_comes_back_to_the_weak_one(topics, tmp_path):
    settings = arena(topics, {"bot": {"skill": 3.5, "weak_spots": {"topic-c": 5}}}, matches_at_once=1)
    probe, even = (play(settings, tmp_path / f"{even}.db", even) for even in (False, True))
    assert failures_per_question(probe) > 2 * failures_per_question(even)
    assert named_topics(probe) == {("bot", "topic-c")}
    asked = Counter(each["dimension"] for each in probe.rounds())
    assert min(asked[topic] for topic in TOPICS) >= 4


def test_a_review_changes_one_answerers_result_and_a_strike_all(results, command):
    def counts():
        return [(results.standings()[name].correct, results.standings()[name].faced) for name in TWO]

    (strong, size), (weak, _) = before = counts()
    at = next(
        name_of(each)
        for each, turn in turns(results)
        if turn is not each
        and (each["outcome"], turn["answerer"], turn["outcome"]) == ("correct", "weak", "hit")
    )
    assert "--answerer" in command("review", results.path, at, "correct").err
    shown = command(
        "review", results.path, at, "correct", "--answerer", "weak (sim)", "--note", "Fair enough"
    ).out
    assert "Passage, from topic-" in shown and "Fair enough" in shown
    assert counts() == [(strong, size), (weak + 1, size)]
    assert "review of 1 round" in command("standings", results.path).out
    results.report(results.path.with_suffix(".html"))
    assert "Reviewed: 1 answer, of which 1 changed" in results.path.with_suffix(".html").read_text("utf-8")
    results.review(at, "strike")
    assert counts() == [(strong - 1, size - 1), (weak, size - 1)]
    results.review(at, "undo")
    results.review(at, "undo", answerer="weak")
    assert counts() == before


def test_an_added_answerer_answers_all_and_is_attacked_too(results):
    before = results.standings()["weak"].faced
    table = results.add("sim:new").standings()
    assert len({row.faced for row in table.players}) == 1 and table["sim:new"].faced > before
    assert Counter(each["answerer"] for each in results.rounds()) == {"strong": 40, "weak": 40, "sim:new": 40}


def test_a_comparison_names_the_source_of_each_loss_and_changes_no_standing(results):
    before = results.standings()
    found = results.compare("strong", "weak")
    assert found.verdict == "regressed" and found.lost
    assert all(each.source.startswith(f"{each.dimension}.md, Part") for each in found.lost)
    assert results.standings() == before


def test_a_budget_holds_and_resuming_pays_for_nothing_twice(topics, tmp_path):
    settings = arena(topics, TWO, 40, budget=0.25)
    for table in settings["models"].values():
        table |= {"price": {"input": 10, "output": 10}, "max_tokens": 500}
    with pytest.warns(RuntimeWarning, match="budget"):
        results = livingarena.run(settings, tmp_path / "s.db")
    assert not results.finished and 0 < results.spend().total.usd <= 0.25
    assert results.resume(budget=100).finished
    assert not any("Left out for all" in note for note in results.standings().notes)
    with Session(results.path) as session:
        assert set(
            Counter(each.place for each in session.facts(CallEnded, "purpose != 'check'")).values()
        ) == {1}


def test_the_example_runs_as_it_is_and_every_command_reads_it(command, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "support")
    ran = command("run", "support/arena.toml", "--session", "s.db")
    assert ran.code == 0 and re.search(r"warranty .*◆", ran.out) and "under attack" in ran.out
    shutil.rmtree(tmp_path / "support")
    rows = json.loads(command("standings", "s.db", "--json").out)["players"]
    assert [(row["name"], row["rank_low"], row["elo"], row["open_book"]) for row in rows] == [
        ("current", 1, None, False),
        ("stale", 2, None, False),
    ]
    assert "In warranty.md, Warranty › " in command("insights", "s.db", "--model", "stale").out
    assert "8 of 8 passages" in command("insights", "s.db").out
    lines = list(csv.DictReader(command("export", "s.db", "--format", "csv").out.splitlines(True)))
    answered = Counter(
        each["answerer"] for each in lines if each["outcome"] != "self_harm" and each["source"]
    )
    assert min(answered.values()) >= rows[0]["faced"]
    assert command("export", "s.db", "--format", "battles").code == 2
    assert command("report", "s.db", "-o", "r.md").code == command("report", "s.db", "-o", "r.html").code == 0
    assert "| Dimension | current | stale |" in Path("r.md").read_text("utf-8")
    assert str(tmp_path) not in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize("key", ["", "OPENAI_API_KEY"])
def test_the_preset_loads_also_with_its_comments_taken_out(command, monkeypatch, key):
    if key:
        monkeypatch.setenv(key, "dummy")
    text = command("preset", "documents").out
    Path("a.toml").write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", text))
    loaded = livingarena.load_arena("a.toml")
    assert loaded.is_probe and set(loaded.models) == {"bot", "rag", "agent"}
    assert loaded.askers[0].startswith("openai:" if key else "local:")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"askers": ["sim:a"]}, "needs answerers"),
        ({"answerers": ["sim:a"]}, "needs askers"),
        ({"players": ["sim:a", "sim:b"], "askers": ["sim:a"], "answerers": ["sim:b"]}, "Remove players"),
        ({"askers": ["sim:a"], "answerers": ["sim:b"], "pairing": "adaptive"}, "takes no pairing"),
        ({"players": ["sim:a", "python:bot.py:answer"]}, "can only answer"),
        ({"askers": ["sim:a"], "answerers": [lambda q: q, lambda q: q]}, "same name"),
        ({"players": ["sim:a", "sim:b"], "subject": {"dimensions": ["A", "a"]}}, "twice"),
    ],
)
def test_a_bad_arena_names_its_cause(settings, said):
    with pytest.raises(ArenaError, match=said):
        livingarena.load_arena(settings)
