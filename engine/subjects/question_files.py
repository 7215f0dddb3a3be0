"""The user's own questions, from a file or from rows given in Python."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from pydantic import JsonValue

from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects import multiple_choice
from livingarena.engine.subjects.golds import any_one_of
from livingarena.engine.subjects.multiple_choice import Choice, GoldForm, Right
from livingarena.engine.subjects.question_columns import Columns, find_column, question_header
from livingarena.engine.subjects.question_kinds import UNANSWERABLE_GOLD, QuestionKind, with_rubric
from livingarena.engine.subjects.question_layout import Layout
from livingarena.engine.subjects.question_rows import QuestionRow, is_filled, read_row
from livingarena.engine.table_files.cells import in_cell
from livingarena.engine.table_files.json_rows import given_table, plain_json
from livingarena.engine.table_files.reading import read_rows
from livingarena.engine.table_files.rows import Row, Table, column_key, quoted
from livingarena.engine.text import one_line

MAX_QUESTIONS = 100_000
_GIVEN = "the given rows"
_PICTURES = "pictures"
"""The word that a user lists under `ignore` to accept a workbook whose pictures no question needs."""
_MOST_NAMED = 20
_GUARDED_CELL = re.compile(r"^'(?=\s*[=+@-])")


class OwnQuestion(NamedTuple):
    """A question that the user supplies, from a row of a table or from another session."""

    text: str
    """The question exactly as it is sent, with its passage and its options."""
    gold: str
    """The gold answer as the judges see it."""
    dimension: str
    source: str
    author: str = ""
    match: object = None
    """For a question from another session, a value that is equal for the questions of one match."""
    id: str = ""
    """The value in the user's `id` column, or empty."""
    columns: Mapping[str, JsonValue] = MappingProxyType({})
    """The user's other columns, under the names that the user gave them."""
    options: tuple[str, ...] = ()
    """The options of a multiple-choice question in the order shown, lettered from A."""
    right_options: tuple[int, ...] = ()
    """The indexes of the right options. A reply must choose all of them."""
    golds: tuple[str, ...] = ()
    """Each acceptable gold answer, where the row lists several. Otherwise it is empty."""
    kind: QuestionKind = "direct"
    quote: str = ""
    """For a question from another session, the quote that proves its gold answer."""


class QuestionSet(NamedTuple):
    """The questions of one table, and how the table was read."""

    name: str
    note: str
    """The sheet or the encoding that was used, if the user should be told."""
    questions: list[OwnQuestion]
    columns: list[Columns]
    """The roles of the columns, for each set of column names. A JSON file's objects may have several."""
    gold_forms: list[GoldForm]
    """The ways in which gold answers name options."""


def read_questions(source: Path | str, layout: Layout | None = None) -> QuestionSet:
    """The questions in a file, or in rows that `given_rows.json_lines` wrote."""
    layout = layout or Layout()
    header = question_header(layout)
    if isinstance(source, str):
        return _question_set(given_table(source, header), layout, _GIVEN)
    table = read_rows(source, header, layout.sheet, layout.encoding)
    try:
        return _question_set(table, layout, one_line(source.name))
    except ArenaError as error:
        raise error.within(source) from None


def _question_set(table: Table, layout: Layout, name: str) -> QuestionSet:
    rows = _without_export_marks(table)
    _check_table(table, rows, layout)
    shapes = {names: Columns(names, layout) for names in dict.fromkeys(tuple(row.values) for row in rows)}
    for columns in shapes.values():
        columns.check_distinct(table.repeated)
    columns_of = [shapes[tuple(row.values)] for row in rows]
    read = [
        read_row(row.values, columns, layout, table.place(row))
        for row, columns in zip(rows, columns_of, strict=True)
    ]
    _check_filled(read)
    if not layout.gold_is:
        _check_letters_have_options(read, rows[0], columns_of[0])
    choices = [Choice(row.place, row.options, row.golds) for row in read if row.options.texts and row.golds]
    # Beside columns of wrong options, the gold answer can only be the right option's text.
    stated = layout.gold_is or ("text" if all(columns.distractors for columns in shapes.values()) else None)
    forms = multiple_choice.gold_forms(choices, stated)
    readings, questions = iter(forms), []
    for row, columns, said in zip(rows, columns_of, read, strict=True):
        question = OwnQuestion(
            said.stem,
            any_one_of(said.golds) if said.golds else "",
            said.dimension,
            f"{name}, {said.place}",
            id=said.id,
            columns={other: plain_json(row.values[other]) for other in columns.others},
            golds=said.golds if len(said.golds) > 1 else (),
            kind=said.kind,
        )
        if said.options.texts and said.golds:
            question = _with_options(question, said, *next(readings), layout)
        elif said.show_options:
            question = question._replace(
                text="\n\n".join((said.stem, "\n".join(multiple_choice.lettered(said.options.texts))))
            )
        gold = question.gold or (UNANSWERABLE_GOLD if said.kind == "unanswerable" else "")
        questions.append(question._replace(gold=with_rubric(gold, said.rubric)))
    _check_ids(questions, read)
    return QuestionSet(
        name, table.note, questions, list(shapes.values()), list(dict.fromkeys(form for form, _ in forms))
    )


