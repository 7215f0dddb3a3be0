"""Comparisons through the real engine."""

import shutil
from dataclasses import replace

import pytest

import livingarena
from harness.simulated import reply_text
from livingarena.engine.compare.history import comparisons
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_comparison, plan_resume
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import (
    AnswerGiven,
    AnswerGraded,
    CallEnded,
    QuestionAsked,
    VoteCast,
)
from livingarena.engine.rules.panel import ends_on_gold
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import save_review
from tests.compare.arenas import PERFECT, STEADY, play, write_config
from tests.compare.comparing import finish, intercept, ledger_of, planned, read


def test_a_much_worse_candidate_regresses_early_for_two_or_three_calls_a_question(path):
    write_config(path, skill=-2)
    before = len(read(path, CallEnded))
    result, stopped = finish(path)
    assert (result.verdict, result.finished, stopped) == ("regressed", True, None)
    assert (asked := result.difference.n) <= 100 < result.available
    calls = [call for call in read(path, CallEnded)[before:] if call.subject == "new"]
    wrong = len(read(path, AnswerGraded, "result = 'wrong' AND answerer = 'new'"))
    assert 0 < wrong < asked and 2 * asked + wrong <= len(calls) <= 3 * asked
    assert len(result.lost) - result.gained == round(-asked * result.difference.value)
    for lost in result.lost:
        assert lost.baseline_reply.endswith(f": {lost.gold}")
        assert not lost.candidate_reply.endswith(f": {lost.gold}")


def test_a_better_candidate_holds_and_the_session_alone_gives_the_result_again(path):
    write_config(path, **PERFECT)
    result, _ = finish(path)
    assert result.verdict == "held"
    with Session(path) as session:
        assert comparisons(session) == [result]


def test_a_candidate_answers_afresh_and_the_baseline_does_not(path, monkeypatch):
    write_config(path, **PERFECT)
    first = finish(path, baseline="yes")[0]
    paid = read(path, CallEnded, "model = 'yes' AND purpose = 'answer'")
    assert plan_comparison(path, "yes", "new").result().looks == ()
    intercept(monkeypatch, lambda name, _, reply: replace(reply, text="No idea.") if name == "new" else reply)
    second = finish(path, baseline="yes")[0]
    assert (first.verdict, second.verdict) == ("held", "regressed")
    assert {each.candidate_reply for each in second.lost} == {"No idea."}
    assert read(path, CallEnded, "model = 'yes' AND purpose = 'answer'") == paid
    with Session(path) as session:
        assert comparisons(session) == [first, second]


def test_a_candidate_that_has_played_answers_afresh_and_its_games_stay_as_played(path, monkeypatch):
    write_config(path)
    before = list(livingarena.open_session(path).rounds())
    intercept(monkeypatch, lambda name, _, reply: replace(reply, text="No idea.") if name == "one" else reply)
    assert finish(path, "one")[0].candidate_accuracy.value == 0
    assert list(livingarena.open_session(path).rounds()) == before


def test_a_candidate_that_becomes_the_baseline_brings_only_its_latest_answers(path, monkeypatch):
    write_config(path, **PERFECT)
    finish(path)
    intercept(monkeypatch, lambda name, _, reply: replace(reply, text="No idea.") if name == "new" else reply)
    finish(path)
    assert finish(path, "one", baseline="new")[0].baseline_accuracy.value == 0


def test_an_interrupted_comparison_gives_adaptive_pairing_nothing(tmp_path):
    path = play(tmp_path / "adaptive.db", pairing="adaptive", games=3)
    write_config(path)
    before = standings(ledger_of(path))
    run = plan_comparison(path, "base", "one").run()
    run.start(lambda facts: any(isinstance(each, AnswerGiven) for each in facts) and run.stop()).result()
    calls = len(read(path, CallEnded))
    plan_resume(path).run().start().result()
    assert (standings(ledger_of(path)), len(read(path, CallEnded))) == (before, calls)


@pytest.mark.parametrize(
    ("ending", "doubters", "votes", "result"),
    [
        ("", (), 1, "correct"),
        (".", (), 2, "correct"),
        ("", ("yes",), 3, "correct"),
        ("", ("yes", "aye"), 2, "wrong"),
    ],
)
def test_one_judge_settles_only_the_gold_answer_to_the_letter_and_only_as_correct(
    path, monkeypatch, ending, doubters, votes, result
):
    def change(name, request, reply):
        if name in doubters:
            return replace(reply, text='{"explanation": "It hedges.", "verdict": "WRONG"}')
        return replace(reply, text=reply.text + ending) if name == "new" else reply

    write_config(path, **PERFECT)
    intercept(monkeypatch, change)
    finish(path)
    graded = read(path, AnswerGraded, "answerer = 'new'")
    assert {each.result for each in graded} == {result}
    assert len(read(path, VoteCast, "answerer = 'new'")) == votes * len(graded)


