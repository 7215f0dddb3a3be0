import random

import pytest

from livingarena.engine.subjects.name_swap import swap_names
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.search import PassageIndex


def passages(*texts):
    return [Passage(number, f"{number}.md", "line 1", "", text) for number, text in enumerate(texts, 1)]


TEXTS = passages(
    "Unused items are refunded within thirty days.",
    "The café opens at nine.",
    "顾客可以在三十天内退回未使用的商品。",
    "自行车的保修期为两年。",
    "ลูกค้าสามารถคืนสินค้าได้ภายในสามสิบวัน",
    "साइकिल की वारंटी दो साल है",
    "Model KX-450 weighs 12 kg.",
)


@pytest.mark.parametrize(
    ("query", "number"),
    [
        ("How do refunds work for an item?", 1),
        ("CAFE", 2),
        ("商品多少天内可以退回？", 3),
        ("保修期多长", 4),
        ("คืนสินค้าได้ไหม", 5),
        ("वारंटी कितनी", 6),
        ("ＫＸ-450", 7),
    ],
)
def test_the_passage_that_answers_comes_first_in_any_script(query, number):
    assert PassageIndex(TEXTS).best(query, 3)[0].number == number


@pytest.mark.parametrize("query", ["", '"', "NEAR(x y) OR text: * ^", "’ — ？", "\0", "zz " * 100_000])
def test_a_query_is_plain_text(query):
    assert PassageIndex(TEXTS).best(query, 3) == []


def test_copies_and_the_own_document_can_be_left_out():
    own, copy, other, twin = passages("red apple", "red apple", "green apple", "green apple")
    neighbour = own._replace(number=5, text="apple pie")
    index = PassageIndex([own, copy, other, twin, neighbour])
    assert index.best("apple", 5, [own]) == [other, neighbour]
    assert index.best("apple", 5, [own], elsewhere=True) == [other]


@pytest.mark.parametrize(
    ("question", "swapped"),
    [
        ("When did Ilse Brandt open Karsk's bridge in May?", "When did {0} open {1}'s bridge in May?"),
        ("Who founded the University of Karsk?", "Who founded the University of {0}?"),
        ("Is Karsk older than Karsk Bridge?", "Is {0} older than {0} Bridge?"),
        ("Which bridge did Mayor Ilse Brandt open?", "Which bridge did {0} open?"),
        ("Who opened Karsk's bridge in Poland?", "Who opened {0}'s bridge in {1}?"),
        ("Who opened the bridge, as a Guest?", None),
        ("When was the bridge opened?", None),
        ("桥是什么时候开通的？", None),
    ],
)
def test_names_are_swapped_for_ones_that_no_document_holds(question, swapped):
    [passage] = passages("When Ilse Brandt opened the bridge of Karsk in May, the University of Karsk came.")
    found = swap_names(question, passage, PassageIndex([passage]), random.Random(0))
    assert (found and found.question) == (swapped and swapped.format(*found.names))


def test_a_name_that_only_the_title_holds_is_swapped():
    passage = Passage(1, "Karsk.md", "line 1", "", "The town has three bridges.")
    found = swap_names("How many bridges has Karsk?", passage, PassageIndex([passage]), random.Random(0))
    assert found.question == f"How many bridges has {found.names[0]}?"


def test_an_invented_name_that_a_document_holds_is_passed_over():
    [passage] = passages("The mayor of Karsk is new.")
    [first] = swap_names("Who leads Karsk?", passage, PassageIndex([passage]), random.Random(0)).names
    index = PassageIndex(passages(passage.text, f"{first} has a mayor too."))
    assert swap_names("Who leads Karsk?", passage, index, random.Random(0)).names != [first]
