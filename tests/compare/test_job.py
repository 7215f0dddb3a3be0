"""Comparisons through the real engine."""

import shutil
from dataclasses import replace
from itertools import count

import pytest

import livingarena
from harness.simulated import reply_text
from livingarena.engine.compare.history import comparisons, saved_records
from livingarena.engine.compare.results import Item
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_comparison, plan_resume
from livingarena.engine.operations.status import summarise
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply
from livingarena.engine.providers.sim import model as sim
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import (
    AnswerGiven,
    AnswerGraded,
    CallEnded,
    GamePlanned,
    QuestionAsked,
    VoteCast,
)
from livingarena.engine.rules.panel import ends_on_gold
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import save_review
from tests.compare.arenas import PERFECT, STEADY, play, write_config
from tests.report.sessions import played


def finish(path, candidate="new", baseline="base", **options):
    plan = plan_comparison(path, baseline, candidate, path.with_suffix(".toml"), **options)
    run = plan.run().start()
    run.result()
    return plan.result(), run.stopped and run.stopped.reason


def read(path, kind, where="1"):
    with Session(path) as session:
        return session.facts(kind, where)


def ledger_of(path):
    with Session(path) as session:
        return session.ledger(with_comparisons=True)


def planned(path) -> list[Item]:
    with Session(path) as session:
        return [item for record in saved_records(session) for item in record.design.items]


def intercept(monkeypatch, change):
    """Passes each simulated reply through `change(model, request, reply)`."""
    reply = sim.SimModel._reply

    def changed(self, request, reasoning):
        return change(self._profile.name, request, reply(self, request, reasoning))

    monkeypatch.setattr(sim.SimModel, "_reply", changed)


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


def test_a_baseline_that_mostly_gives_no_answer_ends_it_at_the_first_look(path):
    write_config(path, **PERFECT, runaway=0.7)
    result, stopped = finish(path, "base", baseline="new")
    assert (result.verdict, result.finished, result.difference.n, stopped) == ("inconclusive", True, 50, None)
    assert "gave no answer to" in result.sentence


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


@pytest.mark.parametrize("trouble", ["refusal", "runaway"])
def test_a_refusal_or_an_endless_reply_is_not_correct(path, trouble):
    write_config(path, **PERFECT, **{trouble: 0.6})
    result = finish(path)[0]
    assert result.verdict == "regressed"
    assert all(each.no_answer for each in result.lost)
    assert any("gave no answer" in note for note in result.notes)


def test_a_reply_that_is_cut_off_after_the_right_answer_is_graded(path, monkeypatch):
    write_config(path, **PERFECT)
    intercept(
        monkeypatch, lambda name, _, reply: replace(reply, ending="truncated") if name == "new" else reply
    )
    assert finish(path)[0].candidate_accuracy.value == 1


def test_what_the_baseline_refused_in_its_games_counts_against_it(tmp_path):
    path = play(tmp_path / "refused.db", games=1, base={**PERFECT, "refusal": 0.15})
    write_config(path, **PERFECT)
    result = finish(path, margin=0)[0]
    refused = {(each.key, each.attempt) for each in ledger_of(path).rounds if each.no_answer}
    assert refused and refused <= {item.id for item in planned(path)}
    assert result.gained >= len(refused) and not result.lost


def test_an_outage_stops_it_and_going_on_pays_for_nothing_twice(path, tmp_path, monkeypatch):
    unbroken = shutil.copy(path, tmp_path / "unbroken.db")
    for each in (path, unbroken):
        write_config(each, skill=0.5)
    with monkeypatch.context() as patch:
        down, calls = Reply("failed", detail="503"), count()
        intercept(patch, lambda name, request, reply: down if name == "new" and next(calls) >= 30 else reply)
        result, stopped = finish(path)
    assert "could not be had" in stopped
    assert (result.verdict, result.finished, result.difference.low) == ("inconclusive", False, None)
    assert finish(path) == finish(unbroken)
    replied = "ending = 'complete' AND purpose = 'answer'"
    assert len(read(path, CallEnded, replied)) == len(read(unbroken, CallEnded, replied))


@pytest.mark.parametrize("fault", [{"text": "Hm."}, {"ending": "failed"}])
@pytest.mark.parametrize(("skill", "verdict"), [(-9, "regressed"), (50, "inconclusive")])
def test_questions_that_can_never_be_graded_count_against_the_verdict(
    path, monkeypatch, fault, skill, verdict
):
    def garble(name, request, reply):
        hopeless = request.purpose == "grade" and len(read_blocks(request.user)[0][1]) % 4 == 0
        return replace(reply, **fault) if hopeless else reply

    write_config(path, skill=skill, weak_spots={})
    intercept(monkeypatch, garble)
    result, stopped = finish(path)
    assert (result.verdict, result.finished, stopped) == (verdict, True, None)
    assert (
        result.undecided == len({each.key for each in read(path, AnswerGraded, "result = 'undecided'")}) > 0
    )
    assert any("undecided" in note for note in result.notes)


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


