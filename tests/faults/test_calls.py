"""What the engine does when a call goes wrong, in every API format."""

import asyncio
import socket
import time

import pytest

from harness.servers import Fault, Say
from livingarena.engine.calls import endpoint
from livingarena.engine.calls.journal import Journal
from livingarena.engine.play import readiness
from livingarena.engine.providers.remote import model as remote
from livingarena.engine.rules.facts import AnswerGiven, CallEnded, ModelNoted, VoteCast
from tests.faults.table import JUDGES, until
from tests.scripted import vote

THREE = ("a", "b", "c")


def finished(table):
    return [{game.first, game.second} for game in table.ledger.rated_games()]


def test_temporary_faults_are_retried_and_no_part_of_a_broken_reply_is_graded(wired):
    broken = [Say("half an answer", end=end) for end in ("cut", "unfinished", "error", "garbled")]
    faults = [Fault(500), Fault("overloaded"), Fault("rate_limit"), Say(""), *broken]
    wired.on("b", "answer", *faults)
    assert wired.play(retries=len(faults)) == ["correct"]
    assert len(wired.requests("b", "answer")) == len(faults) + 1
    assert not any("half" in seen.user for _, seen in wired.seen)


@pytest.mark.parametrize("end", ["stall", "pings"])
def test_a_stalled_reply_is_tried_again(wired, end):
    wired.on("b", "answer", Say("half", end=end))
    assert wired.play(tables={"b": {"timeout": 0.1}}, retries=50) == ["correct"]
    assert wired.facts(CallEnded, "model = 'b' AND purpose = 'answer'")[0].ending == "failed"


def test_an_outage_scores_nothing_and_keeps_its_question_for_the_resume(wired):
    wired.on("b", "answer", None, then=Fault(503))
    assert wired.play(rounds=2, retries=2) == ["correct"]
    assert len(wired.requests("b", "answer")) == 1 + 3
    assert "503" in wired.match.unfinished and "503" in wired.run.stopped.reason
    assert not wired.ledger.rated_games() and not wired.match.set_aside
    wired.rules.clear()
    assert wired.play(rounds=2) == ["correct"] * 2
    assert len(wired.requests("a", "ask")) == len(wired.requests("j1", "validate")) / 2 == 2
    assert wired.ledger.rated_games() and wired.run.stopped is None


@pytest.mark.parametrize(("fault", "told"), [("bad_key", "refused access"), ("quota", "out of credit")])
def test_a_model_with_a_permanent_fault_is_stopped_and_the_others_play_on(wired, fault, told):
    wired.on("c", "*", then=Fault(fault))
    wired.play(players=THREE, tables={"c": {"concurrency": 1}})
    assert sum(1 for _, seen in wired.seen if seen.model == "c") == 1
    [note] = wired.facts(ModelNoted, "kind = 'stopped'")
    assert note.model == "c" and told in note.note and told in wired.run.stopped.reason
    assert finished(wired) == [{"a", "b"}]
    assert not any("c" in (scored.asker, scored.answerer) for scored in wired.ledger.rounds)


def test_retry_after_is_obeyed_and_the_wait_is_shown(wired):
    times = []

    def timed(reply):
        return lambda seen: times.append(time.monotonic()) or reply

    wired.on("b", "answer", timed(Fault("rate_limit", retry_after=0.4)), timed(None))
    run = wired.start()
    assert "b is rate limited" in until(lambda: "".join(wait.text for wait in run.waiting()) or run.done)
    assert wired.finish() == ["correct"] and times[1] - times[0] >= 0.4


def test_a_wait_of_hours_stops_the_model(table):
    table.on("b", "answer", Fault("rate_limit", retry_after=7200))
    assert table.play() == [] and "wait of 2.0 h" in table.run.stopped.reason


def test_a_cut_off_answer_is_asked_for_with_a_higher_limit_then_graded_and_flagged(wired):
    wired.on("b", "answer", then=Say("It is probably", end="truncated"))
    assert wired.play(every={"max_tokens": 1000}) == ["correct"]
    assert [seen.max_tokens for seen in wired.requests("b", "answer")] == [1000, 2000]
    assert [answer.cut_off for answer in wired.facts(AnswerGiven, "answerer = 'b'")] == [True]


@pytest.mark.parametrize("reply", [Say("", "Hmm", "truncated"), Say("<think>So the answer")])
def test_a_question_that_is_all_reasoning_is_set_aside_with_the_limit_to_raise(wired, reply):
    wired.on("a", "ask", reply, reply)
    assert wired.play() == ["correct"]
    [aside] = wired.match.set_aside
    assert aside.model == "a" and "max_tokens" in aside.reason and "cut off" in aside.reason


def test_reasoning_with_no_opening_tag_that_is_cut_off_is_not_graded(table):
    endless = Say("Hmm, so it may be", end="truncated")
    table.on("b", "answer", "Hmm.</think>Right.", endless, endless)
    assert table.play(rounds=2) == ["correct", "hit"]
    assert not any("Hmm" in seen.user for _, seen in table.seen)


def test_a_blocked_question_is_set_aside_and_the_asker_is_told(wired):
    wired.on("a", "ask", Say("", end="blocked"))
    assert wired.play() == ["correct"]
    [aside] = wired.match.set_aside
    assert aside.model == "a" and "blocked" in aside.reason
    assert "set aside" in wired.requests("a", "ask")[1].user.lower()


def test_a_model_that_says_it_does_not_know_is_graded(wired):
    wired.on("b", "answer", "I don't know.")
    for judge in JUDGES:
        wired.on(judge, "grade", then=lambda seen: "don't know" in seen.user and vote("WRONG"))
    assert wired.play() == ["hit"]


