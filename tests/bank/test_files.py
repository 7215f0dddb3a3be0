import json

import pytest

import livingarena
from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects.question_files import read_questions

ROWS = [('Say "hi", twice;\nthen stop', "1,5", "Maths"), ("2|3?", "007", "")]
CLEAN = 'question,gold,dimension\n"Say ""hi"", twice;\nthen stop","1,5",Maths\n2|3?,007,\n'


def read(tmp_path, text, name="q.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return [each[:3] for each in read_questions(tmp_path / name).questions]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\nOur questions;;\n;;\n Prompt ;ANSWER;Topic;\n"
        '"Say ""hi"", twice;\nthen stop";1,5;Maths;\n;;\n2|3?;007\n',
        'id\tTarget\tInput\tcategory\n1\t1,5\t"Say ""hi"", twice;\nthen stop"\tMaths\n2\t007\t2|3?\t',
        'question, gold, dimension\n"Say ""hi"", twice;\nthen stop" , "1,5", Maths\n'
        "question,gold,dimension\n2|3?, 007",
    ],
)
def test_a_table_as_it_is_really_saved_reads_as_a_clean_one(tmp_path, text):
    assert read(tmp_path, text) == ROWS


def test_inspects_datasets_are_read(tmp_path):
    samples = [
        {"input": [{"role": "user", "content": [{"type": "text", "text": "Why?"}]}], "target": ["a", "b"]},
        {"Input": "Pick.", "choices": ["x", "y"], "target": "B", "metadata": {"Category": "Quiz"}},
    ]
    text = "\n".join(map(json.dumps, samples)) + '\n\n{"question": "Zero?", "gold": 0.10}\n'
    assert read(tmp_path, text, "q.jsonl") == [
        ("Why?", "Any one of these: a; b", ""),
        ("Pick.\n\nA) x\nB) y", "B", "Quiz"),
        ("Zero?", "0.10", ""),
    ]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("q.csv", 'question,gold\n"a\nb",1\nc,\n,2', "Line 4 has no gold answer; line 5 has no question"),
        ("q.csv", "question,gold\nIs a, or b?,a", "Line 2 has more cells"),
        ("q.csv", 'question,gold\n"Open,1\nNext "one",2', "Line 2 has a quotation mark"),
        ("q.tsv", 'question\tgold\n"Hi" in French?\tSalut', "Line 2 has a quotation mark"),
        ("q.csv", "q,a\nOne?,1", "no header row"),
        ("q.csv", "question,gold\n", "no question"),
        ("q.jsonl", '{"input": "a", "target": "b"}\n{"input": ', "Line 2 is not valid JSON"),
        ("q.jsonl", '{"input": "a", "target": NaN}', "Line 1 has no gold answer"),
        ("q.xlsx", "PK", "is damaged"),
        ("q.ods", "PK", "Save it as CSV"),
        ("q.csv", "question,gold,gold\na,b,c", 'Two columns are called "gold"'),
        ("q.csv", "question,gold,Gold\na,b,c", 'Two columns are called "Gold"'),
        ("q.csv", 'meta,Frage,Soll\n"a, b",c,d', 'no header row.*"meta", "Frage", "Soll"'),
        ("q.csv", "id,question,gold\n7,a,b\n7,c,d", 'Line 2 and line 3 differ, but both have the id "7"'),
        ("q.json", '{"question": ["a", "b"], "answer": ["c"]}', "differ in length"),
        ("q.json", '[{"question": ["a", "b"], "answer": "c"}]', "item 1 is a list of texts"),
        ("q.jsonl", '{"gold": "a", "question": ' + "[" * 600 + "]" * 600 + "}", "Line 1 is nested"),
        ("q.jsonl", '{"gold": "a", "question": ' + "[" * 60_000, "Line 1 is nested"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, name, text, said):
    with pytest.raises(ArenaError, match=said):
        read(tmp_path, text, name)


def test_our_own_exports_and_a_session_give_the_same_questions(tmp_path):
    source = livingarena.run({"players": ["sim:a", "sim:b"], "games": 1}, tmp_path / "s.db")
    valid = {
        (e["question"], e["gold"], e["dimension"]) for e in source.rounds() if e["outcome"] != "self_harm"
    }
    for name, format in (("r.jsonl", "jsonl"), ("r.csv", "csv"), ("q.jsonl", "questions")):
        source.export(tmp_path / name, format)
    for name in ("s.db", "r.jsonl", "r.csv", "q.jsonl"):
        results = livingarena.run({"answerers": ["sim:c"], "questions": tmp_path / name})
        assert {(e["question"], e["gold"], e["dimension"]) for e in results.answers()} == valid
        assert not results.spend().of(purpose="validate").calls
