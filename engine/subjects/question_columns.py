"""Which columns of a table hold the question, the gold answer and the rest.

Names are written here as `column_key` gives them, so `groundtruth` also stands for `Ground Truth`.
"""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from string import ascii_lowercase

from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects.question_layout import Layout
from livingarena.engine.table_files.rows import Header, column_key, quoted

_QUESTION = ("question", "questions", "input", "prompt", "userinput", "problem", "query", "messages")
_OUR_GOLD = ("gold", "goldanswer")
_CLEAR_GOLD = (
    *("groundtruth", "groundtruths", "groundtruthanswer", "expectedoutput", "expectedanswer"),
    *("expectedresponse", "ideal", "idealanswer", "referenceanswer", "correctanswer"),
    *("goldenanswer", "goldenanswers", "goldanswers", "trueanswer", "rightanswer"),
)
"""Names that clearly mean the gold answer. Beside one of them, `answer` is what some system once said."""
_ANSWER = ("answer", "answers")
_UNCLEAR_GOLD = ("target", "expected", "reference", "references")
"""Names that, beside `answer`, may mean the gold answer or something else, such as a citation."""
_LAST_GOLD = ("answerkey", "solution")
_GOLD_OF_OPTIONS = ("answerindex", "answeridx", "correctoption", "correct", "label")
_DIMENSION = ("dimension", "category", "topic")
_OPTION_LISTS = ("choices", "options", "answerchoices", "answeroptions", "endings")
_OPTION = re.compile(
    r"(|option|choice|alternative|answer|opt|op)([a-z])|(option|choice|alternative|ending)(\d+)"
)
_DISTRACTOR = re.compile(r"distractors|(?:distractor|incorrectanswer|wronganswer)\d+")
_RETRIEVED = ("contexts", "retrievedcontexts")
"""Ragas's names for what a system retrieved."""
_PART = re.compile(
    r"context|passages?|instructions?|system(?:prompt|message)?|(?:option|choice|answer)\d+|(?:option|choice)[a-z]"
)
"""Matches a column that may be a part of the question, but may also be the answer's source or a note."""
_PART_IF_PROSE = re.compile(
    r"(?:paragraph|article|story|document|text|excerpt|background|scenario|premise|hypothesis|table|code"
    r"|snippet|dialogue|conversation|history|chathistory|transcript|stimulus|vignette|schema)s?"
    r"|(?:passage|context|article|document)text|readingpassage"
)
"""Matches a column that may be a part of the question if it holds prose, and not a file name or a number."""


