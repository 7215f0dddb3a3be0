"""Importing the user's own questions, from files and from other sessions, and following changes to them."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.questions import read_entry
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.facts import Fact, QuestionAsked, QuestionFiled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.listing import in_schedule_order
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.file import SUFFIX
from livingarena.engine.sessions.questions import QuestionText, filing, question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.sessions.typed import is_typed
from livingarena.engine.subjects.question_files import MAX_QUESTIONS, OwnQuestion
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import one_line

MAX_DIMENSIONS = 1000
_NO_DIMENSION = "Other"
_MARKS = r"[.,;:!?¿¡。、'\"‘’“”„«»()\-‐‑–—]"
_LETTER = r"[^\W\d]"
_PUNCTUATION = re.compile(
    # Marks that end a word, and marks with only letters on both sides.
    rf"[.,;:!?。、'\"’”»]++(?=\s|$)|(?:^|(?<={_LETTER}))\s*+(?:{_MARKS}\s*+)++(?={_LETTER}|$)"
)
_SPACE_BESIDE_A_LETTER = re.compile(rf"(?<={_LETTER}) | (?={_LETTER})")


def own_questions(arena: Arena) -> list[OwnQuestion]:
    """The questions in the arena's files, without repeats. A bad file raises `ArenaError`."""
    found: dict[tuple[str, str], OwnQuestion] = {}
    for entry in arena.questions:
        if entry == KEPT:
            continue
        is_session = isinstance(entry, str) and Path(entry).suffix == SUFFIX
        for question in _of_session(Path(str(entry))) if is_session else read_entry(entry):
            found.setdefault(_wording(question), question)
    if len(found) > MAX_QUESTIONS:
        raise ArenaError(f"There are over {MAX_QUESTIONS:,} questions, which is the limit.", "Use fewer.")
    if len({question.dimension for question in found.values()}) > MAX_DIMENSIONS:
        raise ArenaError(
            f"The questions have over {MAX_DIMENSIONS:,} dimensions, which is the limit.",
            'Group them, or rename the column "dimension", "category" or "topic".',
        )
    return list(found.values())


@dataclass
class RowChanges:
    """How the user's rows differ from a session's imported questions, and the facts that record that."""

    facts: list[Fact] = field(default_factory=list)
    added: int = 0
    restored: int = 0
    """The number of rows that were removed and are back. Their saved results count again."""
    corrected: int = 0
    """The number of rows whose gold answer changed. Their answers are kept, and graded again."""
    relabelled: int = 0
    """The number of rows whose id, dimension or other columns changed, which puts nothing out of date."""
    removed: int = 0

    def refile(self, saved: QuestionFiled, now: QuestionFiled) -> None:
        """Compares an imported question's saved record with its new one, and keeps and counts any change."""
        if now == saved:
            return
        self.facts.append(now)
        if now.status != "valid":
            self.removed += 1
        elif saved.status != "valid":
            self.restored += 1
        elif now.gold_digest != saved.gold_digest:
            self.corrected += 1
        elif (now.name, now.dimension, now.columns) != (saved.name, saved.dimension, saved.columns):
            self.relabelled += 1


def follow_rows(
    rows: Sequence[OwnQuestion],
    ledger: Ledger,
    texts: Mapping[QuestionId, QuestionText],
    subject: Subject,
    seed: int,
) -> RowChanges:
    """Finds what changed between the user's rows and the session's imported questions.

    Rows are matched to questions by their text, so a reworded row is another question.
    """
    imported = [question for question in ledger.bank.questions.values() if question.imported]
    matched, new = _matched(_with_dimensions(rows, subject), imported, texts)
    changes = RowChanges(added=len(new))
    for question in imported:
        text, row = texts[question.id], matched.get(question.id)
        # A typed question is in no file, so it stays. A row with the same text takes it over.
        if row is None and is_typed(text.source):
            continue
        saved = filing(question, text)
        first = (text.first_gold, text.first_kind)
        now = _filed(question.id, row, first) if row else replace(saved, status="withdrawn")
        changes.refile(saved, now)
    first_block = 1 + max((question.key.match for question in imported), default=0)
    for block, members in enumerate(_in_blocks(new, ledger.length, seed), first_block):
        for place, row in enumerate(members, 1):
            asked = QuestionAsked(0, block, place, 1, "", row.dimension, row.text, row.gold, "")
            asked.quote, asked.kind = row.quote, row.kind
            changes.facts += (asked, _filed(asked.question_id, row, (row.gold, row.kind)))
    return changes


