import json
import shutil
from pathlib import Path

import pytest

import livingarena

ARENA = 'askers = ["sim:a"]\nanswerers = ["sim:b"]\ngames = 1\nrounds = 1\n'


@pytest.fixture(autouse=True)
def documents(command):
    Path("help").mkdir()
    Path("help/fees.html").write_text("<nav>Home</nav><h1>Fees</h1><p>A bicycle costs four euros.\x1b[2J")
    Path("help/old.doc").touch()
    Path("arena.toml").write_text(ARENA + 'subject = { documents = "help" }')


def test_each_passage_is_shown_with_what_was_skipped_and_why(command):
    shown = command("passages", "help").out
    assert "Passage 1, Fees\n  │ Fees\n  │\n  │ A bicycle costs four euros." in shown and "\x1b" not in shown
    assert "Skipped “Home”. It is a menu" in shown
    assert "old.doc: 0 passages\n  Skipped the file. Files that end in .doc cannot be read." in shown
    brief = command("passages", "help", "--brief").out
    assert "fees.html: 1 passage" in brief and "bicycle" not in brief


def test_a_folder_its_arena_and_its_session_give_the_same_json(command):
    from_folder = json.loads(command("passages", "help", "--json").out)
    assert from_folder["passages"][0]["place"] == "Fees"
    assert [(skip["document"], skip["unread"]) for skip in from_folder["skipped"]] == [
        ("fees.html", False),
        ("old.doc", True),
    ]
    assert json.loads(command("passages", "arena.toml", "--json").out) == from_folder
    assert command("run", "arena.toml", "--session", "run.db").code == 0
    shutil.rmtree("help")
    assert json.loads(command("passages", "run.db", "--json").out) == from_folder


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("gone.md", "Cannot read gone.md"),
        ("gone", 'no folder, file or session "gone"'),
        ("help/old.doc", "not a kind of document"),
        ("plain.toml", "plain.toml has no documents"),
    ],
)
def test_a_source_with_no_passages_is_named(command, source, said):
    Path("plain.toml").write_text(ARENA)
    ran = command("passages", source)
    assert ran.code == 2 and said in ran.err


def test_a_run_says_before_it_plays_that_most_documents_cannot_be_read(command):
    Path("help/older.doc").touch()
    told = command("run", "arena.toml", "--session", "run.db").err
    assert "Most of the documents cannot be read: 2 of 3 files." in told.partition("Match 1")[0]


def test_the_python_api_logs_that_most_documents_cannot_be_read(caplog):
    Path("help/older.doc").touch()
    livingarena.run("arena.toml", "run.db")
    assert "Most of the documents cannot be read: 2 of 3 files." in caplog.text
