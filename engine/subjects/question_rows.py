"""Reading one row of a table of questions, and refusing a row that would lose a part of its question."""

import json
import re
import unicodedata
from typing import Any, NamedTuple, get_args

from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects import multiple_choice
from livingarena.engine.subjects.golds import any_one_of
from livingarena.engine.subjects.multiple_choice import Options
from livingarena.engine.subjects.question_columns import Columns, dimension_in
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.subjects.question_layout import Layout
from livingarena.engine.subjects.rubrics import rubric_points
from livingarena.engine.table_files.cells import in_cell
from livingarena.engine.table_files.rows import column_key, quoted
from livingarena.engine.text import one_line, storable

_MEDIA_COLUMN = re.compile(
    r"(?:question|input)?(?:image|img|picture|photo|figure|diagram|audio|video|attachment)s?"
    r"(?:url|urls|uri|path|paths|file|filename|base64|data|bytes|\d+)?"
)
_MEDIA_FILE = re.compile(r"data:(?:image|audio)/.*|\S+\.(?:png|jpe?g|gif|webp|svg|wav|mp3|mp4)", re.I | re.S)
_NOTHING = ("", "none", "null", "nan", "n/a", "no", "false", "0", "-", "[]")
_LIST_COLUMNS = ("groundtruths", "references", "goldenanswers", "goldanswers")
_OTHER_SPEAKERS = ("assistant", "tool", "ai")
_KINDS: dict[str, QuestionKind] = {column_key(kind): kind for kind in get_args(QuestionKind)}
_PROSE_WORDS, _PROSE_CHARACTERS = 5, 60


class QuestionRow(NamedTuple):
    """What one row says. Which options its gold answer names is only known once all rows are read."""

    place: str
    stem: str
    """The question without its options."""
    golds: tuple[str, ...]
    """The gold answer, or each item if it is a list."""
    options: Options
    show_options: bool
    """False if there are no options, or if the question itself lists them."""
    dimension: str
    id: str
    kind: QuestionKind
    rubric: tuple[str, ...]

    @property
    def can_be_graded(self) -> bool:
        return bool(self.golds or self.rubric) or self.kind == "unanswerable"


def read_row(values: dict[str, Any], columns: Columns, layout: Layout, place: str) -> QuestionRow:
    stem = "\n\n".join(filter(None, (_question_text(values[name], place) for name in columns.question)))
    gold = values[columns.gold] if columns.gold else None
    options = _options(values, columns, place)
    # Inspect shows each item of a list called `choices` just as it is, and saved sessions hold that text.
    verbatim = [column_key(name) for name in columns.choices] == ["choices"]
    verbatim = verbatim and isinstance(values[columns.choices[0]], list)
    if not verbatim:
        options = multiple_choice.without_letters(options)
    is_cell_list = column_key(columns.gold or "") in _LIST_COLUMNS or (
        options.texts and gold not in options.texts
    )
    golds = _gold_texts(listed if is_cell_list and isinstance(listed := in_cell(gold), list) else gold, place)
    if wrong := _distractors(values, columns, place):
        texts = multiple_choice.shuffled([*golds, *wrong], stem)
        options = multiple_choice.checked_options(texts, [], place)
    named_kind = str(values[columns.kind]) if columns.kind else ""
    kind = _KINDS.get(column_key(named_kind), "direct")
    has_rubric = columns.rubric and is_filled(values[columns.rubric])
    rubric = rubric_points(values[columns.rubric], place) if columns.rubric and has_rubric else ()
    if stem and golds:
        _check_gold(values, columns, place)
    if stem and (golds or rubric or kind == "unanswerable"):
        _check_whole(values, columns, stem, place)
    show_options = bool(options.texts) and (
        verbatim or not multiple_choice.already_shown(stem, options.texts)
    )
    row_id = _text(values[columns.id], place) if columns.id else ""
    dimension = _dimension(values, columns, layout, place)
    return QuestionRow(place, stem, golds, options, show_options, dimension, row_id, kind, rubric)


def is_filled(value: Any) -> bool:
    """Whether a cell has a value, and not just a way of writing that there is none."""
    if isinstance(value, str):
        return value.strip().lower() not in _NOTHING
    return bool(value)


