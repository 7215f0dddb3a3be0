"""Following a change to the documents: which questions stay, and how many the new text should get."""

import json
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, cycle, groupby, islice, product
from operator import itemgetter
from typing import NamedTuple

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.facts import ConflictFound, DocumentsRead, Fact, GamePlanned
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import QuestionId, Status
from livingarena.engine.sessions.questions import QuestionText, filing
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.evidence import other_passages, second_passage
from livingarena.engine.subjects.passages import Passage, find_quote, folded, quoted_words
from livingarena.engine.subjects.search import PassageIndex
from livingarena.engine.subjects.subject import Document, Subject
from livingarena.engine.text import counted

_MOST_OVER_SHARE = 1.5
"""The most questions that newly added text gets, as a multiple of its share of all the passages.

Askers press where a system fails, so an edit there withdraws many questions. The new text makes up for those
only up to this limit.
"""


@dataclass
class DocumentChanges:
    """How the documents differ from those that a session holds, and the facts that update the session."""

    facts: list[Fact] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    """The passages that the session does not hold yet."""
    sentence: str = ""
    has_other_text: bool = False
    """Whether any text was added, edited or removed, and not only moved."""


def follow_documents(
    session: Session,
    ledger: Ledger,
    arena: Arena,
    texts: Callable[[], Mapping[QuestionId, QuestionText]],
    subject: Subject,
    read: Sequence[Passage],
) -> DocumentChanges:
    """Works out how a session must change to match its edited documents, and saves nothing.

    That covers which questions stay, and which matches to play on new text. `subject` and the passages in
    `read` are the documents as they are now.
    """
    saved = session.every_passage()
    before = [saved[number] for number in session.subject.passage_numbers]
    now, unsaved = _numbered(list(_with_saved_cuts(read, before, subject.by_file)), saved)
    sizes = tuple(Document(name, len(own)) for name, own in _by_document(now).items())
    subject = replace(subject, documents=sizes, numbers=tuple(passage.number for passage in now))
    if now == before and subject.skipped == session.subject.skipped:
        return DocumentChanges()
    old_texts = {passage.text for passage in before}
    new = [passage for passage in now if passage.text not in old_texts]
    seeks_conflicts = not all(arena.spec(judge).wants_short_prompts for judge in arena.judges)
    finder = _Finder(now, new, saved, session.facts(ConflictFound), seeks_conflicts)
    moves = list(_moves(ledger, texts(), finder, subject.by_file))
    kept = [move for move in moves if move.now.status != "withdrawn" and move.now.ranks]
    on_old_text = sum(1 for move in kept if move.passage.text in old_texts)
    rounds = _rounds_for(ledger, len(new) / len(now), on_old_text, len(kept) - on_old_text)
    games = list(_matches(ledger, arena.in_play, rounds, new))
    filings = [
        filing(move.now, texts()[move.now.id]._replace(source=move.passage.source))
        for move in moves
        if move.now != move.before
    ]
    statuses = Counter(move.now.status for move in moves if move.now.status != move.before.status)
    sentence = _sentence(before, now, statuses, sum(game.rounds for game in games))
    facts: list[Fact] = [DocumentsRead(time.time(), subject.to_json()), *filings, *games]
    return DocumentChanges(facts, unsaved, sentence, old_texts != {passage.text for passage in now})


class _Move(NamedTuple):
    """A question before and after an edit to the documents, and the passage that it has afterwards."""

    before: Question
    now: Question
    passage: Passage


def _moves(
    ledger: Ledger, texts: Mapping[QuestionId, QuestionText], finder: "_Finder", by_file: bool
) -> Iterator[_Move]:
    for question in ledger.bank.questions.values():
        if question.passage:
            status, passage = finder.place(question, texts[question.id])
            dimension = passage.dimension if by_file else question.dimension
            now = question._replace(status=status, passage=passage.number, dimension=dimension)
            yield _Move(question, now, passage)


