import json
import time
from pathlib import Path

import pytest

import livingarena
from harness.servers import MockVendor
from livingarena.engine.compare.bounds import scores
from livingarena.engine.compare.results import Item, Pair
from livingarena.engine.compare.saved import Design
from livingarena.engine.operations.jobs import plan_comparison
from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.sessions.reader import Session
from livingarena.engine.stats.sampling import wilson
from tests.bank.conftest import adder, write_sums


def tenth(n):
    return n % 10 == 0


def test_own_questions_are_ranked_analysed_and_reported(bank, command):
    write_sums(200)
    settings = bank(good=adder(), odd=adder(lambda n: n % 2))
    assert livingarena.estimate(settings).questions == 200
    results = livingarena.run(settings, "s.db")
    assert results.finished
    assert [(e.name, e.correct, e.faced, e.rank_high) for e in results.standings().players] == [
        ("good", 200, 200, 1),
        ("odd", 100, 200, 2),
    ]
    dimensions = results.insights().players["odd"].dimensions
    assert {name: accuracy.weak for name, accuracy in dimensions.items()} == {"Odd": False, "Even": True}
    assert "under attack" not in command("standings", "s.db").out
    assert "In gold.csv, line 3: 2" in command("insights", "s.db", "--model", "odd").out
    assert command("report", "s.db", "-o", "r.html").code == command("insights", "s.db").code == 0
    assert len(command("export", "s.db", "--format", "csv").out.splitlines()) == 401
    failures = [
        json.loads(line) for line in command("export", "s.db", "--format", "failures").out.splitlines()
    ]
    assert failures == list(results.failures()) and len(failures) == 100
    assert failures[0]["grading"] == [{"judge": "judge", "verdict": "WRONG", "explanation": "Said judge."}]


def test_own_questions_and_asked_ones_share_one_standings_table(tmp_path):
    livingarena.run({"players": ["sim:a", "sim:b"], "games": 1}, tmp_path / "s.db")
    alone = {"answerers": ["sim:c", "sim:d"], "questions": tmp_path / "s.db", "games": 1}
    before = livingarena.run(alone, tmp_path / "p.db").standings()["sim:c"].faced
    results = livingarena.run(alone | {"askers": ["sim:e"]}, tmp_path / "p.db")
    assert results.standings()["sim:c"].faced == results.standings()["sim:d"].faced > before + 5
    assert results.insights().players["sim:c"].accuracy.n == results.standings()["sim:c"].faced


def test_only_added_rows_are_asked_and_a_wrong_gold_is_listed_and_corrected(bank, command):
    asked = []
    write_sums(20)
    Path("gold.csv").write_text((clean := Path("gold.csv").read_text()).replace("7 + 1?,8", "7 + 1?,9"))
    settings = bank(one=adder(asked=asked), two=adder(tenth, form="Final answer: **{}**"))
    livingarena.run(settings, "s.db")
    [line] = [row for row in command("review", "s.db").out.splitlines() if "gold.csv" in row]
    assert "line 9" in line and "For review: 1 question" in command("standings", "s.db").out
    Path("gold.csv").write_text(clean + "What is 50 + 1?,51,New\n")
    asked.clear()
    row = livingarena.run(settings, "s.db").standings()["one"]
    assert (row.correct, row.faced) == (21, 21) and 50 in asked and len(asked) <= 2


def test_a_twentieth_of_exact_matches_is_audited_and_disagreement_sends_all_to_the_panel(bank, judges):
    write_sums(400)
    assert livingarena.run(bank(bot=adder())).standings()["bot"].accuracy == 1
    assert 8 <= len(judges.grades()) <= 35
    assert livingarena.run(bank("strict", bot=adder())).standings()["bot"].accuracy == 0


