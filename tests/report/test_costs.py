"""Dollars and seconds for an answer, and which systems are unbeaten."""

import json
import time

import pytest

import livingarena
from harness.servers import Fault, MockVendor
from livingarena.engine.analysis.records import Estimate
from livingarena.engine.analysis.tradeoffs import CostAxis, System, Tradeoffs
from livingarena.engine.rules.answer_costs import AnswerCosts, small_dollars
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.reader import Session
from tests.report.sessions import command
from tests.sim.table import FLAWLESS

TOPICS = ("Billing", "Refunds", "Shipping")
JUDGE = {"provider": "sim", "model": "j", "traits": FLAWLESS}


def questions(count):
    return [
        {"id": f"q{n}", "question": f"What follows {n}?", "answer": str(n + 1), "topic": TOPICS[n % 3]}
        for n in range(count)
    ]


def bot(misses, usd=None):
    def answer(question):
        number = int("".join(filter(str.isdigit, question)) or 0)
        text = f"No idea about {chr(97 + number % 26)}." if number in misses else str(number + 1)
        return text if usd is None else {"answer": text, "usd": usd}

    return answer


def probe(path, models, rows=None):
    arena = {"questions": rows or questions(40), "answerers": list(models), "judges": ["j"]}
    return livingarena.run(arena | {"models": models | {"j": JUDGE}}, path)


FIELD = {
    "large": bot(range(2), 0.02),
    "small": bot(range(10), 0.0004),
    "wasteful": bot(range(12), 0.005),
    "unpriced": bot(()),
    "free": {"model": bot(range(30)), "price": {"input": 0, "output": 0}},
}


def test_standings_give_known_prices_and_never_call_an_unknown_one_zero(tmp_path):
    path = probe(tmp_path / "s.db", FIELD).path
    rows = {row["name"]: row for row in json.loads(command("standings", path, "--json")[1])["players"]}
    expected = {"large": 0.02, "small": 0.0004, "wasteful": 0.005, "unpriced": None, "free": 0}
    assert {name: row["usd_per_answer"] for name, row in rows.items()} == pytest.approx(expected)
    assert all(0 <= row["seconds_p50"] <= row["seconds_p95"] for row in rows.values())
    for ending in ("md", "html"):
        livingarena.open_session(path).report(tmp_path / f"r.{ending}")
    texts = [command("standings", path)[1], *(file.read_text("utf-8") for file in tmp_path.glob("r.*"))]
    for text in texts:
        assert "no other system beats free, small or large." in text and "unpriced is unknown" in text
        assert "0.00040" in text


def test_a_comparison_gives_the_costs_of_both_models(tmp_path):
    path = probe(tmp_path / "s.db", {"old": bot((), 0.02)}).path
    found = livingarena.open_session(path).compare(
        "old", "new", {"old": bot((), 0.02), "new": bot(range(30))}
    )
    costs = found.to_json()["costs"]
    assert (costs["baseline"]["usd_per_answer"], costs["candidate"]["usd_per_answer"]) == (0.02, None)
    assert costs["candidate"]["seconds_p95"] is not None


def test_seconds_are_those_of_the_call_that_answered_and_dollars_leave_out_refusals(tmp_path):
    refused = set()

    def respond(seen):
        if "follows" in seen.user and seen.user not in refused and len(refused) < 2:
            refused.add(seen.user)
            return Fault("rate_limit")
        return "Final answer: 1"

    with MockVendor(respond) as vendor:
        model = vendor.settings("openai-compatible", "m") | {"price": {"input": 2, "output": 10}}
        results = probe(tmp_path / "s.db", {"m": model}, questions(3))
    with Session(results.path) as session:
        calls = session.facts(CallEnded, "purpose = 'answer'")
    replies, row = [call for call in calls if call.ending == "complete"], results.standings()["m"]
    assert (len(calls), len(replies)) == (5, 3)
    assert [row.seconds_p50, row.seconds_p95] == sorted(call.seconds for call in replies)[1:]
    assert row.usd_per_answer == pytest.approx(sum(call.usd for call in replies) / 3) and row.usd_per_answer


def test_the_time_that_another_copy_of_a_bot_takes_to_load_is_left_out(tmp_path):
    (tmp_path / "bot.py").write_text("import time\ntime.sleep(1)\ndef answer(question):\n    return '1'\n")
    model = {"provider": "python", "model": f"{tmp_path / 'bot.py'}:answer", "concurrency": 3}
    began = time.monotonic()
    row = probe(tmp_path / "s.db", {"bot": model}, questions(6)).standings()["bot"]
    assert time.monotonic() - began > 2 and row.seconds_p95 < 1


def test_answers_from_a_file_have_no_cost_or_time(tmp_path):
    (tmp_path / "log.csv").write_text("id,response\nq0,1\nq1,2\n")
    model = {"provider": "file", "model": str(tmp_path / "log.csv")}
    assert probe(tmp_path / "s.db", {"log": model}, questions(2)).standings()["log"].costs == AnswerCosts()


def test_percentiles_and_a_mean_with_a_gap():
    assert AnswerCosts.of([1.0, 3.0], range(1, 101)) == AnswerCosts(2.0, 50.5, 95)
    assert AnswerCosts.of([1.0, None], [4.0]) == AnswerCosts(None, 4.0, 4.0)
    shown = list(map(small_dollars, (None, 0, 1.2e-7, 0.0996, 12.5)))
    assert shown == ["unknown", "$0", "$0.00000012", "$0.10", "$12.50"]


def test_equal_systems_do_not_beat_each_other_and_an_unpriced_one_beats_none():
    def system(label, accuracy, usd):
        return System(label, Estimate(accuracy, None, None, 10), AnswerCosts(usd))

    rows = (
        ("a", 0.8, 0.3),
        ("twin", 0.8, 0.1 + 0.2),
        ("worse", 0.7, 0.3),
        ("costlier", 0.8, 1),
        ("?", 1, None),
    )
    assert [one.label for one in Tradeoffs(tuple(system(*row) for row in rows)).unbeaten] == ["a", "twin"]


@pytest.mark.parametrize("prices", [[0.01, 0.01], [0, 3e-7, 2], [0.0011, 0.0012], [0, 0.05]])
def test_every_price_lies_on_the_axis_in_its_order(prices):
    shares = list(map(CostAxis.over(prices).share, prices))
    assert shares == sorted(shares) and shares[0] >= 0 and shares[-1] <= 1
    assert len(set(shares)) == len(set(prices))