def test_other_players_write_more_questions_only_when_asked_and_the_ratings_stay(tmp_path):
    path = play(tmp_path / "few.db", games=1, rounds=3, base=PERFECT)
    write_config(path, **PERFECT)
    table = standings(ledger_of(path)).players
    plan = plan_comparison(path, "base", "new", path.with_suffix(".toml"), margin=0.1)
    assert plan.too_few and plan.writing.writers == ("one", "two", "three")
    first = finish(path, margin=0.1)[0]
    assert (first.verdict, first.finished) == ("inconclusive", True)

    second = finish(path, margin=0.1, write_more=True)[0]
    assert second.verdict == "held"
    assert second.available - first.available == pytest.approx(plan.writing.questions, rel=0.25)
    assert standings(ledger_of(path)).players == table


def test_writing_that_is_cut_short_leaves_the_tournament_finished(tmp_path):
    path = play(tmp_path / "few.db", games=1, rounds=3, base=PERFECT)
    write_config(path, **PERFECT)
    before = summarise(path)
    run = plan_comparison(path, "base", "new", path.with_suffix(".toml"), 0.1, write_more=True).run()
    run.start(lambda facts: any(isinstance(each, GamePlanned) for each in facts) and run.stop()).result()
    assert not all(game.finished for game in ledger_of(path).games.values())
    assert (summarise(path).state, summarise(path).games) == ("finished", before.games)
    calls = len(read(path, CallEnded))
    plan_resume(path).run().start().result()
    assert len(read(path, CallEnded)) == calls
    answers = read(path, CallEnded, "model = 'new'")
    assert finish(path, margin=0.1, write_more=True)[0].verdict == "held"
    assert answers and {call.generation for call in read(path, CallEnded, "model = 'new'")} == {1}


def test_nothing_is_written_if_the_questions_at_hand_settle_it(path):
    write_config(path, skill=-9)
    games = len(ledger_of(path).games)
    assert finish(path, write_more=True)[0].verdict == "regressed"
    assert len(ledger_of(path).games) == games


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


def test_with_no_other_player_it_says_so_and_takes_names_as_the_standings_show_them(tmp_path):
    path = played(tmp_path / "two.db", parse_arena({"players": ["sim:a", "sim:b"], "games": 1}))
    plan = plan_comparison(path, "a", " SIM:b")
    assert (plan.terms[:2], plan.has_work, plan.result().verdict) == (
        ("sim:a", "sim:b"),
        False,
        "inconclusive",
    )
    assert plan.too_few and "Add one to the session" in plan.offer


def test_a_server_that_begins_to_reject_everything_is_no_regression(path, monkeypatch):
    write_config(path, **PERFECT)
    calls = count()

    def suspended(model, request, reply):
        return Reply(ending, detail="Suspended.") if model == "new" and next(calls) >= 20 else reply

    intercept(monkeypatch, suspended)
    ending = "no_credit"
    assert finish(path)[1]
    ending = "rejected"
    result, stopped = finish(path)
    assert "Suspended" in stopped and result.verdict == "inconclusive"
    assert not read(path, AnswerGraded, "result = 'no_answer'")


def test_a_question_that_a_working_server_rejects_is_a_miss(path, monkeypatch):
    def picky(model, request, reply):
        refuses = (model, request.purpose) == ("new", "answer") and len(request.user) % 2
        return Reply("rejected", detail="Too long.") if refuses else reply

    write_config(path, **PERFECT)
    intercept(monkeypatch, picky)
    result, _ = finish(path)
    assert result.verdict == "regressed" and all(each.no_answer for each in result.lost)


@pytest.mark.parametrize("fault", [{"ending": "blocked"}, {"ending": "failed"}])
def test_a_baseline_that_was_broken_answers_afresh_once_it_is_mended(path, monkeypatch, fault):
    def broken(name, request, reply):
        hopeless = (name, request.purpose) == ("new", "answer") and len(request.user) % 4
        return replace(reply, **fault) if hopeless else reply

    write_config(path, **PERFECT)
    with monkeypatch.context() as patch:
        intercept(patch, broken)
        assert finish(path, "one", baseline="new")[0].verdict == "inconclusive"
    result = finish(path, "one", baseline="new")[0]
    assert (result.baseline_accuracy.value, result.undecided) == (1, 0)