@pytest.mark.parametrize(
    ("reply", "exact"),
    [
        ("So.\n\nFinal answer: a*\n", True),
        ("**Final answer:** a*", True),
        ("Final answer: a", False),
        ("Final answer: A*", False),
        ("Final answer: a* or b*", False),
        ("Final answer: a*\nOr perhaps b*.", False),
        ("", False),
    ],
)
def test_what_counts_as_the_gold_answer_to_the_letter(reply, exact):
    assert ends_on_gold(reply, "a*") is exact


def test_a_drop_is_shown_in_its_dimension(path):
    write_config(path, skill=9, weak_spots={"D3": 20})
    dimensions = finish(path)[0].dimensions
    assert [name for name, each in dimensions.items() if each.difference.high < 0] == ["D3"]


def test_no_question_by_either_model_is_used_under_any_name(path):
    write_config(path, name="alias", model="one", **STEADY)
    finish(path, "alias")
    ledger = ledger_of(path)
    assert {ledger.match(item.id.key).asker for item in planned(path)} == {"two", "three"}
    assert {ledger.round(item.id.key).outcome for item in planned(path)} == {"hit", "correct"}


def test_a_question_that_was_asked_twice_is_used_once(tmp_path, monkeypatch):
    def parrot(name, request, reply):
        if request.purpose != "ask":
            return reply
        return replace(reply, text=reply_text(name, None, "ask", "", request.seed % 12))

    intercept(monkeypatch, parrot)
    path = play(tmp_path / "twice.db", games=1)
    write_config(path)
    finish(path)
    texts = {(each.key, each.attempt): each.question for each in read(path, QuestionAsked)}
    used = [texts[item.id] for item in planned(path)]
    assert 12 < len(used) == len(set(used)) <= 36


def test_the_order_of_questions_does_not_depend_on_how_the_baseline_did(path, tmp_path):
    other = shutil.copy(path, tmp_path / "other.db")
    for each in ledger_of(path).rounds[::9]:
        if each.answerer == "base" and each.outcome == "correct":
            save_review(other, each.key, "wrong", "")
    found = []
    for each in (path, other):
        write_config(each, skill=-9)
        found.append(finish(each)[0].baseline_accuracy.value)
    assert planned(path) == planned(other)
    assert found[0] > found[1]


def test_a_struck_question_drops_out(path):
    write_config(path, skill=-9)
    before = finish(path)[0]
    save_review(path, before.lost[0].key, "strike", "")
    with Session(path) as session:
        [after] = comparisons(session)
    assert (after.difference.n, after.lost) == (before.difference.n - 1, before.lost[1:])


def test_the_budget_limits_what_is_promised_and_what_is_spent(path):
    write_config(path, price={"input": 1, "output": 5}, **STEADY)
    config = path.with_suffix(".toml")
    rich, poor = (plan_comparison(path, "base", "new", config, budget=usd).outlook for usd in (99, 0.7))
    assert poor.affordable_questions == 100 < rich.affordable_questions == rich.questions
    assert poor.detectable_drop > rich.detectable_drop

    result, stopped = finish(path, budget=0.7)
    assert "budget" in stopped and (result.finished, result.difference.n) == (False, 100)
    assert finish(path, budget=99)[0].finished
    spent = sum(call.usd for call in read(path, CallEnded))
    assert spent == pytest.approx(rich.usd, rel=0.2)


def test_a_baseline_on_the_panel_is_flagged_before_and_after(path):
    write_config(path, skill=-9)
    assert "sits on the panel" in plan_comparison(path, "yes", "base").sentences[-1]
    assert "sits on the panel" in finish(path, baseline="yes")[0].notes[0]
    assert not any("panel" in note for note in finish(path)[0].notes)
    write_config(path, name="alias", model="yes")
    assert "sits on the panel" in finish(path, "alias")[0].notes[0]


def test_a_name_is_not_reused_for_another_checkpoint(path):
    write_config(path, **PERFECT)
    finish(path)
    write_config(path, model="another", **PERFECT)
    with pytest.raises(ArenaError, match="new's model was new and is now another"):
        finish(path)
