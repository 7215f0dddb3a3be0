"""Following a change to the documents: which questions stay, and how many the new text should get."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice, product

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.bank import Question
from livingarena.engine.rules.facts import DocumentsRead, Fact, GamePlanned
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import QuestionId, Status
from livingarena.engine.sessions.questions import QuestionText, filing
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.passages import Passage, find_quote, folded, quoted_words
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import counted

_MOST_OVER_SHARE = 1.5
"""Askers press where a system fails, so a change there takes many questions away. New text makes up for those
with at most this many times its even share."""


@dataclass
class DocumentChanges:
    """How the documents differ from those that a session holds, and the facts that follow suit."""

    facts: list[Fact] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    """The passages that the session does not hold yet."""
    sentence: str = ""


def follow_documents(
    session: Session,
    ledger: Ledger,
    arena: Arena,
    texts: Mapping[QuestionId, QuestionText],
    subject: Subject,
    read: Sequence[Passage],
) -> DocumentChanges:
    """`subject` and `read` are the documents as they are now."""
    saved = session.every_passage()
    before = [saved[number] for number in session.subject.passage_numbers]
    now, unsaved = _numbered(read, saved)
    subject = replace(subject, numbers=tuple(passage.number for passage in now))
    if now == before and subject.skipped == session.subject.skipped:
        return DocumentChanges()
    changes = DocumentChanges([DocumentsRead(time.time(), subject.to_json())], unsaved)
    old_texts = {passage.text for passage in before}
    new = [passage for passage in now if passage.text not in old_texts]
    finder = _Finder(now, new, saved)
    moves: dict[Status, int] = defaultdict(int)
    on_old_text = on_new_text = 0
    for question in (question for question in ledger.bank.questions.values() if question.passage):
        text = texts[question.id]
        status, passage = finder.place(question, text)
        dimension = passage.dimension if subject.by_file else question.dimension
        moved = question._replace(status=status, passage=passage.number, dimension=dimension)
        if moved != question:
            changes.facts.append(filing(moved, text._replace(source=passage.source)))
        if status != question.status:
            moves[status] += 1
        if status != "withdrawn" and question.ranks:
            on_old_text += 1 if passage.text in old_texts else 0
            on_new_text += 0 if passage.text in old_texts else 1
    rounds = _rounds_for(ledger, len(new) / len(now), on_old_text, on_new_text)
    games = list(_matches(ledger, arena.in_play, rounds, new))
    changes.facts += games
    changes.sentence = _sentence(before, now, moves, sum(game.rounds for game in games))
    return changes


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


class _Finder:
    """Finds where a question's evidence stands in the documents as they are now."""

    def __init__(self, now: Sequence[Passage], new: Sequence[Passage], saved: Mapping[int, Passage]) -> None:
        self._saved = saved
        self._numbers = {passage.number for passage in now}
        self._by_text = {passage.text: passage for passage in reversed(now)}
        self._new = [(passage, folded(passage.text)) for passage in new]
        self._new_by_document = defaultdict(list)
        for passage, text in self._new:
            self._new_by_document[passage.document].append((passage, text))

    def place(self, question: Question, text: QuestionText) -> tuple[Status, Passage]:
        """How the question stands now, and its passage.

        A withdrawn question keeps the passage that it had.
        """
        own = self._saved[question.passage]
        if question.status != "withdrawn" and own.text in self._by_text:
            return question.status, own if own.number in self._numbers else self._by_text[own.text]
        if first := self._by_text.get(self._saved[text.first_passage].text):
            return "valid", first
        words = quoted_words(text.quote)
        for passages in (self._new_by_document[own.document], self._new):
            for passage, folded_text in passages:
                if words in folded_text and find_quote(text.quote, passage.text):
                    return "pending", passage
        return "withdrawn", own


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
    """Short matches on the new text alone.

    The pairs of asker and answerer take turns from change to change.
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
    old, new = _by_document(before), _by_document(now)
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
        "Questions that the judges check again, since their passage changed": moves["pending"],
        "Questions that count again, since their text is back": moves["valid"],
    }
    said = [f"Documents: {listed}.", *(f"{what}: {count:,}." for what, count in effects.items() if count)]
    return " ".join(said + ([f"The new text gets {counted(rounds, 'round')}."] if rounds else []))


def _by_document(passages: Sequence[Passage]) -> dict[str, tuple[str, ...]]:
    texts = defaultdict(list)
    for passage in passages:
        texts[passage.document].append(passage.text)
    return {name: tuple(own) for name, own in texts.items()}
