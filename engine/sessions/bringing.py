"""Bringing the user's own questions into a session, from files and from other sessions."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.questions import read_entry
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.rules.facts import Fact, QuestionAsked, QuestionBrought
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.file import SUFFIX
from livingarena.engine.sessions.questions import struck, validated_questions
from livingarena.engine.sessions.reader import AT_QUESTION, Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.subjects.question_files import MAX_QUESTIONS, OwnQuestion
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import counted, one_line

MAX_DIMENSIONS = 1000
_NO_DIMENSION = "Other"


def own_questions(arena: Arena) -> dict[int, OwnQuestion]:
    """Those in the arena's files, each once, by fingerprint. Bad files raise `ArenaError`."""
    found: dict[int, OwnQuestion] = {}
    for entry in arena.questions:
        if entry == KEPT:
            continue
        is_session = isinstance(entry, str) and Path(entry).suffix == SUFFIX
        for question in _of_session(Path(str(entry))) if is_session else read_entry(entry):
            found.setdefault(_fingerprint(question), question)
    if len(found) > MAX_QUESTIONS:
        raise ArenaError(f"There are over {MAX_QUESTIONS:,} questions, which is the limit.", "Use fewer.")
    if len({each.dimension for each in found.values()}) > MAX_DIMENSIONS:
        raise ArenaError(
            f"The questions have over {MAX_DIMENSIONS:,} dimensions, which is the limit.",
            'Group them, or rename the column "dimension", "category" or "topic".',
        )
    return found


def new_questions(questions: dict[int, OwnQuestion], ledger: Ledger | None) -> dict[int, OwnQuestion]:
    known = {each.fingerprint for each in ledger.brought_questions()} if ledger else set()
    return {mark: each for mark, each in questions.items() if mark not in known}


def lost_rows(session: Session, questions: dict[int, OwnQuestion]) -> ArenaError | None:
    """An error if rows that the session holds were edited or removed. Their old answers would still count."""
    gone = [
        each for each in session.facts(QuestionBrought, "author = ''") if each.fingerprint not in questions
    ]
    ruled_out = struck(session.ledger()) if gone else set()
    if not (gone := [each for each in gone if each.question_id not in ruled_out]):
        return None
    [asked] = session.facts(QuestionAsked, AT_QUESTION, *gone[0].key, gone[0].attempt)
    return ArenaError(
        f"{counted(len(gone), 'question')} changed or went, such as {round_name(gone[0].key)} from "
        f'{asked.source} ("{one_line(asked.question, 60)}").',
        "Its old answers would still count, so to correct or drop a row, first strike it.",
        Action("strike", (str(session.path), round_name(gone[0].key))),
    )


def bringing(
    questions: dict[int, OwnQuestion], ledger: Ledger, subject: Subject, seed: int
) -> Iterator[Fact]:
    """The facts that add those which the ledger lacks."""
    dimensions = {name.casefold(): name for name in (*ledger.subject.names, *subject.names)}
    for question in questions.values():
        dimensions.setdefault(question.dimension.casefold(), question.dimension or _NO_DIMENSION)
    matches = _in_matches(list(new_questions(questions, ledger).items()), ledger.length, seed)
    for match, members in enumerate(matches, len(ledger.brought) + 1):
        for round, (mark, each) in enumerate(members, 1):
            at, dimension = (0, match, round, 1), dimensions[each.dimension.casefold()]
            yield QuestionAsked(*at, "", dimension, each.text, each.gold, "", source=each.source)
            yield QuestionBrought(*at, dimension, mark, each.author)


def _in_matches(
    questions: list[tuple[int, OwnQuestion]], length: int, seed: int
) -> Iterator[Sequence[tuple[int, OwnQuestion]]]:
    """Intervals resample whole matches. So a file's rows are shuffled, and a session's stay together."""
    groups = defaultdict(list)
    for each in Random(f"brought {seed}").sample(questions, len(questions)):
        groups[each[1].match].append(each)
    for group in groups.values():
        yield from (group[at : at + length] for at in range(0, len(group), length))


def _of_session(path: Path) -> list[OwnQuestion]:
    with Session(path) as session:
        ledger = session.ledger(with_comparisons=True)
        questions, ruled_out = validated_questions(session, ledger), struck(ledger)
    marks, found = {questions[each].fingerprint for each in ruled_out}, []
    for each in questions.values():
        if each.fingerprint not in marks:
            marks.add(each.fingerprint)
            source, match = f"{one_line(path.name)}, {each.source}", each.author and (path, each.cluster)
            found.append(
                OwnQuestion(each.text, each.gold, each.dimension or "", source, each.author, match or None)
            )
    if not found:
        raise ArenaError(f"{path} holds no validated question.", "Play it first, or leave it out.")
    return found


def _fingerprint(question: OwnQuestion) -> int:
    """Stricter than that of a repeat, since the user's "2+2" and "2*2" are two questions."""
    parts = [" ".join(unicodedata.normalize("NFC", each).split()) for each in (question.text, question.gold)]
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)
