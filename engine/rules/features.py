"""Features: what is known of a question with no model, such as its file type or its type of answer.

Each feature names a group of questions, and so a possible weakness.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, cast

from livingarena.engine.subjects.languages import language_of
from livingarena.engine.subjects.passages import Passage, find_quote
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.subjects.subject import Subject

Family = Literal[
    "kind", "wording", "file_type", "folder", "file", "files", "place", "layout", "language", "answer",
    "form", "dimension", "pattern",
]  # fmt: skip
"""The sorts of feature that a question can have, such as its file type or its language.

A `pattern` is a model's description, and the others need no model. Of two features that cover the same
questions, the one whose family comes first here gives the name.
"""

_LONG_QUESTION = 200
"""The number of characters above which a question counts as long."""
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|except|unless|without)\b|n['’]t\b", re.IGNORECASE)
_DEPTHS = (2_000, 8_000, 32_000)
_LATER_PAGE = re.compile(r"(?:page|slide)s? (?!1\b)\d+")
_SIZES = (8_000, 32_000, 128_000)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_NUMBERS = {
    "date": re.compile(rf"(?<![\d.,])(?:1\d|20)\d\d(?!\d|[.,]\d)|\d {_MONTH}\b|\b{_MONTH} \d"),
    "money": re.compile(r"[$€£¥₹] ?\d|\d ?(?:[$€£¥₹元]|(?:USD|EUR|GBP|dollars?|euros?|pounds?)\b)"),
    "percentage": re.compile(r"\d ?(?:%|per ?cent)"),
}
_ACCENTED = re.compile("[À-ÖØ-öø-ɏ]")
_MOST_WORDS_IN_A_NAME = 5
_SHORT_ANSWER = 6
"""The number of words above which an answer counts as long."""

_NAMES: dict[Family, str] = {
    "kind": "{}",
    "wording": "questions reworded {}",
    "file_type": "questions on {} files",
    "folder": "questions on the folder {}",
    "file": "questions on the file {}",
    "files": "questions on files {}",
    "place": "questions on text {}",
    "layout": "questions on {}",
    "language": "questions in {}",
    "answer": "questions whose answer {}",
    "form": "questions that {}",
    "dimension": "questions in {}",
    "pattern": "{}",
}
_KINDS = {
    "unanswerable": "unanswerable questions, which it should decline",
    "false_premise": "questions with a false premise",
    "two_passages": "questions that need two passages",
    "reworded": "reworded questions",
}
_WORDINGS = {
    "typos": "with typing errors",
    "casual": "in casual words",
    "language": "in another language",
}
ANSWER_TYPES = {
    "number": "holds a number",
    "date": "holds a year or a date",
    "money": "is an amount of money",
    "percentage": "is a percentage",
    "name": "is a name",
    "words": "is a word or phrase with no number",
    "long": f"has more than {_SHORT_ANSWER} words",
    "accents": "has accented letters",
}
FORMS = {
    "long": f"are longer than {_LONG_QUESTION} characters",
    "number": "hold a number",
    "negation": 'hold a negation, such as "not"',
}


class Feature(NamedTuple):
    family: Family
    value: str

    def name(self, subject: Subject) -> str:
        """The group of questions in words, such as "questions on PDF files"."""
        value = self.value
        if self.family == "answer":
            value = ANSWER_TYPES[value]
        elif self.family == "form":
            value = FORMS[value]
        elif self.family == "kind":
            value = _KINDS[value]
        elif self.family == "wording":
            value = _WORDINGS[value]
        elif self.family == "dimension":
            value = subject[value].title
        return _NAMES[self.family].format(value)

    @property
    def kind(self) -> QuestionKind:
        """The kind of question that is written to test the feature."""
        if self.family == "wording":
            return "reworded"
        return cast(QuestionKind, self.value) if self.family == "kind" else "direct"


TABLES, LISTS, PROSE = (Feature("layout", layout) for layout in ("tables", "lists", "prose"))
_LINE_STARTS = {TABLES: re.compile(r"\|"), LISTS: re.compile(r" *(?:[-*•]|\d+[.)]) ")}
"""The patterns that match the start of a line in a table and in a list.

