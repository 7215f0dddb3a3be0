"""Multiple choice."""

import pytest

import livingarena
from livingarena.engine.errors import ArenaError
from tests.bank.tables import pairs, read

OPTIONS = ["wax", "tin", "iron"]
SENT = "Which?\n\nA) wax\nB) tin\nC) iron"


def quiz(*golds, choices=OPTIONS):
    return [{"question": "Which?", "choices": choices, "answer": gold} for gold in golds]


@pytest.mark.parametrize(
    "content",
    [
        quiz("B"),
        "question,A,B,C,D,answer\nWhich?,wax,tin,iron,,B",
        "question,Option 1,Option 2,Option 3,correct\nWhich?,wax,tin,iron,B",
        "question,choice_c,choice_b,choice_a,answer\nWhich?,iron,tin,wax,B",
        "question,choices,answer\nWhich?,['wax' 'tin' 'iron'],B",
        "question,options,answer\nWhich?,wax | tin | iron,B",
        'question,options,answer\nWhich?,"A. wax\nB. tin\nC. iron",B',
        [{"question": "Which?", "options": {"A": "wax", "B": "tin", "C": "iron"}, "answer": "B"}],
        [{"question": "Which?", "choices": {"text": OPTIONS, "label": list("ABC")}, "answerKey": "B"}],
        [{"question": SENT, "options": OPTIONS, "answer": "B"}],
    ],
)
def test_options_in_any_layout_are_sent_alike(tmp_path, content):
    [found] = read(tmp_path, content)
    assert (found.text, found.gold, found.options, found.right_options) == (SENT, "B", tuple(OPTIONS), (1,))


@pytest.mark.parametrize("gold", ["B", "b", "(B)", "tin", "Tin", "B) tin"])
def test_a_gold_answer_that_a_judge_can_read_stays_as_written(tmp_path, gold):
    found = read(tmp_path, quiz(gold, "A", "iron"))
    assert [(row.gold, row.right_options) for row in found] == [(gold, (1,)), ("A", (0,)), ("iron", (2,))]


def test_the_whole_file_shows_where_its_indexes_begin(tmp_path):
    assert [row.gold for row in read(tmp_path, quiz(1, 0))] == ["B) tin", "A) wax"]
    assert [row.gold for row in read(tmp_path, quiz(1, 3))] == ["A) wax", "C) iron"]


@pytest.mark.parametrize(
    ("rows", "said", "form", "gold"),
    [
        (quiz(1, 2), "an index from 0 or an index from 1", "index_from_1", "A) wax"),
        (quiz(0, choices=["2", "1", "0"]), "text or an index from 0", "index_from_0", "A) 2"),
        (quiz("A", choices=["O", "A", "B"]), "letter or an option's text", "text", "B) A"),
        (quiz("A", choices=["O", "A", "B"]), "letter or an option's text", "letter", "A"),
        (quiz("Surely tin", "B"), '"Surely tin" of line 1 names none', "as_written", "Surely tin"),
        (quiz(0, 1, 3), '"3" of line 3 names none', "as_written", "0"),
    ],
)
def test_an_unclear_gold_answer_is_refused_until_its_form_is_stated(tmp_path, rows, said, form, gold):
    with pytest.raises(ArenaError, match=f'{said}.*gold_is = "{form}"'):
        read(tmp_path, rows)
    assert read(tmp_path, rows, gold_is=form)[0].gold == gold


@pytest.mark.parametrize("gold", [["B", "C"], ["iron", "tin"], [2, 3], "['B', 'C']", "2, 3"])
def test_several_right_options_must_all_be_chosen(tmp_path, gold):
    [found] = read(tmp_path, quiz(gold))
    assert found.text == f"{SENT}\n\nSelect all that apply."
    assert found.gold == "All of these, and no other option: B) tin; C) iron"
    assert (found.right_options, found.golds) == ((1, 2), ())


def test_a_list_means_any_one_if_the_user_says_so_or_it_names_one_option(tmp_path):
    assert pairs(read(tmp_path, quiz(["B", "C"]), several="any")) == [(SENT, "Any one of these: B; C")]
    assert pairs(read(tmp_path, quiz(["B", "tin"]))) == [(SENT, "Any one of these: B; tin")]
    assert pairs(read(tmp_path, quiz(["tin", "Tin"]))) == [(SENT, "Any one of these: tin; Tin")]


@pytest.mark.parametrize("gold", ["B, C", "BC", "B and C"])
def test_several_letters_in_one_text_stay_as_written(tmp_path, gold):
    [found] = read(tmp_path, quiz(gold))
    assert (found.text, found.gold, found.right_options) == (SENT, gold, (1, 2))


def test_letters_with_no_known_options_are_refused_until_the_columns_are_named(tmp_path):
    text = "question,Eins,Zwei,Drei,answer\nWhich?,wax,tin,iron,B"
    with pytest.raises(ArenaError, match=r'choices = \["Eins", "Zwei", "Drei"'):
        read(tmp_path, text)
    assert pairs(read(tmp_path, text, choices=["Eins", "Zwei", "Drei"])) == [(SENT, "B")]


def test_the_right_option_has_no_fixed_place_among_distractors(tmp_path):
    rows = "".join(f"Which {number}?,tin,wax,oak\n" for number in range(30))
    found = read(tmp_path, "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2\n" + rows)
    assert {row.right_options for row in found} == {(0,), (1,), (2,)}
    assert {row.options[row.right_options[0]] for row in found} == {"tin"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("question,A,B,C,answer\nWhich?,wax,,iron,C", "An option of line 2 is empty"),
        ('question,choices,answer\nWhich?,"wax, tin",B', "not a list"),
        (quiz("B", choices=[str(number) for number in range(27)]), "over the limit of 26"),
        (quiz([0, 1, 1]), "names none"),
    ],
)
def test_options_that_cannot_be_shown_rightly_are_refused(tmp_path, content, said):
    with pytest.raises(ArenaError, match=said):
        read(tmp_path, content)


def test_a_model_that_gives_the_index_is_not_scored_right(bank):
    rows = [{"question": f"{n}?", "choices": ["3", "2", "1", "0"], "answer": n % 4} for n in range(12)]

    def replying(answers):
        return lambda question: answers[int(question.partition("?")[0]) % 4] if "A)" in question else "Hi."

    settings = bank(right=replying(["A) 3", "B) 2", "C) 1", "D) 0"]), wrong=replying("0123"))
    results = livingarena.run(settings | {"questions": {"rows": rows, "gold_is": "index_from_0"}})
    assert [(row.name, row.correct) for row in results.standings().players] == [("right", 12), ("wrong", 0)]