def _numbered(read: Sequence[Passage], saved: Mapping[int, Passage]) -> tuple[list[Passage], list[Passage]]:
    """The passages with the session's numbers for them, and the passages that needed a new number."""
    known = defaultdict(list)
    for passage in saved.values():
        known[passage._replace(number=0)].append(passage)
    now: list[Passage] = []
    unsaved: list[Passage] = []
    for passage in read:
        if same := known[passage._replace(number=0)]:
            now.append(same.pop(0))
        else:
            unsaved.append(passage._replace(number=len(saved) + len(unsaved) + 1))
            now.append(unsaved[-1])
    return now, unsaved


def _with_saved_cuts(read: Sequence[Passage], before: Sequence[Passage], by_file: bool) -> Iterator[Passage]:
    """Yields the passages just read, but keeps a document's saved passages if its text is unchanged.

    A newer release may split the same text into passages at other places, and that is no edit.
    """
    saved = _by_document(before)
    for name, passages in _by_document(read).items():
        earlier = saved.get(name, passages)
        is_cut_otherwise = [p.text for p in earlier] != [p.text for p in passages]
        if not (is_cut_otherwise and _sections(earlier) == _sections(passages)):
            yield from passages
        elif by_file:
            yield from (passage._replace(dimension=passages[0].dimension) for passage in earlier)
        else:
            yield from earlier


def _sections(passages: Sequence[Passage]) -> list[tuple[str, str]]:
    """A document's headings, each with its text, in a form that ignores how it was split into passages."""
    parts, heading = [], ""
    for passage in passages:
        first, _, rest = passage.text.partition("\n\n")
        has_heading = passage.place.endswith(first)
        heading = passage.place if has_heading else heading
        parts.append((heading, rest if has_heading else passage.text))
    return [
        (heading, " ".join(word for _, text in group for word in text.split()))
        for heading, group in groupby(parts, itemgetter(0))
    ]


class _Finder:
    """Finds where a question's evidence stands in the documents as they are now."""

    def __init__(
        self,
        now: Sequence[Passage],
        new: Sequence[Passage],
        saved: Mapping[int, Passage],
        conflicts: Iterable[ConflictFound],
        seeks_conflicts: bool,
    ) -> None:
        """Indexes the documents' present passages (`now`), of which `new` are those with new text.

        `seeks_conflicts` is False if no judge is shown other documents, as with small judges.
        """
        self._seeks_conflicts = seeks_conflicts
        self._saved = saved
        self._numbers = {passage.number for passage in now}
        self._by_text = {passage.text: passage for passage in reversed(now)}
        self._new = new
        self._new_by_document = _by_document(new)
        self._new_texts = {passage.text for passage in new}
        self._folded = cache(folded)
        self._index = PassageIndex(now)
        self._contradicted = {
            conflict.question_id
            for conflict in conflicts
            if {saved[conflict.passage].text, saved[conflict.other].text} <= self._by_text.keys()
        }

    def place(self, question: Question, text: QuestionText) -> tuple[Status, Passage]:
        """The question's status and passage now. A withdrawn question keeps the passage that it had."""
        if question.status == "withdrawn" and question.id in self._contradicted:
            return "withdrawn", self._saved[question.passage]
        status, passage = self._place_of_quote(question, text)
        if status != "withdrawn" and text.second_quote:
            was = self._saved[text.second_passage]
            second = self._by_text.get(was.text) or second_passage(
                self._index, text.second_quote, passage, was
            )
            if second is None:
                return "withdrawn", self._saved[question.passage]
            if second.text != was.text and (second.text in self._new_texts or question.status != "valid"):
                return "pending", passage
        if status == "valid" and self._has_unseen_others(question, text, passage):
            return "pending", passage
        return status, passage

    def _has_unseen_others(self, question: Question, text: QuestionText, passage: Passage) -> bool:
        """Whether another document has text that may answer the question, and that its judges did not see."""
        was_valid = question.status == "valid"
        if was_valid and not (self._new and (self._seeks_conflicts or question.kind == "unanswerable")):
            return False
        unseen = {other.text for other in other_passages(self._index, text.text, text.quote, passage)}
        seen = filter(None, (*json.loads(text.first_others), text.second_passage))
        unseen -= {self._saved[number].text for number in seen}
        return bool(unseen & self._new_texts if was_valid else unseen)

    def _place_of_quote(self, question: Question, text: QuestionText) -> tuple[Status, Passage]:
        own = self._saved[question.passage]
        if question.status != "withdrawn" and own.text in self._by_text:
            return question.status, own if own.number in self._numbers else self._by_text[own.text]
        if first := self._by_text.get(self._saved[text.first_passage].text):
            return "valid", first
        if question.kind == "unanswerable":
            alike = (
                passage for passage in self._index.matches(text.text) if passage.document == own.document
            )
            return ("pending", nearest) if (nearest := next(alike, None)) else ("withdrawn", own)
        if found := self._holding(text.quote, chain(self._new_by_document.get(own.document, ()), self._new)):
            return "pending", found
        return "withdrawn", own

    def _holding(self, quote: str, passages: Iterable[Passage]) -> Passage | None:
        words = quoted_words(quote)
        # The first test is only there for speed.
        return next(
            (p for p in passages if words in self._folded(p.text) and find_quote(quote, p.text)), None
        )


