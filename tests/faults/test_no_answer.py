"""No model gains points by not answering, and none loses points through an outage."""

import pytest

from harness.servers import Fault, Say
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Usage
from livingarena.engine.rules.facts import AnswerGiven, CallEnded
from tests.faults.table import JUDGES

SILENCES = {
    "cut_off": Say("", "Hmm", "truncated"),
    "blocked": Say("", end="blocked"),
    "rejected": Fault("too_long"),
    "empty": Say(""),
}


def grades_of_b(table):
    return [seen for judge in JUDGES for seen in table.requests(judge, "grade") if "of a?" in seen.user]


@pytest.mark.parametrize("cause", SILENCES)
def test_no_answer_is_a_hit_with_its_cause_and_no_grader(wired, cause):
    wired.on("b", "answer", then=SILENCES[cause])
    assert wired.play(rounds=2, retries=0) == ["hit", "hit"]
    assert [scored.no_answer for scored in wired.match.rounds] == [cause, cause]
    assert not (wired.match.set_aside or grades_of_b(wired) or wired.run.stopped)
    assert "gave no answer" in wired.requests("a", "ask")[1].user


@pytest.mark.parametrize(("empty", "outcome"), [(2, "correct"), (3, "hit")])
def test_only_three_empty_replies_count_as_no_answer(table, empty, outcome):
    table.on("b", "answer", *[Say("")] * empty)
    assert table.play(retries=0) == [outcome]


@pytest.mark.parametrize("trial", [Fault(400, "Suspended."), Say(""), Fault(503)])
@pytest.mark.parametrize("cause", ["rejected", "empty"])
def test_a_rejected_or_empty_reply_is_an_outage_if_a_trial_call_then_fails(table, cause, trial):
    table.on("b", "check", None, then=trial)
    table.on("b", "answer", then=SILENCES[cause])
    assert table.play(retries=1) == [] and table.run.stopped
    table.rules.clear()
    assert table.play() == ["correct"]


def test_a_token_cap_that_is_refused_in_unknown_words_is_no_miss(table):
    table.on("b", "*", then=lambda seen: seen.max_tokens > 999 and Fault(400, "Nope."))
    assert table.play() == [] and "Nope" in table.run.stopped.reason


def test_a_prompt_that_the_server_cut_decides_nothing(table, tmp_path):
    (prompt := tmp_path / "long.md").write_text("Final answer: " + " ".join(map(str, range(9000))))
    table.on("b", "answer", then=Say("Final answer: lost", usage=Usage(2048, 5)))
    assert table.play(prompts={"answerer": str(prompt)}) == [] and not grades_of_b(table)
    assert "context" in table.match.unfinished


def test_a_reply_that_fills_its_cap_was_cut_off_whatever_its_finish_reason(wired):
    wired.on("b", "answer", Say("First I add", usage=Usage(50, 500)))
    assert wired.play(every={"max_tokens": 500}) == ["correct"]
    assert [answer.text for answer in wired.facts(AnswerGiven, "answerer = 'b'")] == ["Final answer: right"]


def test_a_cap_that_had_to_be_raised_is_remembered_also_on_resume(table):
    table.on("b", "answer", then=lambda seen: seen.max_tokens < 1500 and Say("", "Hmm", "truncated"))
    assert table.play(rounds=2, every={"max_tokens": 1000}) == ["correct"] * 2
    table.play(rounds=2, games=2, every={"max_tokens": 1000})
    assert [seen.max_tokens for seen in table.requests("b", "answer")] == [1000, 2000, 2000, 2000, 2000]
    assert {seen.max_tokens for seen in table.requests("a", "answer")} == {1000}


def test_max_tokens_can_be_raised_on_resume_but_not_lowered(table):
    table.on("a", "ask", then=lambda seen: seen.max_tokens < 5000 and Say("", "Hmm", "truncated"))
    assert table.play(every={"max_tokens": 1000}) == []
    with pytest.raises(ArenaError, match="may only be raised"):
        table.play(every={"max_tokens": 900})
    assert table.play(every={"max_tokens": 5000}) == ["correct"]
    assert table.facts(CallEnded, "model = 'a' AND purpose = 'ask'")[-1].max_tokens == 5000


def test_graders_get_the_end_of_a_long_reply(table):
    table.on("b", "answer", then="It starts so. " + "Let me check again. " * 9000 + "Final answer: late")
    assert table.play() == ["correct"]
    assert all(len(seen.user) < 13_000 for seen in grades_of_b(table))
    assert (
        sum("It starts so" in seen.user and "answer: late" in seen.user for seen in grades_of_b(table)) == 3
    )