def test_comparisons_gather_in_one_file_and_make_a_trend(bank, command):
    write_sums(1500)
    asked, config = [], {"b": adder(tenth), "c": adder(lambda n: n % 10 in (0, 1))}
    results = livingarena.run(bank(a=adder(tenth, asked=asked)), "s.db")
    standings, paid = results.standings(), len(asked)
    held = results.compare("a", "b", config, all=True)
    assert held.verdict == "held" and held.difference.n < 1000 and "On all 1,500" in " ".join(held.notes)
    for name, verdict in (("c", "regressed"), ("d", "regressed")):
        found = results.compare("b", name, {name: config["c"]})
        assert found.verdict == verdict and found.difference.low < -0.1 < found.difference.high
        assert found.baseline_accuracy.value == pytest.approx(0.9)
    assert len(asked) == paid and results.standings() == standings
    assert results.spend().of("b", "answer").calls == 1500
    first, second, third = json.loads(command("trend", "s.db", "--json").out)["comparisons"]
    assert first["at"] < second["at"] and (second["baseline"], second["candidate"]) == ("b", "c")
    assert not first["newly_failing"] and not third["newly_failing"]
    assert {failure["gold"][-1] for failure in second["newly_failing"]} == {"2"}
    assert {(failure["gold"][-1], failure["times"]) for failure in third["still_failing"]} == {
        ("1", 3),
        ("2", 2),
    }
    assert "3 comparisons: 1 held, 2 regressed" in command("trend", "s.db").out
    results.report("r.html")
    assert 'id="trend"' in Path("r.html").read_text("utf-8")

    loss = second["newly_failing"][0]["id"]
    assert "c, comparison 2" in command("review", "s.db", loss, "correct", "--answerer", "c").out
    assert len(results.trend().checkpoints[1].newly_failing) == len(second["newly_failing"]) - 1
    # The next checkpoint gave the very same reply, so the ruling holds for that too.
    ruled = [
        (answer["answerer"], answer["correct"], answer["origin"])
        for answer in results.answers()
        if answer["review"]
    ]
    assert ruled == [("c", True, "compare"), ("d", True, "compare")]


def test_a_checkpoint_that_was_only_sampled_is_a_fair_baseline(bank):
    write_sums(1500)
    results, asked = livingarena.run(bank(a=adder(tenth)), "s.db"), []
    results.compare("a", "b", {"b": adder(tenth)})
    results.compare("b", "c", {"b": adder(tenth, asked=asked), "c": adder(tenth)})
    # The first comparison drew the hard questions fastest. Those that it left must have their share.
    assert sum(map(tenth, asked[:80])) >= 3


def test_a_new_panel_grades_the_baselines_saved_replies_again(bank, judges, command):
    write_sums(300)
    asked, wordy = [], "I make it {}"
    settings = bank("strict", a=adder(form=wordy, asked=asked))
    results = livingarena.run(settings, "s.db")
    before, paid = results.compare("a", "b", {"b": adder(tenth, wordy)}), len(asked)
    results.retire("strict", "fair", {"fair": judges.settings("openai-compatible", "fair")})
    assert "fair took the seat of strict" in command("standings", "s.db").out
    for name in ("c", "d"):
        found = results.compare("a", name, {name: adder(lambda n: n % 3 == 0, wordy)})
        assert (found.verdict, found.baseline_accuracy.value) == ("regressed", 1)
    # Each saved reply is graded once more, however many comparisons use it.
    with Session(results.path) as session:
        regraded = [graded.key for graded in session.facts(AnswerGraded, "answerer = 'a' AND panel = 1")]
    assert len(regraded) == len(set(regraded)) >= found.difference.n
    assert len(asked) == paid and results.trend().checkpoints[0].comparison == before
    assert livingarena.run(settings, "s.db").arena.judges == ("fair",)


def test_a_retired_answerer_keeps_its_results_and_holds_nobody_up(bank):
    write_sums(20)
    results = livingarena.run(settings := bank(old=adder(tenth), new=adder()), "s.db").retire("old")
    assert results.standings()["old"].rank == 2
    write_sums(30)
    table = livingarena.run(settings | {"answerers": ["new"]}, "s.db").standings()
    assert [(row.name, row.faced, row.rank) for row in table.players] == [("new", 30, 1), ("old", 20, None)]


