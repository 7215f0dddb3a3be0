"""Multiple choice: reading a row's options, and working out which of them its gold answer names."""

import hashlib
import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase as LETTERS
from typing import Any, Literal, NamedTuple

from livingarena.engine.errors import ArenaError
from livingarena.engine.table_files.cells import in_cell
from livingarena.engine.text import one_line, storable

SELECT_ALL = "Select all that apply."
_LABEL = re.compile(r"\s*\(?([A-Za-z])[).:]\s*(.+)", re.DOTALL)
_LETTER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?\(?([a-z])[).:]?", re.IGNORECASE | re.ASCII)
_LISTED = re.compile(r"\s*\(?([A-Z])[).:] +(\S.*)")
_INDEX = re.compile(r"(\d{1,2})(?:\.0)?", re.ASCII)
_BETWEEN = re.compile(r"\s*(?:[,;|&+]\s*(?:and\s)?|\sand\s|\s)\s*")
_IN_WORDS = {
    "letter": "an option's letter",
    "text": "an option's text",
    "index_from_0": "an index from 0",
    "index_from_1": "an index from 1",
    "as_written": "given to the judges as written",
}

GoldForm = Literal["letter", "text", "index_from_0", "index_from_1", "as_written"]
"""The way in which a gold answer names an option. With "as_written", only the judges interpret it."""
Right = tuple[int, ...]
"""The indexes of the right options, in rising order."""


class Options(NamedTuple):
    texts: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """The file's own name for each option, such as its key or its column, which a gold answer may use."""


class Choice(NamedTuple):
    """One row's options and gold answer."""

    place: str
    options: Options
    golds: tuple[str, ...]
    """The gold answer as written: one text, or the items of a list."""


def lettered(options: Sequence[str]) -> list[str]:
    return [f"{letter}) {option}" for letter, option in zip(LETTERS, options, strict=False)]


def options_shown(question: str) -> list[str]:
    """The options that a question lists on lines of their own, lettered from A. Else none.

    That is how `lettered` gives them, and how most users write them, as "A) tin", "(A) tin" or "A. tin".
    """
    lines = question.split("\n")
    found = [(place, match) for place, line in enumerate(lines) if (match := _LISTED.fullmatch(line))]
    if len(found) < 2 or "".join(match[1] for _, match in found) != LETTERS[: len(found)]:
        return []
    # An option that runs over several lines would be known only by its first.
    is_one_block = found[-1][0] - found[0][0] == len(found) - 1
    return [match[2] for _, match in found] if is_one_block else []


def already_shown(question: str, options: Sequence[str]) -> bool:
    """Whether the question itself lists each option after its letter."""
    return all(
        option in question and re.search(rf"\b{letter}[).:]\s*{re.escape(option)}", question)
        for letter, option in zip(LETTERS, options, strict=False)
    )


def options_in(value: Any, place: str) -> Options:
    """The options in one column: a list, a dictionary by label, or a cell with one option on each line."""
    value = in_cell(value)
    if isinstance(value, str):
        separator = next((mark for mark in "\n|;" if mark in value), None)
        if value.strip() and not separator:
            raise ArenaError(
                f"The options of {place} are not a list.",
                'Write them as ["first", "second"], part them with |, or give each one a column.',
            )
        value = [part.strip() for part in value.split(separator) if part.strip()]
    if isinstance(value, dict):
        # The first form is that of ARC and CommonsenseQA.
        labels, texts = value.get("label"), value.get("text")
        if isinstance(labels, list) and isinstance(texts, list) and len(labels) == len(texts):
            return checked_options(texts, labels, place)
        return checked_options(list(value.values()), list(value), place)
    items = [] if value is None else value if isinstance(value, list) else [value]
    if items and all(isinstance(item, dict) and item.keys() == {"label", "text"} for item in items):
        return checked_options([item["text"] for item in items], [item["label"] for item in items], place)
    return checked_options(items, [], place)


def checked_options(texts: Sequence[Any], labels: Sequence[Any], place: str) -> Options:
    """Builds options from their values, dropping empty ones at the end, since rows differ in number."""
    texts = list(texts)
    while texts and texts[-1] is None:
        texts.pop()
    if any(text is None or isinstance(text, list | dict) for text in texts):
        raise ArenaError(f"An option of {place} is empty or is not text.", "Give each option as text.")
    if len(texts) > len(LETTERS):
        raise ArenaError(
            f"There are {len(texts):,} options in {place}, over the limit of {len(LETTERS)}.",
            "Write them into the question.",
        )
    return Options(tuple(storable(str(text)) for text in texts), tuple(map(str, labels[: len(texts)])))


def without_letters(options: Options) -> Options:
    """The options without the letters that they begin with, if those run from A."""
    found = [match for match in map(_LABEL.fullmatch, options.texts) if match]
    if not found or "".join(match[1].upper() for match in found) != LETTERS[: len(options.texts)]:
        return options
    return options._replace(texts=tuple(match[2] for match in found))


def shuffled(options: Sequence[str], question: str) -> list[str]:
    """Orders options so that the right one has no fixed place. The order is the same at each reading."""
    return sorted(options, key=lambda option: hashlib.blake2b(f"{question}\n{option}".encode()).digest())


