"""Reading questions from workbooks, odd encodings, each shape of JSON, and rows given in Python."""

import json

import numpy as np
import pytest

import livingarena
from livingarena.engine.errors import ArenaError
from livingarena.engine.table_files import workbook as workbooks
from livingarena.engine.table_files.reading import read_rows
from livingarena.engine.table_files.rows import Header
from tests.bank.conftest import adder
from tests.bank.tables import given, pairs, read, sheet, workbook

HEADER = ["Question", "Answer", "Topic"]
TWO = [{"question": "Where?", "answer": "Leeds"}, {"question": "Who?", "answer": "Noor"}]


@pytest.mark.parametrize(
    ("encoding", "question", "gold"),
    [
        ("cp1252", "Où est le café’s menu?", "12 €"),
        ("cp1252", "Wie groß ist die Tür?", "Übergröße"),
        ("cp1251", "Какая столица России?", "Москва"),
        ("cp932", "日本の首都はどこですか?", "東京"),
        ("utf-16", "Où?", "東京"),
        ("utf-8", "What does <meta charset=latin-1> do to é?", "+AGE- ~{"),
    ],
)
def test_a_table_is_read_in_the_encoding_that_excel_saved(tmp_path, encoding, question, gold):
    data = f"question;answer\r\n{question};{gold}\r\n".encode(encoding)
    assert pairs(read(tmp_path, data)) == [(question, gold)]


def test_an_encoding_can_be_stated(tmp_path):
    data = "question,gold\nx,é".encode("cp850")
    assert pairs(read(tmp_path, data, encoding="cp850")) == [("x", "é")]
    with pytest.raises(ArenaError, match='encoding = "utf-8"'):
        read(tmp_path, data, encoding="utf-8")


def test_a_workbook_gives_what_excel_shows_with_its_row_numbers(tmp_path):
    rows = [HEADER, ["if x:\n    y()", 0.15, "Code"], ["Filtered out?", "007"]]
    hidden_column = '<cols><col min="2" max="2" hidden="1"/></cols>'
    merged = '<mergeCells><mergeCell ref="C4:C5"/></mergeCells>'
    data = workbook({"One": sheet(rows, 3, [5], hidden_column, merged)})
    assert [question[:4] for question in read(tmp_path, data, "q.xlsx")] == [
        ("if x:\n    y()", "15%", "Code", "q.xlsx, row 4"),
        ("Filtered out?", "007", "Code", "q.xlsx, row 5"),
    ]


def test_the_only_sheet_with_questions_is_read_and_one_of_several_must_be_named(tmp_path):
    sheets = {"Notes": sheet([["Read me"]]), "Old": sheet([HEADER, ["a", "b"]])}
    assert pairs(read(tmp_path, workbook(sheets), "q.xlsx")) == [("a", "b")]
    data = workbook(sheets | {"New": sheet([HEADER, ["c", "d"]])})
    with pytest.raises(ArenaError, match='The sheets "Old", "New"'):
        read(tmp_path, data, "q.xlsx")
    assert pairs(read(tmp_path, data, "q.xlsx", sheet="new")) == [("c", "d")]


def test_a_workbooks_pictures_are_not_dropped_silently(tmp_path):
    data = workbook({"One": sheet([HEADER, ["a", "b"]])}, {"xl/media/image1.png": "picture"})
    with pytest.raises(ArenaError, match="holds pictures"):
        read(tmp_path, data, "q.xlsx")
    assert pairs(read(tmp_path, data, "q.xlsx", ignore="pictures")) == [("a", "b")]


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(ArenaError, match="over the limit of 1 MB"):
        read(tmp_path, workbook({"One": sheet([HEADER, ["a" * 1_000_000, "b"]])}), "q.xlsx")


@pytest.mark.parametrize(
    "document",
    [
        TWO,
        {"version": 2, "questions": TWO},
        [{"item": row} for row in TWO],
        {"question": ["Where?", "Who?"], "answer": ["Leeds", "Noor"]},
        {"question": {"0": "Where?", "1": "Who?"}, "answer": {"0": "Leeds", "1": "Noor"}},
    ],
)
def test_each_shape_of_json_gives_the_same_questions(tmp_path, document):
    found = read(tmp_path, json.dumps(document, indent=2), "q.json")
    assert pairs(found) == [("Where?", "Leeds"), ("Who?", "Noor")]


def test_half_a_surrogate_pair_is_replaced_wherever_it_stands(tmp_path):
    [found] = read(
        tmp_path, [{"input": "a", "choices": ["x\ud83d", "y"], "target": "B", "\ud83d": ["\ud83d"]}]
    )
    assert (found.text, found.columns) == ("a\n\nA) x\ufffd\nB) y", {"\ufffd": ["\ufffd"]})


def test_a_table_of_anything_else_is_read_into_numbered_rows(tmp_path):
    (tmp_path / "answers.csv").write_text("Last week\n\nid;response\n7;Yes\n")
    table = read_rows(tmp_path / "answers.csv", Header(lambda names: "response" in names, "a response", ""))
    assert table.rows == [(4, {"id": "7", "response": "Yes"})]


def test_dictionaries_are_ranked_and_the_session_goes_on(bank):
    rows = [{"question": f"What is {n} + 1?", "gold": n + 1, "file": "sums.pdf"} for n in range(6)]
    settings = bank(odd=adder(lambda n: n % 2))
    assert livingarena.run(settings | {"questions": rows[:4]}, "s.db").standings()["odd"].faced == 4
    row = livingarena.run(settings | {"questions": rows}, "s.db").standings()["odd"]
    assert (row.correct, row.faced) == (3, 6)


def test_a_data_frame_is_read_as_a_file_is():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {
            "id": [7, 8],
            "Frage": ["Which?", "Open?"],
            "choices": [np.array(["x", "y"]), np.nan],
            "Soll": [np.int64(0), "Yes"],
            "seen": [pandas.Timestamp("2026-03-04"), pandas.NaT],
        }
    ).set_index("id")
    found = given({"rows": frame, "question": "Frage", "gold": "Soll"})
    assert [(row.id, row.text, row.gold, row.columns) for row in found] == [
        ("7", "Which?\n\nA) x\nB) y", "A) x", {"seen": "2026-03-04 00:00:00"}),
        ("8", "Open?", "Yes", {"seen": None}),
    ]
    with pytest.raises(ArenaError, match="Row 2 has no gold answer"):
        given(pandas.DataFrame({"question": ["a", "b"], "gold": ["c", None]}))
    with pytest.raises(ArenaError, match="Row 1 has an image"):
        given([{"question": "a", "gold": "b", "image": object()}])
