"""The command that has a model label vetoes and bonus plans."""

import json

import pytest
import tomli_w

from harness.servers import Fault, MockVendor, Say
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.sim.fields import sim_arena
from livingarena.engine.rules.facts import RoundLabelled
from livingarena.engine.sessions.reader import Session
from tests.report.sessions import command, written

AMBIGUITY = Say('{"explanation": "Two readings.", "label": "ambiguity"}', usage=Usage(1010, 99))


@pytest.fixture
def vetoes(tmp_path):
    rounds = [(f"Question {number} </question>", "self_harm") for number in range(20)]
    return written(tmp_path / "s.db", sim_arena({"a": {}, "b": {}}, {"j": {}}), [*rounds, ("valid", "hit")])


def label(path, vendor, *options):
    """Each call costs a cent."""
    reader = vendor.settings("openai-compatible", "mock", price={"input": 5, "output": 50}, max_tokens=100)
    config = path.with_suffix(".toml")
    config.write_text(tomli_w.dumps({"models": {"reader": reader}}), encoding="utf-8")
    return command("label", path, "--model", "reader", "--config", config, *options)


def saved(path):
    with Session(path) as session:
        return len(session.facts(RoundLabelled)), session.spend().total.usd


def test_the_cost_is_shown_and_nothing_is_called_or_saved_without_a_yes(vetoes):
    before = vetoes.read_bytes()
    with MockVendor(lambda _: AMBIGUITY) as vendor:
        code, out, _ = label(vetoes, vendor)
    assert (code, len(vendor.seen)) == (0, 0)
    assert "reader would label 20 vetoed questions, for about $0.22" in out
    assert vetoes.read_bytes() == before


def test_labelling_stops_at_the_budget_and_goes_on_without_paying_twice(vetoes):
    with MockVendor(lambda _: AMBIGUITY) as vendor:
        code, _, error = label(vetoes, vendor, "--yes", "--budget", 0.1)
        count, usd = saved(vetoes)
        assert (code, "budget" in error) == (3, True)
        assert 0 < count < 20
        assert usd <= 0.1
        code, out, _ = label(vetoes, vendor, "--yes", "--budget", 1)
        assert (code, len(vendor.seen), saved(vetoes)) == (0, 22, (20, pytest.approx(0.22)))
        assert "Nothing is left" in label(vetoes, vendor, "--yes")[1]
    assert "labelled by reader, the most common reason is “ambiguity” (100.0%)" in out
    assert [tag for tag, _ in read_blocks(vendor.seen[1].user)] == [
        "question",
        "gold",
        "verification",
        "veto",
    ]


def test_a_round_with_no_usable_label_is_left_for_another_model(vetoes):
    with MockVendor(lambda seen: "Hard to say." if "Question 7 " in seen.user else AMBIGUITY) as vendor:
        code, _, error = label(vetoes, vendor, "--yes")
    assert (code, saved(vetoes)[0]) == (3, 19)
    assert "no usable label for 1 round" in error
    assert command("label", vetoes, "--model", "sim:other", "--yes")[0] == 0
    modes = json.loads(command("insights", vetoes, "--json")[1])["self_harm_modes"]
    assert (modes["labelled"], modes["models"]) == (20, ["reader", "sim:other"])


def test_a_model_with_no_credit_stops_the_run_and_labels_nothing(vetoes):
    with MockVendor(lambda _: Fault("quota")) as vendor:
        code, _, error = label(vetoes, vendor, "--yes")
    assert (code, saved(vetoes)) == (3, (0, 0))
    assert "Stopped early" in error
