"""Checking, before any call, that a file of answers has exactly one for each question."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import Fact, QuestionAsked
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.probe import probe_questions
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.questions import QuestionText
from livingarena.engine.sessions.reviews import question_name, round_name
from livingarena.engine.table_files.answers import AnswerRow, answers_digest, read_answers
from livingarena.engine.text import counted, one_line

_MOST_NAMED = 10
_LONGEST_QUOTE = 50


def ids_of(question: Question) -> tuple[str, ...]:
    """The ids by which a file may name a question: the user's own, if any, and then ours."""
    return tuple(dict.fromkeys((question_name(question), round_name(question.key))))


def texts_with(saved: Mapping[QuestionId, QuestionText], facts: Iterable[Fact] = ()) -> dict[QuestionId, str]:
    """The text of each saved question, and of each that these facts will add."""
    added = {fact.question_id: fact.question for fact in facts if isinstance(fact, QuestionAsked)}
    return {id: question.text for id, question in saved.items()} | added


def check_answerers(arena: Arena, ledger: Ledger, texts: Callable[[], Mapping[QuestionId, str]]) -> list[str]:
    """Checks each answerer that is a file with answers still to be read, and returns notes for the user."""
    bank, notes = ledger.bank, []
    for name in (name for name in arena.in_play.answerers if arena.spec(name).recorded):
        if arena.in_play.askers:
            raise ArenaError(
                f"{name} is a file, which cannot answer the questions that askers write during a run.",
                "Export the questions and have them answered. Then compare the file, "
                'or rank it in a new arena with questions = ["SESSION.db"].',
            )
        questions, answered = probe_questions(ledger), bank.answered(name, bank.standing_sample(name))
        if arena.spec(name).from_session:
            continue
        # A mistyped path must not leave an earlier file's answers standing.
        answers_digest(Path(arena.spec(name).model).expanduser())
        if not all(question.id in answered for question in questions):
            notes += check_answers(arena, name, questions, texts())
    return notes


def check_answers(
    arena: Arena, model: str, questions: Sequence[Question], texts: Mapping[QuestionId, str]
) -> list[str]:
    """Checks that a file has one answer for each question, and returns notes on its unused or empty rows.

    A missing answer raises `ArenaError`. Leaving out the question would flatter a file that lacks the hard
    ones, and counting it as a miss would punish a file that only has other ids.
    """
    file, name = read_answers(arena.spec(model).model), Path(arena.spec(model).model).name
    sharing = Counter(question.name for question in questions if question.name)
    used: set[str] = set()
    missing, reworded, ambiguous, empty = [], [], [], []
    for question in questions:
        ids, text = ids_of(question), texts[question.id]
        rows = file.rows_for(ids, text)
        used.update(row.place for row in rows)
        shown = f'{one_line(ids[0], _LONGEST_QUOTE)} ("{one_line(text, _LONGEST_QUOTE)}")'
        if not rows and (others := file.with_id(ids)):
            used.update(row.place for row in others)
            reworded.append(f"{shown} in {others[0].place}")
        elif not rows:
            missing.append(shown)
        elif len({row.response for row in rows}) > 1:
            ambiguous.append(f"{shown} in {' and '.join(row.place for row in rows[:_MOST_NAMED])}")
        elif sharing[rows[0].id] > 1 and not rows[0].question:
            ambiguous.append(f"{shown}, whose id another question has too")
        elif not rows[0].response:
            empty.append(shown)
    unused = [_shown_row(row) for row in file.rows if row.place not in used]
    notes = (
        [f"{name} has {counted(len(unused), 'row')} that no question matches: {_listed(unused)}."]
        if unused
        else []
    )
    faults = (
        (
            missing,
            "no row for",
            "Add those rows, with an empty response if the system gave none, or remove the questions.",
        ),
        (
            reworded,
            "another question under the id of",
            "Correct the id, or answer the question as it is now.",
        ),
        (ambiguous, "no single answer to", "Keep one row for each question, with an id of its own."),
    )
    if found := [fault for fault in faults if fault[0]]:
        causes = [
            f"{name} has {what} {counted(len(named), 'question')}: {_listed(named)}."
            for named, what, _ in found
        ]
        raise ArenaError(" ".join((*causes, *notes)), " ".join(remedy for *_, remedy in found))
    if empty:
        count = counted(len(empty), "question")
        notes.append(f"{name} has an empty response, which is a miss, to {count}: {_listed(empty)}.")
    return notes


def _shown_row(row: AnswerRow) -> str:
    return f'{row.place} ("{one_line(row.id or row.question, _LONGEST_QUOTE)}")'


def _listed(items: Iterable[str]) -> str:
    named = list(items)
    more = f", and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
    return ", ".join(named[:_MOST_NAMED]) + more
