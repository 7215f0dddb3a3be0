"""Answers that are read from a file."""

import csv
import json
from pathlib import Path

import pytest

import livingarena
from harness.measures import rows
from livingarena.engine.calls.doctor import examine
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_tournament

SIZE = 40
SESSION = Path("s.db")


@pytest.fixture(autouse=True)
def gold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.csv", [{"id": f"q{n}", "question": question(n), "gold": 2 * n} for n in range(SIZE)])


def question(n):
    return f"What is {n} plus {n}?"


def write(name, table):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)


def answers(wrong=0, by=("id",)):
    """Returns the rows of a file of answers, in which the first `wrong` responses are wrong."""
    return [
        {key: {"id": f"q{n}", "question": question(n)}[key] for key in by}
        | {"response": "I cannot say" if n < wrong else f"I make it {2 * n}"}
        for n in range(SIZE)
    ]


def arena(**files):
    models = {name: {"provider": "file", "model": file} for name, file in files.items()}
    return {
        "questions": ["gold.csv"],
        "answerers": list(files),
        "judges": ["sim:judge"],
        "models": models | JUDGE,
    }


JUDGE = {"sim:judge": {"provider": "sim", "model": "judge", "traits": {"misgrade": 0}}}


def run(**files):
    return livingarena.run(arena(**files), SESSION)


def right(results):
    found = {}
    for answer in results.answers():
        found[answer["answerer"]] = found.get(answer["answerer"], 0) + answer["correct"]
    return found


def calls():
    return dict(rows(SESSION, "SELECT purpose, count(*) FROM calls GROUP BY purpose"))


def test_two_files_are_ranked_and_compared_and_only_judges_are_called():
    write("old.csv", answers())
    Path("new.jsonl").write_text("\n".join(map(json.dumps, answers(20, by=["question"])[::-1])))
    estimate = plan_tournament(livingarena.Arena(**arena(old="old.csv", new="new.jsonl"))).estimate()
    assert {model.name: model.calls for model in estimate.models} == {"old": 0, "new": 0, "sim:judge": 80}
    results = run(old="old.csv", new="new.jsonl")
    assert right(results) == {"old": SIZE, "new": 20}
    samples = rows(SESSION, "SELECT count(*) FROM answers")
    found = results.compare("old", "new", arena(old="old.csv", new="new.jsonl"), all=True)
    assert (found.verdict, found.difference.value) == ("regressed", -0.5)
    assert not any("unchecked" in note or "asked for again" in note for note in found.notes)
    assert set(calls()) == {"grade"} and rows(SESSION, "SELECT count(*) FROM answers") == samples


def test_an_edit_is_read_and_only_changed_responses_are_graded_and_a_move_costs_nothing():
    write("out.csv", answers(10))
    run(bot="out.csv")
    before = calls()["grade"]
    write("out.csv", answers(13))
    assert right(run(bot="out.csv")) == {"bot": SIZE - 13}
    assert calls() == {"grade": before + 3}
    Path("out.csv").rename("moved.csv")
    estimate = plan_tournament(livingarena.Arena(**arena(bot="moved.csv")), SESSION).estimate()
    assert (estimate.changes, estimate.calls) == ((), 0)
    with pytest.raises(ArenaError, match="Cannot read"):
        run(bot="mistyped.csv")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda table: table[1:], r'no row for 1 question: q0 \("What is 0 plus 0\?"\)'),
        (
            lambda table: [*table, table[3] | {"response": "7"}],
            "no single answer to 1 question: q3 .* line 5 and line 42",
        ),
        (
            lambda table: [table[0] | {"question": "What is 0"}, *table[1:]],
            "another question under the id of",
        ),
        (
            lambda table: [{"id": row["id"], "answer": "1"} for row in table],
            'Call the column of answers "response"',
        ),
    ],
)
def test_a_file_that_does_not_fit_is_refused_before_any_call(edit, said):
    write("out.csv", edit(answers(by=["id", "question"])))
    with pytest.raises(ArenaError, match=said):
        run(bot="out.csv")
    assert not SESSION.exists()
    write("good.csv", answers())
    results, before = run(good="good.csv"), calls()
    with pytest.raises(ArenaError, match=said):
        results.compare("good", "file:out.csv", arena(good="good.csv"))
    with pytest.raises(ArenaError, match=said):
        run(good="out.csv")
    assert calls() == before and right(results) == {"good": SIZE}