def _without_export_marks(table: Table) -> list[Row]:
    """Undoes what our own exports add to rows: vetoed questions, and the guard before a formula."""
    rows = [row for row in table.rows if row.values.get("outcome") != "self_harm"]
    if not (table.is_delimited and rows and rows[0].values.keys() >= {"asker", "outcome"}):
        return rows
    return [
        Row(row.number, {name: _GUARDED_CELL.sub("", cell) for name, cell in row.values.items()})
        for row in rows
    ]


def _with_options(
    question: OwnQuestion, row: QuestionRow, form: GoldForm, right: Right, layout: Layout
) -> OwnQuestion:
    """The question with its options. Its gold answer is reworded only where a judge could misread it."""
    lines = multiple_choice.lettered(row.options.texts)
    parts = [row.stem, "\n".join(lines)] if row.show_options else [row.stem]
    gold, golds = question.gold, question.golds
    is_clear = multiple_choice.is_clear_as_written(Choice(row.place, row.options, row.golds), form, right)
    named = tuple(lines[index] for index in right)
    if len(right) > 1 and layout.several == "any":
        golds = golds if golds and is_clear else named
        gold, right = any_one_of(golds), ()
    elif len(right) > 1 and (golds or not is_clear):
        parts.append(multiple_choice.SELECT_ALL)
        gold, golds = f"All of these, and no other option: {'; '.join(named)}", ()
    elif not is_clear:
        gold, golds = named[0], ()
    return question._replace(
        text="\n\n".join(parts), gold=gold, golds=golds, options=row.options.texts, right_options=right
    )


def _check_table(table: Table, rows: Sequence[Row], layout: Layout) -> None:
    if not rows:
        raise ArenaError("It holds no question.", "Add a row for each.")
    if len(rows) > MAX_QUESTIONS:
        raise ArenaError(f"It is over the limit of {MAX_QUESTIONS:,} questions.", "Use a part of it.")
    if table.has_pictures and _PICTURES not in map(column_key, layout.ignore):
        raise ArenaError(
            "The workbook holds pictures, and questions are sent as text only.",
            f'If no question needs one, write {{ file = ..., ignore = ["{_PICTURES}"] }} under questions.',
        )
    names = dict.fromkeys(name for row in rows for name in row.values)
    # A dimension may also be named inside `metadata`.
    metadata = find_column("metadata", names) if layout.dimension else None
    inner = _keys(in_cell(row.values.get(metadata)) for row in rows) if metadata else []
    for wanted in filter(None, (*layout.question, *layout.choices, layout.id, layout.dimension)):
        if not find_column(wanted, [*names, *inner] if wanted == layout.dimension else names):
            raise ArenaError(f"It has no column called {quoted([wanted])}.", f"Name one of {quoted(names)}.")


def _keys(values: Iterable[object]) -> set[str]:
    return {str(key) for value in values if isinstance(value, dict) for key in value}


def _check_filled(rows: Sequence[QuestionRow]) -> None:
    lacking = [
        f"{row.place} has no {'gold answer' if row.stem else 'question'}"
        for row in rows
        if not (row.stem and row.can_be_graded)
    ]
    if lacking:
        more = f"; and {len(lacking) - _MOST_NAMED:,} more" if len(lacking) > _MOST_NAMED else ""
        said = "; ".join(lacking[:_MOST_NAMED]).capitalize()
        raise ArenaError(
            f"{said}{more}.",
            'Fill in each such row, or delete it. A row needs no gold answer if it has a "rubric", '
            'or if its "kind" is "unanswerable".',
        )


def _check_letters_have_options(rows: Sequence[QuestionRow], first: Row, columns: Columns) -> None:
    """Refuses a quiz whose options are in columns with names that we do not know."""
    if not all(
        row.golds
        and re.fullmatch("[A-F]", any_one_of(row.golds))
        and not (row.options.texts or re.search(r"\b[Bb][).:]", row.stem))
        for row in rows
    ):
        return
    filled = [name for name in columns.unexplained if is_filled(first.values[name])]
    if len(filled) > 1 or any(isinstance(in_cell(first.values[name]), list | dict) for name in filled):
        raise ArenaError(
            "Every gold answer is a letter, but no options were found.",
            "Under questions, name the columns that hold them, as in "
            f"{{ file = ..., choices = [{quoted(filled)}] }}. "
            'If the letters are the answers themselves, write gold_is = "as_written".',
        )


def _check_ids(questions: Sequence[OwnQuestion], rows: Sequence[QuestionRow]) -> None:
    seen: dict[str, tuple[OwnQuestion, str]] = {}
    for question, row in zip(questions, rows, strict=True):
        earlier, place = seen.setdefault(question.id, (question, row.place))
        if question.id and (earlier.text, earlier.gold) != (question.text, question.gold):
            raise ArenaError(
                f"{place.capitalize()} and {row.place} differ, but both have the id {quoted([question.id])}.",
                'Give each its own id, or write { file = ..., ignore = ["id"] } under questions.',
            )