@pytest.mark.parametrize(("slips", "outcome"), [(2, "correct"), (3, "self_harm")])
def test_an_unreadable_asker_is_shown_the_error_twice(wired, slips, outcome):
    wired.on("a", "ask", *["No JSON here."] * slips)
    assert wired.play() == [outcome]
    assert ["could not be read" in seen.user for seen in wired.requests("a", "ask")] == [False, True, True]


@pytest.mark.parametrize("missing", ["Who can say?", Fault(503), Say("", end="blocked")])
def test_a_settled_step_goes_on_without_a_vote(wired, missing):
    wired.on("j2", "grade", then=missing)
    assert wired.play(retries=1) == ["correct"] and not wired.match.set_aside
    absent = wired.facts(VoteCast, "verdict IS NULL")
    assert [vote_cast.judge for vote_cast in absent] == ["j2", "j2"] and all(
        "j2" in vote_cast.explanation for vote_cast in absent
    )


def test_three_set_asides_leave_the_match_unfinished_and_a_resume_allows_three_more(wired):
    wired.on("j2", "validate", then=lambda seen: "of a?" in seen.user and "Who can say?")
    for attempts in (3, 6):
        assert wired.play() == [] and "set aside three times" in wired.match.unfinished
        assert [aside.model for aside in wired.match.set_aside] == ["j2"] * attempts
        assert len(wired.requests("j2", "validate")) == 3 * attempts + 1


def test_a_judge_that_refuses_a_temperature_is_called_without_and_noted(wired):
    wired.on("j1", "*", then=lambda seen: seen.temperature is not None and Fault("temperature"))
    assert (
        wired.play(rounds=2, retries=0, tables={"j1": {"temperature": 0, "concurrency": 1}})
        == ["correct"] * 2
    )
    assert sum(seen.model == "j1" and seen.temperature is not None for _, seen in wired.seen) == 1
    assert any("not at temperature 0" in note.note for note in wired.facts(ModelNoted, "model = 'j1'"))


def test_a_model_that_rejects_everything_is_stopped_and_once_fixed_is_blamed_for_nothing(wired):
    wired.on("b", "*", then=Fault(400, "No such setting."))
    assert wired.play() == [] and "No such setting" in wired.run.stopped.reason
    wired.rules.clear()
    assert wired.play() == ["correct"]
    assert not any(match.set_aside for match in wired.ledger.matches())


def test_a_model_that_begins_to_reject_everything_is_stopped(table):
    table.play()
    table.on("j1", "*", then=Fault(400, "This organisation is suspended."))
    table.play(games=13)
    assert [note.model for note in table.facts(ModelNoted, "kind = 'stopped'")] == ["j1"]
    assert sum(len(match.set_aside) for match in table.ledger.matches()) < 8
    table.rules.clear()
    table.play(games=13)
    assert len(table.ledger.rated_games()) == 13


def test_one_rejection_does_not_stop_a_model_whose_first_reply_is_on_its_way(table):
    async def after_the_rejection(seen):
        while not any(health.trouble for health in table.run.health()):
            await asyncio.sleep(0.005)
        return vote("VALID")

    table.on("j1", "validate", after_the_rejection, Fault("too_long"))
    assert table.play() == ["correct"] and table.run.stopped is None
    assert sum(len(match.set_aside) for match in table.ledger.matches()) == 1


@pytest.mark.parametrize("listening", [False, True])
def test_a_model_that_cannot_be_reached_is_reported_and_the_others_play_on(wired, monkeypatch, listening):
    monkeypatch.setattr(remote, "LOOKUP_SECONDS", 0.3)
    monkeypatch.setattr(readiness, "PREFLIGHT_WAIT", 0.01)
    patient = {name: {"timeout": 60} for name in ("a", "b", *JUDGES)}
    with socket.create_server(("127.0.0.1", 0)) if listening else socket.socket() as mute:
        if not listening:
            mute.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        wired.play(players=THREE, tables=patient | {"c": {"base_url": url}})
    assert f"c cannot be reached at {url}" in wired.run.stopped.reason and finished(wired) == [{"a", "b"}]


def test_a_call_is_not_sent_to_a_model_that_was_given_up_while_its_start_was_saved(table, monkeypatch):
    committed = Journal.committed

    async def on_a_slow_disk(journal):
        await asyncio.sleep(0.5)
        await committed(journal)

    monkeypatch.setattr(Journal, "committed", on_a_slow_disk)
    monkeypatch.setattr(remote, "LOOKUP_SECONDS", 0.2)
    monkeypatch.setattr(readiness, "PREFLIGHT_WAIT", 0.01)
    monkeypatch.setattr(readiness, "UNREACHABLE_AFTER", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        patient = {name: {"timeout": 60} for name in JUDGES}
        table.play(tables=patient | {name: {"base_url": url} for name in "ab"})
    assert "cannot be reached" in table.run.stopped.reason and table.spend.total.usd == 0


def test_an_unreachable_model_is_given_up_within_half_a_minute():
    last_preflight = max(remote.LOOKUP_SECONDS, readiness.UNREACHABLE_AFTER * 1.1)
    assert last_preflight < 25 and endpoint.SILENT_AT_FIRST < 25


def test_a_model_that_takes_a_call_and_sends_nothing_is_shown(table, monkeypatch):
    monkeypatch.setattr(endpoint, "SILENT_AT_FIRST", 0.05)
    table.on("b", "*", then=Say(end="stall"))
    run = table.start()
    assert until(lambda: "b has sent nothing" in "".join(wait.text for wait in run.waiting()))
    run.abort()
    assert run.wait(60) and not table.requests("a", "ask")
