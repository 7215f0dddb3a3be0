"""The exports of rounds, games and questions."""

import csv
import io
import json
from collections import Counter

import evalica
import pytest
from evalica.__main__ import read_csv

from livingarena.engine.providers.sim.fields import sim_arena
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions import exports
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import save_review
from tests.report.sessions import command, written

PAIR = sim_arena({"a": {}, "b": {}}, {"j": {}})


def exported(path, format):
    code, out, _ = command("export", path, "--format", format)
    assert code == 0
    return out


def lines(path, format="jsonl"):
    return [json.loads(line) for line in exported(path, format).splitlines()]


def table(path, format):
    return list(csv.DictReader(io.StringIO(exported(path, format))))


def test_jsonl_has_every_round_in_schedule_order_and_adds_up_to_the_standings(demo):
    records = lines(demo)
    keys = [(record["game"], record["match"], record["round"]) for record in records]
    assert keys == [(g, m, r) for g in range(1, 19) for m in (1, 2) for r in range(1, 11)]
    nets = Counter()
    for record in records:
        assert record["simulated"]
        assert record["bonus"] == (record["round"] > 8)
        assert len(record["validation"]) in (0, 3)
        assert (record["outcome"] == "self_harm") == (record["response"] is None) == bool(record["veto"])
        wrong = [vote["verdict"] for vote in record["grading"]].count("WRONG") > 1
        assert (record["outcome"] == "hit") == (wrong or bool(record["no_answer"]))
        net = round(10 * (record["asker_points"] - record["answerer_points"]))
        nets[record["game"], record["asker"]] += net
        nets[record["game"], record["answerer"]] -= net
    wins = Counter(name for (_, name), net in nets.items() if net > 0)
    for row in json.loads(command("standings", demo, "--json")[1])["players"]:
        assert row["wins"] == wins[row["name"]]


def test_jsonl_keeps_any_text_whole_on_one_line(tmp_path):
    text = 'a\u2028b\r\n\x1b[2J\x00"\\ 😀\x85' * 5000
    [record] = lines(written(tmp_path / "s.db", PAIR, [(text, "hit")]))
    assert record["question"] == record["response"] == record["grading"][0]["explanation"] == text


def test_exports_show_a_review_beside_what_was_played(tmp_path):
    path = written(tmp_path / "s.db", PAIR, [("one", "hit"), ("two", "correct")])
    assert table(path, "battles")[0]["winner"] == "model_a"
    save_review(path, RoundKey(1, 1, 1), "correct", "Same value.")
    record, row, battle = lines(path)[0], table(path, "csv")[0], table(path, "battles")[0]
    assert (record["outcome"], record["played"], record["answerer_points"]) == ("correct", "hit", 1)
    assert record["review"]["note"] == row["review_note"] == "Same value."
    assert (battle["winner"], battle["reviewed"], battle["simulated"]) == ("tie", "True", "True")


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(1)", " =1", "\n=1", "\t1", "＝1"])
def test_csv_cells_are_never_formulas(tmp_path, text):
    [row] = table(written(tmp_path / "s.db", PAIR, [(text, "self_harm")]), "csv")
    assert row["question"] == row["gold"] == row["veto"] == f"'{text}"
    assert row["asker_points"] == "-1.0"


def test_csv_keeps_plain_text_and_numbers_and_fits_a_cell(tmp_path):
    texts = ['é, "b"\nc = d', "-2.5", "😀" * 50_000]
    path = written(tmp_path / "s.db", PAIR, [(text, "hit") for text in texts])
    assert command("export", path, "--format", "csv", "-o", tmp_path / "o.csv")[0] == 0
    assert (tmp_path / "o.csv").read_bytes().startswith(b"\xef\xbb\xbfgame,")
    with (tmp_path / "o.csv").open(encoding="utf-8-sig", newline="") as file:
        *short, long = (row["question"] for row in csv.DictReader(file))
    assert short == texts[:2]
    assert len(long.encode("utf-16")) // 2 < 32_767


def test_battles_give_our_elo_in_evalica(demo):
    theirs = evalica.elo(*read_csv(io.StringIO(exported(demo, "battles-evalica"))), initial=1500, k=32).scores
    ours = {row["name"]: row["elo"] for row in json.loads(command("standings", demo, "--json")[1])["players"]}
    assert theirs.to_dict() == pytest.approx(ours)
    assert len(table(demo, "battles")) == 9


def test_questions_are_the_valid_ones_without_duplicates_or_any_that_was_struck(tmp_path):
    rounds = [("Why?", "self_harm"), ("2 + 2?", "hit"), ("2+2...", "correct"), ("WHY?", "correct")]
    path = written(tmp_path / "s.db", PAIR, [*rounds, ("Bad", "hit"), ("bad", "hit")], gold="4")
    save_review(path, RoundKey(3, 2, 1), "strike")
    samples = lines(path, "questions")
    assert [(s["id"], s["input"], s["target"]) for s in samples] == [
        ("1.2.1", "2 + 2?", "4"),
        ("2.2.1", "WHY?", "4"),
    ]
    assert samples[0]["metadata"]["simulated"]


def test_questions_with_different_gold_answers_are_both_kept(tmp_path):
    path = written(tmp_path / "s.db", PAIR, [("CO", "hit"), ("Co", "hit")])
    assert [sample["target"] for sample in lines(path, "questions")] == ["CO", "Co"]


@pytest.mark.parametrize("name", ["demo.db", "demo.db-wal", "missing/out.jsonl", "."])
def test_a_bad_target_is_refused_and_the_session_is_untouched(demo, name):
    before = demo.read_bytes()
    code, _, error = command("export", demo, "-o", demo.parent / name)
    assert (code, error[:6]) == (2, "Error:")
    assert demo.read_bytes() == before


def test_an_export_that_fails_leaves_the_old_file(demo, tmp_path, monkeypatch):
    target = tmp_path / "out" / "old.jsonl"
    target.parent.mkdir()
    target.write_text("old", encoding="utf-8")
    monkeypatch.setattr(exports, "_record", lambda *_: 1 / 0)
    with Session(demo) as session, pytest.raises(ZeroDivisionError):
        exports.export_file(session, "jsonl", target)
    assert [file.read_text(encoding="utf-8") for file in target.parent.iterdir()] == ["old"]
