from livingarena.engine.prompts import Earlier, Prompts, load_prompts, read_blocks
from livingarena.engine.subjects.topics import topic


def prompts(short):
    return Prompts(load_prompts({}), 10, short)


def test_only_a_small_asker_is_given_a_topic_and_it_follows_the_seed():
    assert len({topic(seed) for seed in range(20)}) > 12
    assert topic(7) in prompts(True).ask(1, [], {}, 7).user
    assert prompts(False).ask(1, [], {}, 7) == prompts(False).ask(1, [], {}, 8)
    assert prompts(True).ask(1, [], {}, 7).system == prompts(True).ask(2, [], {}, 8).system


def test_a_small_asker_is_told_of_decay_only_where_it_has_begun():
    assert "worth" not in prompts(True).ask(3, [], {"D1": 1}, 0).user
    assert "worth: D1 0.5." in prompts(True).ask(3, [], {"D1": 2}, 0).user


def test_a_short_history_keeps_the_end_of_a_reply():
    earlier = Earlier(1, "Who?", "Ada", "hit", "D4", "Let me think. " * 50 + "Final answer: Charles")
    told = dict(read_blocks(prompts(True).ask(2, [earlier], {}, 0).user))
    assert (told["question"], told["gold"]) == ("Who?", "Ada")
    assert told["reply"].endswith("Final answer: Charles") and len(told["reply"]) < 100
