"""What the commands say of banks, documents and the code game, which lack parts of the paper's game."""

from pathlib import Path

import pytest

import livingarena
from harness import probes
from harness.documents import write_topics
from livingarena.engine.operations.jobs import plan_comparison


def bank(rows, **bots):
    Path("gold.csv").write_text(rows)
    return {"questions": "gold.csv", "answerers": list(bots), "judges": ["sim:judge-1"], "models": bots}


def test_a_question_is_called_by_the_id_in_its_row(command):
    rows = "id,question,gold\n" + "".join(f"faq-{n},Which code has item {n}?,K{n}X\n" for n in range(40))
    settings = bank(rows, old=lambda text: f"K{text.split()[-1][:-1]}X", new=lambda text: "Z")
    results = livingarena.run(settings, "bank.db")
    lost = results.compare("old", "new", config=settings).lost
    assert lost and all(loss.gold == f"K{loss.id.removeprefix('faq-')}X" for loss in lost)
    assert command("review", "bank.db", "faq-7").out.startswith("Question faq-7: from gold.csv")
    assert "\nfaq-" in command("insights", "bank.db", "--model", "new").out


def test_a_simulated_judge_holds_a_reply_to_each_point_of_a_rubric(command):
    rows = 'question,rubric\nHow do I return a kettle?,"within 30 days\nwith the receipt"\n'
    bots = {
        "full": lambda _: "Bring it within 30 days, with the receipt.",
        "half": lambda _: "Within 30 days.",
    }
    table = livingarena.run(bank(rows, **bots), "bank.db").standings()
    assert {row.name: row.accuracy for row in table.players} == {"full": 1, "half": 0}


@pytest.fixture
def small_probe(command):
    documents = write_topics(Path("documents"), passages=2, topics=["refunds", "shipping"])
    settings = probes.arena(documents, {"old": {}, "new": {}}, questions=40, rounds=5)
    return livingarena.run(settings, "probe.db")


def test_a_few_passages_are_not_asked_for_thousands_of_questions(small_probe):
    plan = plan_comparison(small_probe.path, "old", "new")
    assert plan.too_few
    assert plan.outlook.questions + plan.writing.questions < 40
    assert plan.offer.startswith("The askers can write about") and "self-play" not in plan.offer


def test_a_probe_on_documents_has_no_bonus_plans(small_probe, command):
    assert "bonus" not in command("insights", "probe.db").out
    labelled = command("label", "probe.db", "--model", "sim:judge-1", "--yes")
    assert labelled.code == 0 and "bonus" not in labelled.out
