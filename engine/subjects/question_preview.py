"""Describes how a table of questions was read, so that the user can check it before any call."""

from collections import Counter

from livingarena.engine.subjects.multiple_choice import form_in_words
from livingarena.engine.subjects.question_files import QuestionSet
from livingarena.engine.table_files.rows import quoted
from livingarena.engine.text import counted, one_line, printable

_LONGEST_SHOWN = 800


def described(found: QuestionSet) -> str:
    """Lists the columns that were used and those that were not, and shows one question as it will be sent."""
    shapes = found.columns
    kinds = Counter(question.kind for question in found.questions if question.kind != "direct")
    naming_kinds = {columns.kind for columns in shapes} if kinds else set()
    roles = {
        "Question": [name for columns in shapes for name in columns.question],
        "Options": [name for columns in shapes for name in (*columns.choices, *columns.distractors)],
        "Gold answer": [columns.gold for columns in shapes if columns.gold],
        "Rubric": [columns.rubric for columns in shapes if columns.rubric],
        "Dimension": [columns.dimension for columns in shapes if columns.dimension],
        "Id": [columns.id for columns in shapes if columns.id],
        "Not sent": [name for columns in shapes for name in columns.others if name not in naming_kinds],
    }
    said = {role: quoted(dict.fromkeys(names)) for role, names in roles.items() if names}
    if found.gold_forms:
        said["Gold answer"] += f", which is {' or '.join(map(form_in_words, found.gold_forms))}"
    # A question with options has the most to go wrong. After that, accents show a wrong encoding.
    sample = max(found.questions, key=lambda question: (bool(question.options), not question.text.isascii()))
    if kinds:
        said["Kinds"] = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    note = f" ({found.note})" if found.note else ""
    lines = [
        f"{counted(len(found.questions), 'question')} in {found.name}{note}.",
        " ".join(f"{role}: {names}." for role, names in said.items()),
        f"{sample.source.rpartition(', ')[2].capitalize()} is sent as:",
        *(f"  | {line}".rstrip() for line in printable(sample.text, _LONGEST_SHOWN).split("\n")),
        f"Its gold answer is: {one_line(sample.gold)}",
    ]
    return "\n".join(lines)
