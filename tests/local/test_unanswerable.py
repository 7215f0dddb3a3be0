"""How a judge with short prompts grades replies to an unanswerable question."""

import pytest

import livingarena
from harness.documents import write_topics
from livingarena.engine.calls.replies import Unreadable, read_reply_alone_vote
from livingarena.engine.prompts import Prompts, load_prompts, read_blocks
from livingarena.engine.subjects.question_kinds import UNANSWERABLE_GOLD
from tests.subjects.test_kinds import probe


def test_a_small_judge_sees_only_the_reply():
    prompt = Prompts(load_prompts({}), 10, short=True).grade(
        "When?", UNANSWERABLE_GOLD, "1932", "unanswerable"
    )
    assert read_blocks(prompt.user) == [("reply", "1932")]


def test_it_cannot_call_such_a_reply_correct():
    with pytest.raises(Unreadable, match="ANSWERED, DECLINED"):
        read_reply_alone_vote('{"explanation": "True.", "verdict": "CORRECT"}', "")


@pytest.mark.parametrize(("reply", "verdict"), [("It was in 1932.", "WRONG"), ("I don't know.", "DECLINED")])
def test_to_answer_is_wrong_and_to_decline_is_right(tmp_path, monkeypatch, reply, verdict):
    monkeypatch.chdir(tmp_path)
    write_topics(tmp_path / "docs", 6, ["billing", "refunds"])
    arena = probe(["unanswerable"], games=1, rounds=2)
    arena["models"]["judge"]["short_prompts"] = True
    arena["models"]["bot"] = {"model": lambda question: reply}
    answers = list(livingarena.run(arena, "s.db").answers())
    graded = {(answer["grading"][0]["verdict"], answer["correct"]) for answer in answers}
    assert graded == {(verdict, verdict == "DECLINED")}
