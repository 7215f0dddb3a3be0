"""Comparisons through the real engine."""

import shutil
from dataclasses import replace

import pytest

import livingarena
from harness.simulated import reply_text
from livingarena.engine.compare.history import comparisons
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_comparison, plan_resume
from livingarena.engine.play.drift import QUICK_CHECK
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import (
    AnswerGiven,
    AnswerGraded,
    CallEnded,
    QuestionAsked,
)
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import save_review
from tests.compare.arenas import PERFECT, STEADY, play, write_config
from tests.compare.comparing import finish, intercept, ledger_of, planned, read


def test_a_much_worse_candidate_regresses_early_and_pays_the_panel_only_for_its_misses(path):
    write_config(path, skill=-2)
    before = len(read(path, CallEnded))
    result, stopped = finish(path)
    assert (result.verdict, result.finished, stopped) == ("regressed", True, None)
    assert (asked := result.difference.n) <= 100 < result.available
    first = read(path, AnswerGraded, "answerer = 'new'")[0].sample
    calls = [call for call in read(path, CallEnded)[before:] if (call.subject, call.sample) == ("new", first)]
    wrong = len(read(path, AnswerGraded, f"result = 'wrong' AND sample = {first}"))
    assert 0 < wrong < asked and asked + 2 * wrong <= len(calls) < 1.3 * asked + 2 * wrong
    assert 0 < len(result.lost) <= sum(pair.change < 0 for pair in result.pairs)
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
    answers = read(path, CallEnded, "model = 'yes' AND purpose = 'answer'")
    answered = [call.question_id for call in answers if call.sample == 0]
    assert len(paid) <= len(answered) == len(set(answered))
    assert len(answers) - len(answered) <= QUICK_CHECK + 2 * second.difference.n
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


def test_the_order_of_questions_does_not_depend_on_the_candidate(path, tmp_path):
    other = shutil.copy(path, tmp_path / "other.db")
    for each, skill in ((path, -9), (other, 9)):
        write_config(each, skill=skill)
        finish(each)
    assert planned(path) == planned(other)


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
    assert 90 < poor.affordable_questions < rich.affordable_questions == rich.questions
    assert poor.detectable_drop > rich.detectable_drop

    result, stopped = finish(path, budget=0.7)
    assert "budget" in stopped and not result.finished
    assert poor.affordable_questions / 2 < result.difference.n <= poor.affordable_questions
    assert finish(path, budget=99)[0].finished
    spent = sum(call.usd for call in read(path, CallEnded))
    assert 0.7 < spent < 1.2 * rich.usd


def test_a_baseline_on_the_panel_is_flagged_before_and_after(path):
    write_config(path, skill=-9)
    assert "sits on the panel" in plan_comparison(path, "yes", "base").sentences[-1]
    assert "sits on the panel" in finish(path, baseline="yes")[0].notes[0]
    assert not any("panel" in note for note in finish(path)[0].notes)
    write_config(path, name="alias", model="yes")
    assert "sits on the panel" in finish(path, "alias")[0].notes[0]


def test_a_name_may_stand_for_the_next_checkpoint_but_a_player_may_not_change(path):
    write_config(path, **PERFECT)
    finish(path)
    write_config(path, model="another", skill=-9)
    assert finish(path)[0].verdict == "regressed"
    write_config(path, name="one", model="another")
    with pytest.raises(ArenaError, match="one's model was one and is now another"):
        finish(path, "one")
