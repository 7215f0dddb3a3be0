"""Which columns of a table are used, and what the user is told of them."""

from pathlib import Path

import pytest

from livingarena.engine.config.files import arena_toml, load_arena
from livingarena.engine.errors import ArenaError
from tests.bank.tables import pairs, read

PASSAGE = "The depot in Leeds opens at seven each morning."


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Q", "contexts": [PASSAGE], "answer": "said", "ground_truth": "G"},
        {"question": "Q", "answer": "said", "ground_truths": ["G"]},
        {"user_input": "Q", "retrieved_contexts": [PASSAGE], "response": "said", "reference": "G"},
        {"input": "Q", "actual_output": "said", "expected_output": "G", "context": [PASSAGE]},
        {"input": [{"role": "user", "content": "Q"}], "ideal": "G"},
        {"problem": "Q", "solution": "working", "answer": "G"},
        {"Query": "Q", "expectedAnswer": "G", "answer": "said"},
        {"question": "Q", "gold": "G", "ground_truth": "other", "document": "refunds.md", "image": None},
        {"instruction": "Q", "input": "", "output": "G"},
    ],
)
def test_the_columns_of_the_usual_tools_are_known(tmp_path, row):
    assert pairs(read(tmp_path, [row])) == [("Q", "G")]


def test_simpleqa_gives_its_topic(tmp_path):
    [found] = read(tmp_path, "metadata,problem,answer\n\"{'topic': 'Art', 'urls': []}\",Who?,Ada\n")
    assert found[:3] == ("Who?", "Ada", "Art")


def test_an_instruction_is_sent_with_its_input(tmp_path):
    found = read(tmp_path, [{"instruction": "Reverse it.", "input": "drawer", "target": "reward"}])
    assert pairs(found) == [("Reverse it.\n\ndrawer", "reward")]


def test_the_id_other_columns_and_alternatives_are_kept(tmp_path):
    [found] = read(tmp_path, [{"ID": 7, "input": "Q", "target": ["a", "b"], "Team": {"size": 2.5}}])
    assert (found.id, found.golds, found.columns) == ("7", ("a", "b"), {"Team": {"size": 2.5}})


@pytest.mark.parametrize(
    "more", [{"reference": "Handbook, p. 3"}, {"target": "other"}, {"contexts": [PASSAGE]}]
)
def test_an_answer_that_may_not_be_the_gold_answer_is_refused_until_it_is_named(tmp_path, more):
    rows = [{"question": "Q", "answer": "G"} | more]
    with pytest.raises(ArenaError, match="gold = "):
        read(tmp_path, rows)
    assert pairs(read(tmp_path, rows, gold="answer")) == [("Q", "G")]


@pytest.mark.parametrize("name", ["context", "Passage", "article", "input", "system_prompt"])
def test_a_passage_is_sent_or_ignored_only_as_the_user_says(tmp_path, name):
    rows = [{"question": "When?", "answer": "7", name: PASSAGE}]
    with pytest.raises(ArenaError, match=f'Line 1 has text in "{name}"'):
        read(tmp_path, rows)
    assert pairs(read(tmp_path, rows, question=[name, "question"])) == [(f"{PASSAGE}\n\nWhen?", "7")]
    assert pairs(read(tmp_path, rows, ignore=name)) == [("When?", "7")]


@pytest.mark.parametrize(
    "more",
    [
        {"image_url": "cat"},
        {"Bild": "plots/cat.PNG"},
        {"question": [{"role": "user", "content": [{"type": "image", "image": "cat.png"}]}]},
    ],
)
def test_a_question_with_an_image_is_refused(tmp_path, more):
    with pytest.raises(ArenaError, match=r"Line 1 has .*an image"):
        read(tmp_path, [{"question": "What is shown?", "answer": "A cat"} | more])


def test_a_named_column_that_is_missing_is_refused(tmp_path):
    with pytest.raises(ArenaError, match=r'the gold answer "Soll".*"question", "answer"'):
        read(tmp_path, "question,answer\na,b", gold="Soll")
    with pytest.raises(ArenaError, match='no column called "Thema"'):
        read(tmp_path, "question,answer\na,b", dimension="Thema")


def test_a_misspelt_entry_in_an_arena_file_is_not_taken_for_a_question(tmp_path):
    entry = '{ path = "faq.csv", question = "Frage", gold = "Soll" }'
    (tmp_path / "a.toml").write_text(f'answerers = ["sim:a"]\nquestions = [{entry}]')
    with pytest.raises(ArenaError, match=r'Unknown key "questions\.path"'):
        load_arena(tmp_path / "a.toml")


def test_doctor_and_run_show_the_named_columns_and_one_question(tmp_path, command):
    (tmp_path / "faq.csv").write_text("Frage;Soll;Notiz\nWo?;Köln;alt\n", "utf-8")
    arena = Path(tmp_path, "a.toml")
    arena.write_text(
        'answerers = ["sim:a"]\nquestions = { file = "faq.csv", question = "Frage", gold = "soll" }'
    )
    arena.write_text(arena_toml(load_arena(arena)))
    for said in (command("doctor", str(arena)).out, command("run", str(arena)).err):
        assert 'Question: "Frage". Gold answer: "Soll". Not sent: "Notiz".' in said
        assert "| Wo?" in said and "Its gold answer is: Köln" in said