def test_unused_and_empty_rows_are_named_and_thinking_and_contexts_are_kept_apart():
    table = [row | {"contexts": "['one', 'two']"} for row in answers()]
    table[0]["response"], table[1]["response"] = "", "<think>Perhaps 5.</think>I make it 2"
    write("out.csv", [*table, table[2], {"id": "stray", "response": "4", "contexts": ""}])
    unused, empty = plan_tournament(livingarena.Arena(**arena(bot="out.csv"))).estimate().changes
    assert 'line 43 ("stray")' in unused and "q0" in empty
    found = {answer["id"]: answer for answer in run(bot="out.csv").answers()}
    assert (found["q0"]["no_answer"], found["q0"]["correct"]) == ("empty", False)
    assert (found["q1"]["response"], found["q1"]["contexts"]) == ("I make it 2", ["one", "two"])


def test_an_id_that_two_questions_have_needs_the_question_beside_it():
    for n in (1, 2):
        write(f"{n}.csv", [{"id": 1, "question": question(n), "gold": 2 * n}])
    settings = arena(bot="out.csv") | {"questions": ["1.csv", "2.csv"]}
    write("out.csv", [{"id": 1, "response": 2}])
    with pytest.raises(ArenaError, match="whose id another question has too"):
        livingarena.run(settings, SESSION)
    write("out.csv", [{"id": 1, "question": question(n), "response": 2 * n} for n in (1, 2)])
    assert right(livingarena.run(settings, SESSION)) == {"bot": 2}


def test_the_exported_questions_of_askers_can_be_answered_in_a_file_but_not_beside_askers():
    settings = {"askers": ["sim:asker"], "answerers": ["sim:model"], "judges": ["sim:judge"], "games": 3}
    results = livingarena.run(settings, SESSION)
    results.export("questions.jsonl", "questions")
    exported = [json.loads(line) for line in Path("questions.jsonl").read_text().splitlines()]
    write("out.csv", [{"id": row["id"], "response": row["target"]} for row in exported])
    for _ in range(2):
        assert results.compare("sim:model", "file:out.csv", all=True).candidate_accuracy.value == 1
    with pytest.raises(ArenaError, match="cannot answer the questions that askers write"):
        results.add("file:out.csv")


def test_a_baseline_whose_file_was_overwritten_keeps_its_saved_answers():
    write("out.csv", answers())
    results = run(old="out.csv")
    write("out.csv", answers(20))
    found = results.compare("old", "file:out.csv", arena(old="out.csv"), all=True)
    assert (found.verdict, found.difference.value) == ("regressed", -0.5)
    assert not any("unchecked" in note for note in found.notes)


def test_a_session_reads_no_file_by_itself(monkeypatch):
    write("out.csv", answers())
    results = run(bot="out.csv")
    opened, open_path = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *args, **more: opened.append(path.name) or open_path(path, *args, **more)
    )
    assert right(results.resume()) == {"bot": SIZE}
    with pytest.raises(ArenaError, match="a session never does by itself"):
        results.compare("sim:model", "bot")
    assert "out.csv" not in opened


async def test_the_doctor_shows_what_a_file_holds():
    write("out.csv", answers())
    found = await examine("bot", ModelSpec(provider="file", model="out.csv"))
    assert found.notes == ["Not called: its file has 40 answers.", 'The response to "q0" is: I make it 0']
    assert "Cannot read" in str((await examine("bot", ModelSpec(provider="file", model="no.csv"))).problem)