def _with_dimensions(rows: Sequence[OwnQuestion], subject: Subject) -> list[OwnQuestion]:
    """The rows with one spelling of each dimension: the subject's, or else that of its first row."""
    names = {name.casefold(): name for name in subject.names}
    return [
        row._replace(dimension=names.setdefault(row.dimension.casefold(), row.dimension or _NO_DIMENSION))
        for row in rows
    ]


def _filed(id: QuestionId, row: OwnQuestion, first: tuple[str, QuestionKind]) -> QuestionFiled:
    """Builds the `QuestionFiled` fact that records a user's row as a valid question.

    `first` is the gold answer and kind with which the question was first saved.
    """
    graded_by = row.gold if row.kind == "direct" else f"{row.kind} {row.gold}"
    return QuestionFiled(
        *id.key,
        id.attempt,
        status="valid",
        dimension=row.dimension,
        fingerprint=fingerprint(row.text, row.gold),
        author=row.author,
        name=row.id,
        gold_digest=0 if (row.gold, row.kind) == first else digest(graded_by),
        kind=row.kind,
        gold=row.gold,
        source=row.source,
        columns=json.dumps(dict(row.columns)) if row.columns else "{}",
    )


def _matched(
    rows: Sequence[OwnQuestion], imported: Sequence[Question], texts: Mapping[QuestionId, QuestionText]
) -> tuple[dict[QuestionId, OwnQuestion], list[OwnQuestion]]:
    """Pairs rows with saved questions.

    Returns the row for each matched question, and the rows that are new.
    """
    by_text = defaultdict(list)
    for question in sorted(imported, key=lambda question: question.status != "valid"):
        by_text[_composed(texts[question.id].text)].append(question.id)
    matched: dict[QuestionId, OwnQuestion] = {}
    # Rows that kept their gold answer choose first, since one text may have several gold answers.
    for needs_same_gold in (True, False):
        left = []
        for row in rows:
            free = by_text[_composed(row.text)]
            fits = (
                id for id in free if not needs_same_gold or _composed(texts[id].gold) == _composed(row.gold)
            )
            if id := next(fits, None):
                free.remove(id)
                matched[id] = row._replace(gold=texts[id].gold) if needs_same_gold else row
            else:
                left.append(row)
        rows = left
    return matched, list(rows)


def _in_blocks(rows: list[OwnQuestion], length: int, seed: int) -> Iterator[Sequence[OwnQuestion]]:
    """Splits new rows into blocks of at most `length`, which confidence intervals resample as units.

    A file's rows are shuffled first, and questions that came from one match stay together.
    """
    groups = defaultdict(list)
    for row in Random(f"brought {seed}").sample(rows, len(rows)):
        groups[row.match].append(row)
    for group in groups.values():
        yield from (group[at : at + length] for at in range(0, len(group), length))


def _of_session(path: Path) -> list[OwnQuestion]:
    with Session(path) as session:
        ledger, texts = session.ledger(with_comparisons=True), question_texts(session)
    found = []
    for question in ledger.bank.counting(in_schedule_order(ledger)):
        text = texts[question.id]
        source = f"{one_line(path.name)}, {text.source or round_name(question.key)}"
        match = (path, question.cluster) if question.author else None
        about = (question.dimension or "", source, question.author, match, question.name)
        columns = json.loads(text.columns)
        found.append(OwnQuestion(text.text, text.gold, *about, columns, kind=question.kind, quote=text.quote))
    if not found:
        raise ArenaError(f"{path} holds no validated question.", "Play it first, or leave it out.")
    return found


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def _wording(question: OwnQuestion) -> tuple[str, str]:
    """A key that is equal for rows that repeat one another.

    Such rows have one gold answer, and differ only in case or in punctuation between words. Signs beside
    digits are kept, since "4 - 2" and "4 / 2" are two questions.
    """
    text = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", question.text).casefold())
    return _SPACE_BESIDE_A_LETTER.sub("", " ".join(text.split())), " ".join(_composed(question.gold).split())