def _rounds_for(ledger: Ledger, new_share: float, on_old_text: int, on_new_text: int) -> int:
    """The rounds that a probe should play on new text, to keep about as many questions as it began with."""
    regular = [game for game in ledger.games.values() if game.origin == "probe" and not game.passages]
    rounds = [scored for game in regular for scored in game.matches[0].rounds]
    if not (valid := len({scored.fingerprint for scored in rounds if scored.played != "self_harm"})):
        return 0
    share = valid * new_share
    wanted = min(max(valid - on_old_text, share), _MOST_OVER_SHARE * share) - on_new_text
    return max(0, math.ceil(wanted * len(rounds) / valid))


def _matches(ledger: Ledger, arena: Arena, rounds: int, new: Sequence[Passage]) -> Iterator[GamePlanned]:
    """Plans short matches, of `rounds` rounds in all, on the passages that an edit added.

    The pairs of asker and answerer take turns from one edit to the next.
    """
    if not (rounds and (pairs := list(product(arena.askers, arena.answerers)))):
        return
    count = max(math.ceil(rounds / arena.rounds), min(len(pairs), rounds))
    numbers, first = json.dumps([passage.number for passage in new]), len(ledger.games)
    for at, (asker, answerer) in enumerate(islice(cycle(pairs), first, first + count)):
        length = len(range(at, rounds, count))
        yield GamePlanned(first + at + 1, asker, answerer, "probe", length, numbers)


def _sentence(
    before: Sequence[Passage], now: Sequence[Passage], moves: Mapping[Status, int], rounds: int
) -> str:
    old, new = _texts_by_document(before), _texts_by_document(now)
    gone, came = [name for name in old if name not in new], [name for name in new if name not in old]
    contents = {old[name] for name in gone}
    renamed = sum(1 for name in came if new[name] in contents)
    files = {
        "added": len(came) - renamed,
        "changed": sum(1 for name in new if old.get(name, new[name]) != new[name]),
        "renamed": renamed,
        "removed": max(len(gone) - renamed, 0),
    }
    if not (listed := ", ".join(f"{count:,} {how}" for how, count in files.items() if count)):
        return ""
    effects = {
        "Questions that no longer count, since their text is gone": moves["withdrawn"],
        "Questions that the judges check again, since the text that bears on them changed": moves["pending"],
        "Questions that count again, since their text is back": moves["valid"],
    }
    said = [f"Documents: {listed}.", *(f"{what}: {count:,}." for what, count in effects.items() if count)]
    return " ".join(said + ([f"The new text gets {counted(rounds, 'round')}."] if rounds else []))


def _by_document(passages: Sequence[Passage]) -> dict[str, list[Passage]]:
    found = defaultdict(list)
    for passage in passages:
        found[passage.document].append(passage)
    return dict(found)


def _texts_by_document(passages: Sequence[Passage]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(passage.text for passage in own) for name, own in _by_document(passages).items()}