def gold_forms(choices: Sequence[Choice], stated: GoldForm | None) -> list[tuple[GoldForm, Right]]:
    """For each row, how its gold answer names options, and which it names.

    A form counts only if it explains every row. So one gold answer of 0 shows that a file counts from 0.
    """
    if stated == "as_written":
        return [("as_written", ()) for _ in choices]
    forms = [stated] if stated else list(_READERS)
    whole = [form for form in forms if all(named_options(choice, form) for choice in choices)]
    # Letters and texts may be mixed in one file. A number among those could be anything.
    usable: list[GoldForm] = whole or ([stated] if stated else ["letter", "text"])
    found = []
    for choice in choices:
        readings = {form: right for form in usable if (right := named_options(choice, form))}
        if len(set(readings.values())) > 1:
            raise _ambiguous(choice, list(readings))
        if not readings:
            raise _unmatched(choices, forms)
        found.append(next(iter(readings.items())))
    return found


def named_options(choice: Choice, form: GoldForm) -> Right:
    """The options that the gold answer names if it is read in this form. Empty if it cannot be so read."""
    read = _READERS[form]
    named = [read(gold, choice.options) for gold in choice.golds]
    if named == [None] and form != "text":
        [gold] = choice.golds
        is_run = form == "letter" and gold.isalpha() and gold.isupper() and list(gold) == sorted(set(gold))
        named = [read(part, choice.options) for part in (gold if is_run else _BETWEEN.split(gold))]
    if form == "letter" and any(index is not None for index in named) and len(choice.golds) > 1:
        # A list may give one option in several ways, as in ["B", "Paris"].
        either = {
            _by_text(gold, choice.options) if at is None else at
            for gold, at in zip(choice.golds, named, strict=True)
        }
        named = list(either) if len(either) == 1 else named
    right = tuple(sorted({index for index in named if index is not None}))
    # A list of ones and zeros may mark each option as right or wrong, and hold no index at all.
    is_mask = (
        form == "index_from_0"
        and len(named) > 1
        and (len(right) < len(named) or len(choice.options.texts) == 2)
    )
    return () if None in named or is_mask else right


def is_clear_as_written(choice: Choice, form: GoldForm, right: Right) -> bool:
    """Whether a judge who sees the lettered options would take the gold answer, as written, to mean these."""
    if form == "as_written":
        return True
    shown = choice._replace(options=Options(choice.options.texts))
    if form == "text":
        return named_options(shown, "letter") in ((), right)
    return form == "letter" and named_options(shown, "letter") == right


def form_in_words(form: GoldForm) -> str:
    return _IN_WORDS[form]


def _by_letter(gold: str, options: Options) -> int | None:
    if gold in options.labels:
        return options.labels.index(gold)
    found = _LETTER.fullmatch(gold) or _LABEL.fullmatch(gold)
    if not found or (index := LETTERS.index(found[1].upper())) >= len(options.texts):
        return None
    if found.re is _LABEL and _folded(found[2]) != _folded(without_letters(options).texts[index]):
        return None
    return index


def _by_text(gold: str, options: Options) -> int | None:
    for texts in (options.texts, without_letters(options).texts):
        if gold in (stripped := [text.strip() for text in texts]):
            return stripped.index(gold)
        alike = [index for index, text in enumerate(texts) if _folded(text) == _folded(gold)]
        if len(alike) == 1:
            return alike[0]
    return None


def _by_index(first: int) -> Callable[[str, Options], int | None]:
    def read(gold: str, options: Options) -> int | None:
        index = int(found[1]) - first if (found := _INDEX.fullmatch(gold)) else -1
        return index if 0 <= index < len(options.texts) else None

    return read


_READERS: dict[GoldForm, Callable[[str, Options], int | None]] = {
    "letter": _by_letter,
    "text": _by_text,
    "index_from_0": _by_index(0),
    "index_from_1": _by_index(1),
}


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")


def _described(choice: Choice) -> str:
    return f'The gold answer "{one_line(", ".join(choice.golds), 60)}" of {choice.place}'


def _ambiguous(choice: Choice, forms: Sequence[GoldForm]) -> ArenaError:
    settings = " or ".join(f'gold_is = "{form}"' for form in forms)
    return ArenaError(
        f"{_described(choice)} could be {' or '.join(map(form_in_words, forms))}.",
        f"Say which in the file's entry under questions, as in {{ file = ..., {settings} }}.",
    )


def _unmatched(choices: Sequence[Choice], forms: Sequence[GoldForm]) -> ArenaError:
    """Builds the error for gold answers that name no option, citing a row that breaks the likeliest form."""
    misses = {form: [choice for choice in choices if not named_options(choice, form)] for form in forms}
    form = min(forms, key=lambda form: len(misses[form]))
    hopeless = (choice for choice in misses[form] if not any(named_options(choice, other) for other in forms))
    choice = next(hopeless, misses[form][0])
    reading = f" if it is {form_in_words(form)}, as in other rows" if len(misses[form]) < len(choices) else ""
    return ArenaError(
        f"{_described(choice)} names none of its options{reading}.",
        'Correct it. To leave such answers to the judges, write { file = ..., gold_is = "as_written" }.',
    )
