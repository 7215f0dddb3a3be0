import pytest

from livingarena.engine.analysis.suspects import distinct_groups, priors_of
from livingarena.engine.rules.features import (
    LISTS,
    PROSE,
    TABLES,
    Feature,
    answer_features,
    passage_features,
    quoted_features,
    text_features,
)
from livingarena.engine.subjects.languages import language_of
from livingarena.engine.subjects.passages import Passage


def values(features, family):
    return {feature.value for feature in features if feature.family == family}


def test_a_passage_has_its_folders_its_type_and_its_place():
    places = ("page 1", "pages 1–2", "page 12")
    passages = [Passage(n, "hr/2026/Leave.pdf", place, "hr", "x" * 1100) for n, place in enumerate(places, 1)]
    first, second, last = passage_features(passages).values()
    assert values(first, "folder") == {"hr/", "hr/2026/"}
    assert values(first, "files") == {"inside any folder", "two or more folders deep"}
    assert values(first, "file_type") == {"PDF"}
    assert values(first, "place") == {"in a file's opening passage", "in a file's first half"}
    assert "after a file's first page" not in values(second, "place")
    assert values(last, "place") == {
        "after a file's first page",
        "after a file's opening passage",
        "in a file's second half",
        "in a file's last passage",
        "beyond a file's first 2,000 characters",
    }


@pytest.mark.parametrize(
    ("quote", "layout"), [("Gold | 40", TABLES), ("by card", LISTS), ("rose in May", PROSE)]
)
def test_the_quote_decides_among_the_layouts_of_a_passage(quote, layout):
    text = "Fees rose in May.\n\n| Plan | Fee |\n| Gold | 40 |\n\n- Pay by card"
    [features] = passage_features([passage := Passage(1, "fees.md", "Fees", "fees", text)]).values()
    assert {TABLES, LISTS, PROSE} & quoted_features(features, passage, quote) == {layout}


@pytest.mark.parametrize(
    ("question", "forms"),
    [("Which parts aren't covered in year 2?", {"negation", "number"}), ("Is a note needed?", set())],
)
def test_forms_of_a_question(question, forms):
    assert values(text_features(question, "Tyres", has_passage=True), "form") == forms


@pytest.mark.parametrize(
    ("gold", "types"),
    [
        ("45 days", {"number"}),
        ("by 3 March", {"number", "date"}),
        ("11 euros, or 2%", {"number", "money", "percentage"}),
        ("12.1999", {"number"}),
        ("in May 1932", {"number", "date"}),
        ("Zoë Brandt", {"words", "name", "accents"}),
        ("when the order leaves the main warehouse", {"words", "long"}),
        ("", set()),
    ],
)
def test_types_of_answer(gold, types):
    assert values(answer_features(gold), "answer") == types


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("What is the fee for a late return?", "English"),
        ("Die Gebühr wird mit der Rechnung fällig.", "German"),
        ("Quelle est la durée du contrat ?", "French"),
        ("NFL 的比赛在哪一年举行？", "Chinese"),
        ("返品の期限はいつですか", "Japanese"),
        ("Каков срок возврата?", "Cyrillic script"),
        ("| 12 | 40 |", ""),
    ],
)
def test_languages(text, language):
    assert language_of(text) == language


def test_groups_with_the_same_members_are_one_suspect_and_one_with_all_is_none():
    pdf, folder, prose = Feature("file_type", "PDF"), Feature("folder", "scans/"), PROSE
    assert distinct_groups({1: frozenset({folder, pdf, prose}), 2: frozenset({prose})}) == [pdf]


def test_many_files_do_not_drown_out_a_file_type():
    priors = priors_of([Feature("file_type", "PDF"), *(Feature("file", str(n)) for n in range(1000))])
    assert priors[Feature("file_type", "PDF")] == 0.5
    assert sum(priors.values()) == pytest.approx(1)
