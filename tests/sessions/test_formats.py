"""A session of each released format must open whole, for good. Never remake these files."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reader import Session

LARGE, SMALL = "local:HuggingFaceTB/SmolLM3-3B", "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"


@pytest.fixture
def path(tmp_path):
    """The keyless game, as the two local models really played it."""
    return Path(shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path))


def test_format_1_gives_every_fact_and_text(path):
    with Session(path) as session:
        assert Counter(type(fact).__name__ for fact in session.events(0)) == {
            "RunStarted": 1,
            "GamePlanned": 1,
            "CallStarted": 20,
            "CallEnded": 20,
            "QuestionAsked": 6,
            "VoteCast": 10,
            "AnswerGiven": 4,
            "AnswerGraded": 4,
            "RoundScored": 6,
            "RunEnded": 1,
        }
        assert (session.arena.players, session.arena.judges) == ((LARGE, SMALL), (LARGE,))
        assert len(session.prompts()) == 8
        assert session.versions()[LARGE] == ["SmolLM3-3B-Q4_0.gguf"]
        attempt = session.transcript(RoundKey(1, 2, 1)).attempts[1]
    assert attempt.question.question == "What is the Roman name of the Greek god of the underworld?"
    assert attempt.question.gold == "Hades"
    assert "Pluto" in attempt.veto() and "Pluto" in attempt.reply("validate", seat=1).thinking


def test_format_1_scores_as_it_was_played_and_can_still_be_written(path, tmp_path):
    results = livingarena.open_session(path)
    assert [
        (each["outcome"], each["asker_points"], each["answerer_points"]) for each in results.rounds()
    ] == [
        ("hit", 1, 0),
        ("correct", 0, 1),
        ("correct", 0, 1),
        ("self_harm", -1, 0),
        ("correct", 0, 1),
        ("self_harm", -1, 0),
    ]
    assert [(row.name, row.elo) for row in results.standings().players] == [(LARGE, 1516), (SMALL, 1484)]
    assert results.finished and results.spend().total.calls == 20
    results.report(tmp_path / "report.html")
    assert "Battle of Alnwick" in (tmp_path / "report.html").read_text("utf-8")
    results.review((1, 1, 1), "strike")
    assert [row.elo for row in results.standings().players] == [1500, 1500]


def test_format_2_opens_whole_unchanged_and_can_still_be_played(tmp_path):
    """A simulated probe of documents and a CSV file, with a review, a comparison and a replaced judge."""
    path = Path(shutil.copy(Path(__file__).with_name("format-2.db"), tmp_path))
    before, results = path.read_bytes(), livingarena.open_session(path)
    rounds = list(results.rounds())
    assert (len(rounds), len(list(results.answers())), results.spend().total.calls) == (8, 21, 44)
    assert (rounds[0]["outcome"], rounds[0]["review"]["note"]) == ("hit", "A note.")
    assert [rounds[at]["source"] for at in (0, -1)] == [
        "shipping.md, Shipping › Prices and times",
        "gold.csv, line 3",
    ]
    assert [(row.name, row.correct) for row in results.standings().players] == [
        ("sim:bee", 5),
        ("sim:ant", 4),
    ]
    assert [each.comparison.verdict for each in results.trend().checkpoints] == ["inconclusive"]
    assert results.arena.judges == ("sim:judge-2",) and results.finished
    assert path.read_bytes() == before
    assert len(results.add("sim:cat").standings().players) == 3


def test_a_code_game_of_format_2_keeps_what_its_programs_printed(tmp_path):
    results = livingarena.open_session(shutil.copy(Path(__file__).with_name("format-2-code.db"), tmp_path))
    assert [(each["outcome"], each["output"]) for each in results.rounds()] == [
        ("self_harm", "11"),
        ("hit", "4"),
        ("self_harm", "-2"),
        ("self_harm", "hgjCgj"),
    ]