class Columns:
    """The role of each column, for the rows that have exactly these column names."""

    def __init__(self, names: Collection[str], layout: Layout) -> None:
        self._layout, self._names = layout, tuple(names)
        named = (*layout.question, *layout.choices, layout.gold, layout.id, layout.dimension, *layout.ignore)
        taken = {column_key(name) for name in named if name}
        self._free = {column_key(name): name for name in names if column_key(name) not in taken}

    @cached_property
    def question(self) -> tuple[str, ...]:
        if self._layout.question:
            return self._named(self._layout.question)
        main = self._usual(_QUESTION)[:1]
        # In Alpaca's layout the input is what the instruction is about.
        is_half = not main or column_key(main[0]) == "input"
        return (*self._usual(["instruction"]), *main) if is_half else main

    @cached_property
    def gold(self) -> str | None:
        if self._layout.gold:
            return _first(self._named([self._layout.gold]))
        usual = [*_OUR_GOLD, *_CLEAR_GOLD, *_ANSWER, *_UNCLEAR_GOLD, *_LAST_GOLD]
        usual += _GOLD_OF_OPTIONS if self.choices else ()
        usual += ["output"] if "instruction" in self._free else ()
        return _first(self._usual(usual))

    @cached_property
    def rival_golds(self) -> tuple[str, ...]:
        """The other columns whose names are just as likely to mean the gold answer."""
        key = column_key(self.gold or "")
        if self._layout.gold or key in _OUR_GOLD:
            return ()
        rivals = (*_CLEAR_GOLD, "target") if key in _CLEAR_GOLD else _UNCLEAR_GOLD if key in _ANSWER else ()
        return self._usual(rival for rival in rivals if rival != key)

    @cached_property
    def gold_may_be_a_reply(self) -> bool:
        """Whether this is Ragas's layout with no ground truth, in which `answer` is what a system said."""
        is_answer = not self._layout.gold and column_key(self.gold or "") == "answer"
        return is_answer and bool(self._usual(_RETRIEVED))

    @cached_property
    def id(self) -> str | None:
        return _first(self._named([self._layout.id]) if self._layout.id else self._usual(["id"]))

    @cached_property
    def dimension(self) -> str | None:
        named = self._layout.dimension
        return _first(self._named([named]) if named else self._usual(_DIMENSION))

    @cached_property
    def kind(self) -> str | None:
        """The column that may name a kind of question. Teams also use the name for kinds of their own."""
        return _first(self._usual(["kind"]))

    @cached_property
    def rubric(self) -> str | None:
        return _first(self._usual(["rubric", "rubrics"]))

    @cached_property
    def metadata(self) -> str | None:
        return _first(self._usual(["metadata"]))

    @cached_property
    def choices(self) -> tuple[str, ...]:
        """One column with a list of options, or a column for each option in their order."""
        if self._layout.choices:
            return self._named(self._layout.choices)
        if lists := self._usual(_OPTION_LISTS):
            return lists[:1]
        for prefix in dict.fromkeys(
            found[1] or found[3] or "" for found in map(_OPTION.fullmatch, self._free) if found
        ):
            for marks in (ascii_lowercase, range(100), range(1, 100)):
                keys = [f"{prefix}{mark}" for mark in marks]
                if all(key in self._free and _OPTION.fullmatch(key) for key in keys[:2]):
                    gap = next((at for at, key in enumerate(keys) if key not in self._free), None)
                    return self._usual(keys[:gap])
        return ()

    @cached_property
    def distractors(self) -> tuple[str, ...]:
        """The columns of wrong options, in a table whose gold answer is the right option."""
        return () if self.choices else self._usual(filter(_DISTRACTOR.fullmatch, self._free))

    @cached_property
    def used(self) -> tuple[str, ...]:
        single = filter(None, (self.gold, self.rubric, self.id, self.dimension))
        return (*self.question, *self.choices, *self.distractors, *single)

    @cached_property
    def others(self) -> tuple[str, ...]:
        return tuple(name for name in self._names if name not in self.used)

    @cached_property
    def unexplained(self) -> tuple[str, ...]:
        """The unused columns, except for those that the user said to ignore."""
        return tuple(name for name in self.others if column_key(name) in self._free)

    @cached_property
    def possible_parts(self) -> dict[str, bool]:
        """The unexplained columns that the question may need. A value is True if only prose there counts."""
        found = {}
        for name in self.unexplained:
            key = column_key(name)
            # In DeepEval's goldens the context is the source of the expected output, and is never sent.
            if key == "context" and column_key(self.gold or "") == "expectedoutput":
                continue
            if _PART.fullmatch(key) or (key in _QUESTION and not self._layout.question):
                found[name] = False
            elif _PART_IF_PROSE.fullmatch(key):
                found[name] = True
        return found

    def check_distinct(self, repeated: Collection[str]) -> None:
        """Refuses a table in which a column that is used cannot be told from another."""
        keys = [column_key(name) for name in self._names]
        for name in self.used:
            found_by_key = column_key(name) in self._free
            if name in repeated or (found_by_key and keys.count(column_key(name)) > 1):
                raise ArenaError(f"Two columns are called {quoted([name])}.", "Rename one of them.")

    def _usual(self, keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._free[key] for key in keys if key in self._free)

    def _named(self, wanted: Iterable[str]) -> tuple[str, ...]:
        """Returns the table's columns that match the names that the user gave."""
        return tuple(filter(None, (find_column(name, self._names) for name in wanted)))


def find_column(wanted: str, names: Collection[str]) -> str | None:
    """Returns the column with exactly this name, or else one that differs only in case or punctuation."""
    if wanted in names:
        return wanted
    key = column_key(wanted)
    return next((name for name in names if key and column_key(name) == key), None)


def dimension_in(metadata: dict[str, object], layout: Layout) -> object:
    """The dimension inside a row's `metadata`, where Inspect and SimpleQA keep it."""
    name = Columns([name for name in metadata if isinstance(name, str)], layout).dimension
    return metadata[name] if name else None


def question_header(layout: Layout) -> Header:
    def fits(names: Collection[str]) -> bool:
        columns = Columns(names, layout)
        return bool(columns.question and (columns.gold or columns.rubric or columns.kind))

    question = f"the question {quoted(layout.question)}" if layout.question else "a question"
    gold = f"the gold answer {quoted([layout.gold])}" if layout.gold else "a gold answer"
    return Header(
        fits,
        f"{question} and {gold}",
        'Call them "question" and "gold", or give their names in the arena\'s questions, as in '
        '{ file = "faq.csv", question = "Frage", gold = "Soll" }.',
    )


def _first(names: tuple[str, ...]) -> str | None:
    return names[0] if names else None
