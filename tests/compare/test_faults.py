"""Comparisons with models, judges and servers that fail."""

import shutil
from dataclasses import replace
from itertools import count

import pytest

from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply
from livingarena.engine.rules.facts import (
    AnswerGraded,
    CallEnded,
)
from tests.compare.arenas import PERFECT, play, write_config
from tests.compare.comparing import finish, intercept, ledger_of, planned, read


def test_a_baseline_that_mostly_gives_no_answer_ends_the_comparison_at_the_first_look(path):
    write_config(path, **PERFECT, runaway=0.7)
    result, stopped = finish(path, "base", baseline="new")
    assert (result.verdict, result.finished, result.difference.n, stopped) == ("inconclusive", True, 50, None)
    assert "gave no answer to" in result.sentence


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


def test_an_outage_stops_a_comparison_and_resuming_pays_for_nothing_twice(path, tmp_path, monkeypatch):
    unbroken = shutil.copy(path, tmp_path / "unbroken.db")
    for each in (path, unbroken):
        write_config(each, skill=0.5)
    with monkeypatch.context() as patch:
        down, calls = Reply("failed", detail="503"), count()
        intercept(patch, lambda name, request, reply: down if name == "new" and next(calls) >= 30 else reply)
        result, stopped = finish(path)
    assert "could not be had" in stopped
    assert (result.verdict, result.finished, result.difference.low) == ("inconclusive", False, None)
    resumed, whole = (finish(session)[0] for session in (path, unbroken))
    assert (resumed.state, resumed.looks, resumed.pairs) == ("regressed", whole.looks, whole.pairs)
    checks = "SELECT number FROM samples WHERE role = 'check'"
    replied = f"ending = 'complete' AND purpose = 'answer' AND sample NOT IN ({checks})"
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
    gaps = {graded.key for graded in read(path, AnswerGraded, "result = 'undecided'")}
    assert 0 < result.undecided <= len(gaps)
    assert any("undecided" in note for note in result.notes)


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
def test_a_baseline_that_was_broken_answers_afresh_once_it_is_fixed(path, monkeypatch, fault):
    def broken(name, request, reply):
        hopeless = (name, request.purpose) == ("new", "answer") and len(request.user) % 4
        return replace(reply, **fault) if hopeless else reply

    write_config(path, **PERFECT)
    with monkeypatch.context() as patch:
        intercept(patch, broken)
        assert finish(path, "one", baseline="new")[0].verdict == "inconclusive"
    result = finish(path, "one", baseline="new")[0]
    assert (result.baseline_accuracy.value, result.undecided) == (1, 0)