def _text(value: Any, place: str) -> str:
    """The text of a value, which may also be a chat message or a list of messages or of their parts."""
    if isinstance(value, dict):
        if value.get("role") in _OTHER_SPEAKERS or value.get("type") in _OTHER_SPEAKERS:
            raise ArenaError(f"{place.capitalize()} is a dialogue.", "Make it one question in text.")
        if not value.keys() & {"content", "text"} or any(
            _MEDIA_COLUMN.fullmatch(column_key(str(name))) and value[name] for name in value
        ):
            raise ArenaError(
                f"{place.capitalize()} has a part that is not text, such as an image.",
                "Questions are sent as text only, so put that part in words, or delete the row.",
            )
        return _text(value.get("content", value.get("text")), place)
    if isinstance(value, list):
        parts = tuple(_text(item, place) for item in value)
        return any_one_of(parts) if _is_alternatives(value) else "\n\n".join(parts)
    if isinstance(value, bool):
        return json.dumps(value)
    return "" if value is None else storable(str(value)).strip()


def _is_alternatives(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and not isinstance(value[0], dict)


def _question_text(value: Any, place: str) -> str:
    if _is_alternatives(value):
        raise ArenaError(
            f"The question of {place} is a list of texts.", "Give each question a row, or join its parts."
        )
    return _text(value, place)


def _gold_texts(value: Any, place: str) -> tuple[str, ...]:
    # SQuAD's layout is {"text": [...], "answer_start": [...]}.
    if isinstance(value, dict) and "content" not in value and _is_alternatives(value.get("text")):
        value = value["text"]
    texts = tuple(_text(item, place) for item in (value if _is_alternatives(value) else [value]))
    return texts if any(texts) else ()


def _options(values: dict[str, Any], columns: Columns, place: str) -> Options:
    if len(columns.choices) == 1:
        return multiple_choice.options_in(values[columns.choices[0]], place)
    cells = [None if values[name] == "" else values[name] for name in columns.choices]
    return multiple_choice.checked_options(cells, columns.choices, place)


def _distractors(values: dict[str, Any], columns: Columns, place: str) -> list[str]:
    found: list[str] = []
    for name in columns.distractors:
        is_list = column_key(name) == "distractors"
        found += (
            multiple_choice.options_in(values[name], place).texts if is_list else [_text(values[name], place)]
        )
    return list(filter(None, found))


def _dimension(values: dict[str, Any], columns: Columns, layout: Layout, place: str) -> str:
    value: Any = None
    if columns.dimension:
        value = values[columns.dimension]
    elif columns.metadata and isinstance(metadata := in_cell(values[columns.metadata]), dict):
        value = dimension_in(metadata, layout)
    return unicodedata.normalize("NFC", one_line(_text(value, place), 80))


def _check_gold(values: dict[str, Any], columns: Columns, place: str) -> None:
    gold = columns.gold or ""
    for rival in columns.rival_golds:
        if is_filled(values[rival]) and values[rival] != values[gold]:
            raise ArenaError(
                f"The gold answer could be in {quoted([gold])} or in {quoted([rival])}, "
                f"which differ in {place}.",
                f"Name the right column under questions, as in {{ file = ..., gold = {quoted([rival])} }}.",
            )
    if columns.gold_may_be_a_reply:
        raise ArenaError(
            f"In a table with retrieved contexts, {quoted([gold])} is usually what a system said.",
            f"If it is the gold answer, write {{ file = ..., gold = {quoted([gold])} }} under questions. "
            'Otherwise add a column called "gold".',
        )


def _check_whole(values: dict[str, Any], columns: Columns, stem: str, place: str) -> None:
    """Refuses a row with a column that the question may need, until the user says what that column is."""
    for name in columns.unexplained:
        value = values[name]
        is_media = _MEDIA_COLUMN.fullmatch(column_key(name)) or (
            isinstance(value, str) and _MEDIA_FILE.fullmatch(value)
        )
        if is_media and is_filled(value):
            raise ArenaError(
                f"{place.capitalize()} has an image or another attachment in {quoted([name])}, "
                "and questions are sent as text only.",
                "Delete such rows. If the questions do not need it, write "
                f"{{ file = ..., ignore = [{quoted([name])}] }} under questions.",
            )
    for name, only_prose in columns.possible_parts.items():
        text = str(values[name]).strip()
        is_prose = len(text) >= _PROSE_CHARACTERS or len(text.split()) >= _PROSE_WORDS
        if is_filled(values[name]) and text not in stem and (is_prose or not only_prose):
            raise ArenaError(
                f"{place.capitalize()} has text in {quoted([name])}, which its question may need.",
                "To send that text, write "
                f"{{ file = ..., question = [{quoted([name, *columns.question])}] }} under questions. "
                f"To leave it out, write {{ file = ..., ignore = [{quoted([name])}] }}.",
            )
