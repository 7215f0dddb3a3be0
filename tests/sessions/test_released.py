"""Sessions of format 2, which `released/make.py` made with the release that wrote that format."""

import json
import re
import tarfile
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.sessions.schema import FORMAT
from tests.sessions.processes import contents
from tests.sessions.released.shown import shown
from tests.sessions.test_migrations import migrate, sql

KINDS = ("adaptive", "bank", "rejudged", "stopped", "bot")
PLACE = "game, match, round, attempt, purpose, subject, sample, seat, ask, model"


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(Path(__file__).parent / "released/format-2.tar.xz") as archive:
        for member in (member for member in archive if member.isfile()):
            Path(member.name).parent.mkdir(exist_ok=True)
            Path(member.name).write_bytes(archive.extractfile(member).read())


def saved(name):
    return json.loads(Path(f"{name}.json").read_text())


def figures(sentence):
    return re.findall(r"^\w+|[-+]?\d[\d.]*%?", sentence)


def as_far_as(now, then):
    """What is shown now, without the fields that the release did not have yet."""
    if isinstance(now, dict) and isinstance(then, dict):
        if "verdict" in then and figures(now.get("sentence", "")) == figures(then.get("sentence", "")):
            # A verdict's sentence has been reworded, and keeps its figures.
            now = now | {"sentence": then.get("sentence")}
        if "verdict" in then and "notes" in then:
            # The release did not say what reviews had done to a comparison.
            now = now | {"notes": [note for note in now["notes"] if not note.startswith("Reviews ")]}
        return {key: as_far_as(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return then if isinstance(then, float) and now == pytest.approx(then) else now


def without_copies(answers):
    """The release listed a baseline's answer once more for each comparison that had it graded again."""
    regraded = {(2, "sim:ant"), (3, "sim:ant"), (4, "sim:cat")}
    return [row for row in answers if (row["comparison"], row["answerer"]) not in regraded]


def calls_since(path, seq):
    return sql(path, f"SELECT model, purpose FROM calls WHERE seq > {seq} AND purpose != 'check'")


def last_call(path):
    return sql(path, "SELECT max(seq) FROM calls")[0][0]


def paid_twice(path, since):
    replies = f"calls WHERE ending = 'complete' AND purpose != 'check' GROUP BY {PLACE}"
    return sql(path, f"SELECT {PLACE} FROM {replies} HAVING count(*) > 1 AND max(seq) > {since}")


@pytest.mark.parametrize("kind", KINDS)
def test_a_session_shows_what_its_release_showed_before_and_after_migration(kind):
    path, then = Path(f"{kind}.db"), saved(f"{kind}.shown")
    before, read_only = contents(path), shown(path)
    unmigrated = dict(read_only)
    livingarena.open_session(path).report("report.html")
    assert contents(path) == before and sql(path, "PRAGMA user_version") == [(2,)]
    then["answers"] = without_copies(then["answers"])
    # Two notes have been reworded. The one on how sure an order is keeps its figure.
    for shown_then in (read_only, then):
        kept = r".*?(\d+ points|accuracy under attack).*"
        shown_then["notes"] = [re.sub(kept, r"\1", note) for note in shown_then["notes"]]
    for part in then:
        assert as_far_as(read_only[part], then[part]) == then[part], part
    migrate(path)
    assert sql(path, "PRAGMA user_version") == [(FORMAT,)] and shown(path) == unmigrated


@pytest.mark.parametrize("kind", ["adaptive", "bank", "bot"])
def test_a_finished_session_needs_no_call_to_be_up_to_date(kind):
    path, arena = Path(f"{kind}.db"), saved(f"{kind}.arena")
    seq, standings = last_call(path), shown(path)["standings"]
    assert livingarena.estimate(arena, path).changes == ()
    livingarena.run(arena, path)
    assert not calls_since(path, seq) and shown(path)["standings"] == standings


def test_a_stopped_probe_goes_on_with_nothing_paid_for_twice():
    seq, rounds = last_call("stopped.db"), shown("stopped.db")["rounds"]
    results = livingarena.run(saved("stopped.arena"), "stopped.db")
    assert results.finished and not paid_twice("stopped.db", seq)
    assert not sql("stopped.db", "SELECT * FROM set_aside")
    assert {row["question"] for row in rounds} < {row["question"] for row in results.rounds()}


def test_a_stopped_comparison_goes_on_with_nothing_paid_for_twice():
    seq, eel = last_call("bank.db"), livingarena.open_session("bank.db").arena.spec("eel")
    results = livingarena.open_session("bank.db")
    results.compare("sim:ant", "eel", {"eel": eel}, margin=20)
    assert len(results.trend().checkpoints) == 2
    assert ("eel", "answer") in calls_since("bank.db", seq)
    # A few saved replies are graded again on purpose, to check the judges.
    assert {place[4:6] for place in paid_twice("bank.db", seq)} <= {("grade", "sim:ant"), ("grade", "eel")}


def test_after_a_judge_was_replaced_a_probe_pays_only_for_grades():
    seq = last_call("rejudged.db")
    results = livingarena.run(saved("rejudged.arena"), "rejudged.db")
    assert {purpose for _, purpose in calls_since("rejudged.db", seq)} <= {"grade"}
    assert results.finished and not paid_twice("rejudged.db", seq)


@pytest.mark.parametrize("file", [Path("bot.py"), Path("limits.py")], ids=str)
def test_a_bot_is_followed_from_its_first_run_in_this_format(file):
    Path("bot.py").write_text(f"import limits\n{Path('bot.py').read_text()}")
    Path("limits.py").touch()
    arena = saved("bot.arena")
    livingarena.run(arena, "bot.db")
    file.write_text(f"{file.read_text()}\nLIMIT = 2")
    assert livingarena.estimate(arena, "bot.db").changes[0].startswith("bot is a new version")