def test_a_small_file_has_a_paired_interval_of_independent_questions(bank):
    write_sums(20)
    results = livingarena.run(bank(good=adder(), odd=adder(lambda n: n % 2)), "s.db")
    odd = results.standings()["odd"]
    assert -0.75 < odd.difference_low < -0.5 < odd.difference_high < -0.2 and odd.rank_low == 2


def test_independent_questions_get_wilsons_interval(bank):
    write_sums(30)
    results = livingarena.run(bank(bot=adder(lambda n: n < 5)), "s.db")
    accuracy = results.insights().players["bot"].accuracy
    assert 0 < accuracy.count < accuracy.n == 30
    assert (accuracy.low, accuracy.high) == pytest.approx(wilson(accuracy.count, 30))
    row = results.standings()["bot"]
    assert (row.accuracy_low, row.accuracy_high) == (accuracy.low, accuracy.high)


@pytest.mark.parametrize("reply", ["Sorry, no.", "I don't know.", "Please write to our help desk."])
def test_bots_that_decline_alike_cast_no_doubt_on_the_gold(bank, command, reply):
    write_sums(5)
    livingarena.run(bank(one=lambda _: reply, two=lambda _: reply), "s.db")
    shown = command("standings", "s.db").out
    assert "one" in shown and "For review" not in shown


def test_a_baseline_whose_weights_were_replaced_is_not_asked_again(bank):
    write_sums(1500)
    results = livingarena.run(bank(a=adder(tenth)), "s.db")
    weights = [adder(tenth)]
    with MockVendor(lambda seen: weights[0](seen.user) if "+ 1" in seen.user else "OK") as vendor:
        served = {"provider": "openai-compatible", "model": "latest", "base_url": vendor.url + "/v1"}
        monday = results.compare("a", "monday", {"monday": served})
        paid = results.spend().of("monday", "answer").calls
        weights[0] = adder(lambda n: n % 10 < 3)
        tuesday = results.compare("monday", "tuesday", {"tuesday": served})
    assert (monday.verdict, tuesday.verdict) == ("held", "regressed")
    assert results.spend().of("monday", "answer").calls == paid == tuesday.available < 1500
    assert "only monday's saved answers are used" in " ".join(tuesday.notes)


def test_a_thinly_sampled_stratum_does_not_hide_a_dimensions_drop():
    bank = [Item(0, 1, n, 0, "Tax", None, 1 + (n >= 95), alone=True) for n in range(100)]
    gap = scores([Pair(item, "correct", "wrong") for item in bank[:30]], bank).difference
    assert gap.low == -1 and -0.9 < gap.high < -0.5


def test_a_stopped_comparison_is_called_unfinished(bank):
    write_sums(300)
    results = livingarena.run(bank(a=adder(tenth)), "s.db")
    slow = {"model": lambda question: time.sleep(0.1) or adder(tenth)(question), "concurrency": 1}
    plan = plan_comparison(Path("s.db"), "a", "b", {"b": slow})
    run = plan.run()
    run.start(lambda facts: any(isinstance(fact, AnswerGraded) for fact in facts) and run.stop()).result()
    assert plan.result().sentence.startswith("Unfinished")
    assert "1 comparison: 1 unfinished" in results.trend().sentence
    results.report("r.md")
    assert ": unfinished" in Path("r.md").read_text("utf-8")


def test_a_new_comparison_reads_no_earlier_ones_questions(bank, monkeypatch):
    write_sums(40)
    results = livingarena.run(bank(base=adder()), "s.db")
    for night in ("one", "two"):
        results.compare("base", night, {night: adder()})
    read, plain_read = set(), Design.read
    monkeypatch.setattr(Design, "read", lambda fact: read.add(fact.number) or plain_read(fact))
    assert results.compare("base", "three", {"three": adder()}).number == 3
    assert read == {3}
