import asyncio
import shutil
import threading
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.config.files import load_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.stumping import Marking, plan_stumping
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.rules.probe import probe_questions
from livingarena.engine.sessions.questions import question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import save_review
from tests.bank.conftest import adder, judges, write_sums

__all__ = ["judges"]

BANK, SUM = Path("bank.db"), "What is 100 + 1?"


@pytest.fixture
def bank(judges):
    """A function that runs a bank of three sums. "good" adds rightly, and "bad" fails from 100 on."""
    write_sums(3)
    models = {"good": adder(form="It is {}."), "bad": adder(lambda n: n >= 100)}
    models["judge"] = judges.settings("openai-compatible", "fair")
    settings = {"questions": "gold.csv", "answerers": ["good", "bad"], "judges": ["judge"], "models": models}

    def run():
        return livingarena.run(livingarena.load_arena(settings), BANK)

    run.models = models
    run()
    judges.seen.clear()
    return run


@asynccontextmanager
async def sitting_on(path, config):
    plan = plan_stumping(path, "Dana", config)
    run = plan.run().start()
    try:
        while not (plan.sitting.is_ready or run.done):
            await asyncio.sleep(0.01)
        yield plan.sitting
    finally:
        run.stop()
        run.result()
    assert run.stopped is None


async def stump(path, config, text, marks=(), **marking):
    """Asks a question, marks the systems' replies in order and keeps it. Gives each reply's result."""
    async with sitting_on(path, config) as sitting:
        asked = await sitting.pose(text)
        replies = [await sitting.reply(asked, system) for system in sitting.systems]
        by_text = {given.text: mark for given, mark in zip(replies, marks, strict=False)}
        await sitting.keep(asked, Marking(replies, by_text, **marking))
        return [await sitting.result(asked, given) for given in replies]


def counting(path=BANK):
    """The gold answer and the source of each question that counts, by its text."""
    with Session(path) as session:
        texts = question_texts(session)
        found = [texts[question.id] for question in probe_questions(session.ledger())]
    assert len({text.text for text in found}) == len(found)
    return {text.text: (text.gold, text.source) for text in found}


def paid_calls():
    with Session(BANK) as session:
        return len(session.facts(CallEnded, "purpose != 'check'"))


async def test_marks_need_no_judge_and_the_next_comparison_includes_the_question(bank, judges):
    assert await stump(BANK, bank.models, SUM, ["right", "wrong"]) == ["right", "wrong"]
    assert judges.grades() == []
    assert counting()[SUM] == ("It is 101.", "the app, typed by Dana")
    result = await asyncio.to_thread(livingarena.open_session(BANK).compare, "good", "bad", bank.models)
    assert [loss.question for loss in result.lost] == [SUM]


async def test_a_comparison_that_stops_early_still_asks_every_typed_question(bank):
    write_sums(100)
    await asyncio.to_thread(bank)
    typed = [f"What is {n} + 1?" for n in range(100, 103)]
    for text in typed:
        await stump(BANK, bank.models, text, ["right", "wrong"])
    asked = []
    models = bank.models | {"new": adder(lambda n: n == 101, "It is {}.", asked)}
    compare = partial(livingarena.open_session(BANK).compare, "good", "new", models, margin=40)
    result = await asyncio.to_thread(compare)
    assert {100, 101, 102} <= set(asked) and len(set(asked)) < 60
    assert [loss.question for loss in result.lost] == [typed[1]]


async def test_with_a_gold_answer_the_judges_grade_the_unmarked_replies(bank, judges):
    assert await stump(BANK, bank.models, SUM, gold="101") == ["right", "wrong"]
    assert judges.grades()


async def test_declining_is_right_only_where_no_answer_exists(bank):
    assert await stump(BANK, bank.models, "Hi?", ["declined"], unanswerable=True) == ["right", "right"]
    assert await stump(BANK, bank.models, "Who?", ["declined"], gold="Ada") == ["declined", "declined"]


async def test_a_question_that_is_not_kept_never_counts(bank):
    with pytest.raises(ArenaError, match="No reply is marked right"):
        await stump(BANK, bank.models, SUM, ["wrong", "wrong"])
    with pytest.raises(ArenaError, match="already has this question"):
        await stump(BANK, bank.models, "What is 1 + 1?", gold="2")
    await asyncio.to_thread(bank)
    assert len(counting()) == 3


async def test_a_typed_question_outlasts_changes_to_the_file_until_a_row_takes_it_over(bank):
    await stump(BANK, bank.models, SUM, gold="101")
    before = paid_calls()
    write_sums(2)
    await asyncio.to_thread(bank)
    assert SUM in counting() and len(counting()) == 3

    with Path("gold.csv").open("a") as file:
        file.write(f"{SUM},101,Odd\n")
    await asyncio.to_thread(bank)
    assert counting()[SUM] == ("101", "gold.csv, line 4")
    assert paid_calls() == before


async def test_typing_a_question_again_corrects_it_and_lifts_a_strike(bank):
    assert await stump(BANK, bank.models, SUM, gold="102") == ["wrong", "right"]
    assert await stump(BANK, bank.models, SUM, gold="101") == ["right", "wrong"]
    with Session(BANK) as session:
        key = session.ledger().bank.imported()[-1].key
    save_review(BANK, key, "strike")
    assert SUM not in counting()
    await stump(BANK, bank.models, SUM, gold="101")
    assert counting()[SUM][0] == "101"


async def test_a_typed_question_outlasts_changed_documents_and_a_changed_bot_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "examples" / "support", tmp_path / "support")
    path, file = tmp_path / "probe.db", folder / "arena.toml"

    def run():
        livingarena.run(load_arena(file, games=1, rounds=2), path)

    await asyncio.to_thread(run)
    with pytest.raises(ArenaError, match="judges are simulated"):
        await stump(path, file, "Do you sell boats?", gold="No")
    await stump(path, file, "Do you sell boats?", ["wrong", "wrong"], gold="No")
    (folder / "policies" / "billing.md").unlink()
    with (folder / "bot.py").open("a") as source:
        source.write("\nRELEASE = 2\n")
    with pytest.raises(ArenaError, match="up to date first"):
        plan_stumping(path, "Dana", file)
    changes = livingarena.estimate(load_arena(file, games=1, rounds=2), path).changes
    assert "Check 1 typed question against the new text." in " ".join(changes)
    await asyncio.to_thread(run)
    assert "Do you sell boats?" in counting(path)
    with Session(path) as session:
        bank = session.ledger().bank
    assert bank.imported()[0].id in bank.results("current")


def test_leaving_before_the_systems_are_ready_is_no_early_stop(bank, monkeypatch):
    getting_ready = threading.Event()

    async def never_ready(*_):
        getting_ready.set()
        await asyncio.Event().wait()

    monkeypatch.setattr("livingarena.engine.play.run.get_ready", never_ready)
    run = plan_stumping(BANK, "Dana", bank.models).run().start()
    assert getting_ready.wait(30)
    run.stop()
    run.result()
    assert run.stopped is None