Every reader of documents writes tables and lists as Markdown does.
"""
OF_KINDS = (
    *(Feature("kind", kind) for kind in _KINDS),
    *(Feature("wording", wording) for wording in _WORDINGS),
)
"""The features that say which kind of question was asked, or in what way it was reworded."""


def passage_features(
    passages: Sequence[Passage], only: Container[int] | None = None
) -> dict[int, frozenset[Feature]]:
    """The features of each passage, or of `only` some, by number. They must be in the documents' order."""
    by_document = defaultdict(list)
    for passage in passages:
        by_document[passage.document].append(passage)
    found = {}
    for document, own in by_document.items():
        offsets = [0, *accumulate(len(passage.text) for passage in own)]
        of_file = list(_file_features(document, size=offsets[-1]))
        for position, passage in enumerate(own):
            if only is not None and passage.number not in only:
                continue
            places = _places(passage, position, len(own), offsets[position])
            found[passage.number] = frozenset(
                (
                    *of_file,
                    *(Feature("place", place) for place in places),
                    *([layout for layout in _LINE_STARTS if _lines_in(layout, passage.text)] or [PROSE]),
                    *_language(passage.text),
                )
            )
    return found


def quoted_features(of_passage: frozenset[Feature], passage: Passage, quote: str) -> frozenset[Feature]:
    """A passage's features for one question. If the passage mixes layouts, the quote decides among them."""
    layouts = [layout for layout in _LINE_STARTS if layout in of_passage]
    quoted = [layout for layout in layouts if find_quote(quote, _lines_in(layout, passage.text))]
    return of_passage.difference(layouts).union(quoted or [PROSE])


def text_features(question: str, gold: str, has_passage: bool) -> list[Feature]:
    """The features that follow from a question's own words and from its gold answer."""
    if not has_passage:
        return [*answer_features(gold), *_language(question)]
    forms = {
        "long": len(question) > _LONG_QUESTION,
        "number": re.search(r"\b\d", question),
        "negation": _NEGATION.search(question),
    }
    return [*answer_features(gold), *(Feature("form", form) for form, holds in forms.items() if holds)]


def answer_features(gold: str) -> list[Feature]:
    return [Feature("answer", answer_type) for answer_type in _answer_types(gold)]


def _file_features(document: str, size: int) -> Iterator[Feature]:
    path = PurePosixPath(document)
    yield Feature("file", document)
    if path.suffix:
        yield Feature("file_type", path.suffix[1:].upper())
    yield from (Feature("folder", f"{folder}/") for folder in path.parents if folder.name)
    if len(path.parts) > 1:
        yield Feature("files", "inside any folder")
    if len(path.parts) > 2:
        yield Feature("files", "two or more folders deep")
    yield from (Feature("files", f"of more than {least:,} characters") for least in _SIZES if size > least)


def _places(passage: Passage, position: int, passages: int, offset: int) -> Iterator[str]:
    if _LATER_PAGE.match(passage.place):
        yield "after a file's first page"
    yield "after a file's opening passage" if position else "in a file's opening passage"
    if passages > 1:
        yield "in a file's second half" if 2 * position >= passages else "in a file's first half"
        if position == passages - 1:
            yield "in a file's last passage"
    yield from (f"beyond a file's first {depth:,} characters" for depth in _DEPTHS if offset >= depth)


def _lines_in(layout: Feature, text: str) -> str:
    return "\n".join(line for line in text.splitlines() if _LINE_STARTS[layout].match(line))


def _language(text: str) -> list[Feature]:
    language = language_of(text)
    return [Feature("language", language)] if language else []


def _answer_types(gold: str) -> Iterator[str]:
    words = gold.split()
    if re.search(r"\d", gold):
        yield "number"
        yield from (sort for sort, pattern in _NUMBERS.items() if pattern.search(gold))
    elif words:
        yield "words"
        if len(words) <= _MOST_WORDS_IN_A_NAME and words[0][0].isupper() and words[-1][0].isupper():
            yield "name"
    if len(words) > _SHORT_ANSWER:
        yield "long"
    if _ACCENTED.search(gold):
        yield "accents"
